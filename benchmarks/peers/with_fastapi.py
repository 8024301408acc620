"""A FastAPI route that calls stock Celery's `delay()`."""

from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.peers.with_celery import check

app = FastAPI()


class Job(BaseModel):
    board: str


@app.post("/v1/jobs", status_code=202)
async def submit(job: Job):
    # On the event loop: with Redis on this machine, that is quicker than FastAPI's threads.
    return {"id": check.delay(job.board).id}


@app.post("/v1/verdicts")
async def submit_and_wait(job: Job):
    # This blocks the event loop, which is the quickest way while there is only one caller.
    return {"result": {"valid": check.delay(job.board).get(60)}}


@app.get("/healthz")
async def alive():
    return {}
