"""Following one job: by its trace, and by its ID in the log of whatever went wrong."""

import json

import httpx
from opentelemetry.sdk.trace import TracerProvider

from sudokuq import Client
from tests.support import faulty, traced
from tests.support.boards import SMALL
from tests.support.processes import eventually
from tests.support.their_app import make_app


def traceparent(number):
    return {"traceparent": f"00-{number:032x}-{number:016x}-01"}


def test_a_callers_trace_reaches_the_workers_span_by_every_way_in(deploy):
    live = deploy()
    http = httpx.Client(base_url=live.gateway().url, trust_env=False)
    for job_id, headers in (("one", traceparent(1)), ("one", traceparent(9)), ("none", {})):
        assert http.post(
            "/v1/jobs", json={"id": job_id, "board": SMALL}, headers=headers
        ).is_success
    http.post("/v1/jobs", json={"id": "odd", "board": SMALL}, headers={"traceparent": '00-"}'})
    bulk = {"jobs": [{"id": "bulk", "board": SMALL}, {"id": "batch", "boards": [SMALL]}]}
    http.post("/v1/jobs/bulk", json=bulk, headers=traceparent(2))
    with make_app(live.url) as theirs:
        options = {"queue": "sudokuq", "task_id": "celery", "headers": traceparent(3)}
        sent = theirs.send_task("sudokuq.validate", [SMALL], **options)
        with TracerProvider().get_tracer("app").start_as_current_span("submit") as ours:
            live.client.submit(SMALL, id="python")
        worker = live.worker(program=traced.PROGRAM)
        sent.get(30)
    statuses = live.client.wait_many(["one", "none", "odd", "bulk", "batch", "python"])
    assert {status.state for status in statuses} == {"done"}

    worker.terminate()
    parents = {
        job_id: (int(span["context"]["trace_id"], 16), int(span["parent_id"], 16))
        for span in traced.spans_in(worker.output)
        for job_id in span["attributes"]["sudokuq.job_ids"]
    }
    own = (ours.context.trace_id, ours.context.span_id)
    assert parents == {
        "one": (1, 1),
        "bulk": (2, 2),
        "batch": (2, 2),
        "celery": (3, 3),
        "python": own,
    }


def test_each_failure_is_logged_with_its_job_and_tenant(quick, faulty_worker):
    live = quick(max_attempts=1, log_format="json")
    client = Client(live.url, tenant="app")
    client.submit(SMALL, id="corrupt")
    live.redis.raw.set("sudokuq:job:app/corrupt", "?")
    worker = faulty_worker(live)
    jobs = {"kills": faulty.KILLS, "raises": faulty.RAISES, "rows": {"boards": [faulty.RAISES]}}
    for job_id, job in jobs.items():
        client.wait(client.submit(job, id=job_id))

    def logged(job_id, words):
        lines = map(json.loads, worker.output.splitlines())
        own = [line for line in lines if (line["tenant"], line["job_ids"]) == ("app", [job_id])]
        return any(words in line["message"] for line in own)

    eventually(lambda: logged("rows", "gave up"))
    assert logged("corrupt", "could not be read")
    assert logged("kills", "its process died")
    assert logged("kills", "gave up")
    assert logged("raises", "RuntimeError: a bug")
    gateway = live.gateway(tenant="app")
    httpx.post(f"{gateway.url}/v1/jobs", json={"id": "kills", "board": SMALL}, trust_env=False)
    assert '"tenant": "app", "job_ids": ["kills"]' in gateway.output
    metrics = httpx.get(f"{gateway.url}/metrics", trust_env=False).text
    assert "sudokuq_rows_failed_total 1.0" in metrics
    assert 'sudokuq_tenant_rows_failed_total{tenant="app"} 1.0' in metrics
