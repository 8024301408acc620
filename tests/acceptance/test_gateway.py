"""The gateway under load, under a fuzzer, and as other languages use it."""

import asyncio
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.boards import CLASHING, SMALL
from tests.support.processes import ROOT, environment, eventually, is_running
from tests.support.web import Connection


def test_a_thousand_long_polls_share_a_few_connections_and_no_threads(deploy, many_files):
    live = deploy()
    gateway = live.gateway()
    job_ids = live.client.submit_many([SMALL] * 1_000)
    connections = []

    async def poll(job_id):
        async with Connection(gateway.port) as connection:
            return await connection.request("GET", f"/v1/jobs/{job_id}?wait=100")

    async def poll_all():
        return await asyncio.gather(*map(poll, job_ids))

    def all_answered():
        connections.append(live.redis.raw.info("clients")["connected_clients"])
        return polls.done()

    with ThreadPoolExecutor() as threads:
        polls = threads.submit(asyncio.run, poll_all())
        eventually(lambda: len(live.redis.raw.pubsub_channels("sudokuq:*")) == 1_000)
        assert gateway.family()[0].num_threads() < 20
        live.worker()
        eventually(all_answered)
    assert [(code, body["id"], body["state"]) for code, body in polls.result()] == [
        (200, job_id, "done") for job_id in job_ids
    ]
    assert max(connections) < 50
    eventually(lambda: not live.redis.raw.pubsub_channels("sudokuq:*"))


def test_killing_the_gateway_under_load_loses_no_job_that_got_a_202(deploy):
    live = deploy()
    gateway = live.gateway()
    accepted = []

    async def produce():
        with suppress(OSError, EOFError):
            async with Connection(gateway.port) as connection:
                for _ in range(10_000):
                    code, body = await connection.request("POST", "/v1/jobs", {"board": SMALL})
                    assert code == 202
                    accepted.append(body["id"])
                    if len(accepted) == 2_000:
                        gateway.kill()

    async def produce_together():
        await asyncio.gather(*(produce() for _ in range(64)))

    asyncio.run(produce_together())
    assert len(accepted) >= 2_000
    script_calls = live.redis.raw.info("commandstats")["cmdstat_evalsha"]["calls"]
    assert script_calls < len(accepted) / 4
    live.worker()
    assert {status.state for status in live.client.wait_many(accepted)} == {"done"}


def test_other_requests_are_served_while_a_large_body_is_parsed(service):
    gateway = service.gateway()
    body = json.dumps({"boards": [[0] * 16] * 5_000})

    def post(content):
        return httpx.post(f"{gateway.url}/v1/jobs", content=content, timeout=60, trust_env=False)

    assert post(body).status_code == 202
    parsers = gateway.family()[1:]
    for parser in parsers:
        parser.suspend()
    with ThreadPoolExecutor() as threads:
        large = threads.submit(post, body)
        assert [post(json.dumps(SMALL)).status_code for _ in range(5)] == [202] * 5
        assert not large.done()
        for parser in parsers:
            parser.resume()
        assert large.result().status_code == 202

    gateway.popen.kill()
    eventually(lambda: not any(map(is_running, parsers)))


def test_the_openapi_document_is_whole(gateway):
    document = httpx.get(f"{gateway.url}/openapi.json", trust_env=False).json()
    schemas = document["components"]["schemas"]
    named = {ref.split('"')[0] for ref in json.dumps(document).split("#/components/schemas/")[1:]}
    assert named == set(schemas)
    assert document["paths"]["/v1/jobs"]["post"]["operationId"] == "submit_job"
    assert not {"ge", "le", "default"} & {*re.findall(r'"(\w+)":', json.dumps(schemas))}
    for example in schemas["Job"]["examples"]:
        assert httpx.post(f"{gateway.url}/v1/jobs", json=example, trust_env=False).is_success


def test_the_node_producer_works(gateway):
    if not shutil.which("node"):
        pytest.skip("install Node.js 18 or later to run this test")
    command = ["node", ROOT / "examples" / "producer.mjs", CLASHING]
    output = subprocess.check_output(command, env=environment() | {"SUDOKUQ_URL": gateway.url})
    assert b": invalid\nrow: 5 at r1c1, r1c9\n" in output
