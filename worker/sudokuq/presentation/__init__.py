"""Presents a verdict to a person, as sentences and as drawings.

The terminal, the reports and the web page all use this package. The drawing primitives are in
`constraints/pen.py`, a layer below, because each constraint draws itself.
"""
