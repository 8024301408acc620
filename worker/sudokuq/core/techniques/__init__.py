"""Solves a puzzle step by step with the techniques that people use, for grades and for hints.

A *house* is a group with as many cells as there are values, such as a row. Two cells *see* each
other, and are *peers*, if any group contains both. A *candidate* is a value that a blank cell could
still hold. Two candidates are *rivals* if they cannot both be true.

A *requirement* is a set of candidates of which one must be true. Each blank cell is one, since it
needs a value. So is each value that a house still lacks, since it needs a place. The candidates
that a requirement has left are its *options*. Every technique reasons about requirements alone,
which is why one implementation serves all sizes and all layouts of groups.

`solving.py` is the entry point, and `catalog.py` lists the techniques.
"""
