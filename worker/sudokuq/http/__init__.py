"""The HTTP gateway, a FastAPI application that `sudokuq serve` runs. It needs the `http` extra.

The gateway keeps no state of its own, so any number of gateways can share one Redis. Start reading
at `app.py`, which assembles the application, and at `routes/jobs.py`, which has the main routes.
"""
