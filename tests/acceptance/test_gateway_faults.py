"""The gateway as it is stopped and replaced, and under callers that stall or leave."""

import json
import resource
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import httpx
import pytest

from tests.support.boards import SMALL
from tests.support.processes import answers, eventually


@pytest.fixture
def connect(many_files):
    """Open a connection, and send the start of a request."""
    with ExitStack() as stack:

        def start(gateway, request=b""):
            caller = socket.create_connection(("127.0.0.1", gateway.port), timeout=20)
            stack.enter_context(caller).sendall(request)
            return caller

        yield start


def head(line, length=0):
    return f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


def until_closed(caller):
    with suppress(ConnectionResetError):
        return caller.makefile("rb").read()
    return b""


def test_sigterm_answers_each_long_poll_at_once_with_its_job(deploy, connect):
    live = deploy()
    gateway, job = live.gateway(), json.dumps({"board": SMALL, "id": "posted"}).encode()
    live.client.submit(SMALL, id="polled")
    posting = connect(gateway, head("POST /v1/jobs?wait=300", len(job)) + job)
    polling = connect(gateway, head("GET /v1/jobs/polled?wait=300"))
    stalled = connect(gateway, head("POST /v1/jobs", 100))
    eventually(lambda: len(live.redis.channels()) == 2)
    gateway.terminate()
    assert until_closed(stalled).startswith(b"HTTP/1.1 503")
    replies = [until_closed(caller).split(b"\r\n\r\n") for caller in (posting, polling)]
    assert [(start[9:12], json.loads(body)["id"]) for start, body in replies] == [
        (b"202", "posted"),
        (b"200", "polled"),
    ]


def test_stalled_uploads_and_abandoned_polls_leave_it_small_and_answering(deploy, connect):
    live = deploy()
    gateway = live.gateway()
    for _ in range(200):
        connect(gateway, head("POST /v1/jobs", 30_000_000) + b" " * 4_000_000)
    job_ids = live.client.submit_many([SMALL] * 2_000)
    polls = [connect(gateway, head(f"GET /v1/jobs/{job_id}?wait=300")) for job_id in job_ids]
    eventually(lambda: len(live.redis.channels()) == 2_000)
    held = sum(process.memory_info().rss for process in gateway.family())
    for poll in polls:
        poll.close()
    eventually(lambda: not live.redis.channels(), 20)
    assert held < 300e6
    for job in (SMALL, {"boards": [SMALL] * 10_000}):
        reply = httpx.post(f"{gateway.url}/v1/jobs", json=job, trust_env=False, timeout=30)
        assert reply.status_code == 202
    assert "Traceback" not in gateway.output


def test_a_caller_that_stalls_or_trickles_is_cut_off_and_an_idle_one_is_kept(service, connect):
    gateway = service.gateway(read_timeout=0.5, keep_alive=600, max_body=100_000)
    idle = [connect(gateway, start) for start in (b"", head("GET /healthz"), head("POST /no", 1))]
    assert idle[-1].recv(12).endswith(b"404")
    idle[-1].sendall(b"1")
    in_head = connect(gateway, b"GET / HTTP/1.1\r\nHo")
    in_body = connect(gateway, head("POST /v1/jobs", 100) + b"{")
    assert until_closed(in_head) == b""
    assert until_closed(in_body).startswith(b"HTTP/1.1 408")

    for start in (head("POST /v1/jobs", 9_999), head("POST /nowhere", 9_999), b"GET /"):
        trickling = connect(gateway, start)
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(200):
                trickling.sendall(b"1")
                time.sleep(0.1)
    time.sleep(2)  # With the above, past uvicorn's own keep-alive of 5 s.
    for caller in idle:
        caller.sendall(b"GET /readyz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        assert b"connection: close" in until_closed(caller)
    gateway.kill()


def test_heads_and_bodies_on_their_way_in_have_limits(service, connect):
    gateway = service.gateway(max_body=100_000)
    for start in (b"", b"Transfer-Encoding: chunked\r\n\r\n0\r\n"):
        with pytest.raises(ConnectionError):
            connect(gateway, b"POST /v1/jobs HTTP/1.1\r\n" + start + b"X: " + b"x" * 50_000_000)

    def post(job):
        return httpx.post(f"{gateway.url}/v1/jobs", json=job, trust_env=False, timeout=30)

    stalled = [connect(gateway, head("POST /v1/jobs", 100_000) + b" " * 99_999) for _ in range(64)]
    large = {"boards": [SMALL] * 4_000}
    eventually(lambda: "too many large bodies" in post(large).text)
    assert post(SMALL).status_code == 202
    for caller in stalled:
        caller.close()
    eventually(lambda: post(large).status_code == 202)

    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (70_000, 70_000))  # As on a full disk.
    caller = connect(gateway, head("POST /v1/jobs", 72_000))
    for _ in range(72):
        caller.sendall(b" " * 1_000)
        time.sleep(0.002)
    assert caller.recv(12).endswith(b"503")
    gateway.kill()


def test_a_rolling_restart_under_load_gives_no_error_and_loses_no_job(deploy):
    """The callers share a balancer that follows /readyz, and they never try a request again."""
    live = deploy(drain_delay=3)
    gateways = [live.gateway() for _ in range(2)]
    workers = [live.worker() for _ in range(2)]
    ready, replies, stopped = [*gateways], [], threading.Event()

    def balance():
        while not stopped.wait(0.2):
            ready[:] = [each for each in gateways if answers(f"{each.url}/readyz")]

    def call(wait):
        with httpx.Client(trust_env=False, timeout=60) as http:
            for turn in count():
                url = (up := ready.copy())[turn % len(up)].url
                job = {"board": SMALL} if turn % 10 else {"boards": [SMALL] * 50}
                replies.append(http.post(f"{url}/v1/jobs?wait={wait}", json=job))
                if stopped.wait(0.02):
                    return

    with ThreadPoolExecutor(5) as threads:
        running = [threads.submit(balance), *(threads.submit(call, w) for w in (0, 0, 30, 30))]
        try:
            for gateway, worker in zip(gateways, workers, strict=True):
                before = len(replies)
                worker.popen.terminate()
                gateway.terminate()
                assert worker.popen.wait(30) == 0
                for process in (gateway, worker):
                    process.start()
                eventually(lambda: len(ready) == len(live.client.status().workers) == 2, 60)
                assert len(replies) > before + 20
        finally:
            stopped.set()
    for each in running:
        each.result()
    assert {reply.status_code for reply in replies} == {200, 202}
    statuses = live.client.wait_many([reply.json()["id"] for reply in replies])
    assert {(status.state, status.attempts) for status in statuses} == {("done", 1)}
