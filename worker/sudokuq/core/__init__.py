"""The Sudoku logic: boards, rules, the rule check and the solver. Nothing here does I/O."""
