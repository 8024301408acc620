"""Another team's Celery app, with none of our code and stock settings."""

from celery import Celery


def make_app(url=None):
    app = Celery("theirs", broker=url, backend=url, set_as_current=False)

    @app.task(name="theirs.label", shared=False)
    def label(verdict, prefix):
        return f"{prefix}: {'fine' if verdict['valid'] else 'wrong'}"

    @app.task(name="theirs.fetch", shared=False)
    def fetch(board):
        return {"board": board}

    @app.task(name="theirs.count_valid", shared=False)
    def count_valid(verdicts):
        return sum(verdict["valid"] for verdict in verdicts)

    return app


app = make_app()
