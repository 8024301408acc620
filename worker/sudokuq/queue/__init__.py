"""The Celery side: the app, its tasks and the sweeper. Run it with `-A sudokuq.queue.app`."""
