"""Account for every "part" of a file: each column, key or field of a line that is not a board.

A verdict must not ignore anything in the input that could change it. So every reader hands the
parts that it does not use itself to a `PartClassifier`, and each turns out to be one of:

- cages or regions, which become rules of the job;
- a label, meaning metadata such as a rating, which is skipped and is listed by `--explain`;
- something else that could change the verdict, such as a second grid or `anti_knight: true`.
  That is an error, whose message suggests a flag that resolves it.

`classifier` decides, with the tests in `rule_names` (on a part's name) and `contents` (on its
value). `layouts` parses cages and regions.
"""
