"""Boards, rules, the checker and the solver. Nothing here does I/O."""
