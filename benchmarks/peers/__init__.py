"""What sudokuq is measured against: other queues, each running a plain-loop checker."""
