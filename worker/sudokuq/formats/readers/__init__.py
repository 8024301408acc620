"""The readers, one for each file format, and the helpers that they share.

A reader's `recognise(source, options)` inspects only the start of a file. It returns None if the
file is not in its format, and otherwise a `Reading`, whose boards are read lazily. It raises
MalformedJob if the file is ambiguous. `sudokuq.formats.detection` tries the readers in order.

- Text: `lines` (helped by `line_parts`, `line_tails` and `links`), `grids` (helped by
  `grid_splitting` and `sizes`), `cell_list` and `sheet`.
- Tables with a board in each row: `table` (CSV, split by `delimited`) and `arrow` (Parquet and
  Arrow, opened by `arrow_files`). They share `columns`, `givens`, `rows` and `values`.
- JSON: `json_files`, helped by `json_nodes`, `wrappers`, `jobs` and `datasets`.
- Other programs' files: `npy`, `hodoku`, `opensudoku`, `sadman`, and `workbook` with `formulas`.
- `jigsaw` joins maps of regions to their boards, and `samurai` and `unsupported` refuse files.
"""
