"""What a person is shown of a verdict: sentences and drawings.

The terminal, the reports and the web page all take them from here. The drawing primitives are in
`constraints/pen.py`, a layer below, because each constraint draws itself.
"""
