"""Every way of reaching Redis works for the store, the queue and the result backend alike."""

import asyncio
import json
import re
import sys

import httpx
import pytest
import trustme
from celery import Celery
from redis import Redis

from sudokuq import AsyncClient, BadSettings, Client, Unavailable
from sudokuq.cli.local import free_port
from tests.support.boards import SMALL
from tests.support.processes import ROOT, SUDOKUQ, eventually
from tests.support.servers import DURABLE, RedisServer

DOCUMENTED = re.search(r"~sudokuq\* [^`\n]*", (ROOT / "docs" / "redis.md").read_text())[0]
ACL = f"on >p@ss/w0rd {DOCUMENTED}"
ALL = ("~*", "&*", "+@all")


def tls_config(folder, port, name="127.0.0.1"):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate = authority.issue_cert(name)
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    pem = folder / "server.pem"
    return {"tls-port": port, "tls-cert-file": pem, "tls-key-file": pem, "tls-auth-clients": "no"}


@pytest.mark.parametrize("way", ["acl", "tls", "unix"])
def test_a_job_goes_through_by(way, deploy, tmp_path, tmp_path_factory):
    port, path = free_port(), tmp_path_factory.mktemp("s") / "r.sock"
    live = deploy({"tls": tls_config(tmp_path, port), "unix": {"unixsocket": path}}.get(way))
    live.redis.raw.execute_command("ACL", "SETUSER", "app", *ACL.split())
    login = "app:p%40ss%2Fw0rd"
    url = {
        "acl": f"redis://{login}@127.0.0.1:{live.redis.port}/3?timeout=5&max_connections=9",
        "tls": f"rediss://{login}@127.0.0.1:{port}/3?ssl_ca_certs={tmp_path / 'ca.pem'}"
        "&ssl_cert_reqs=CERT_REQUIRED",
        "unix": f"unix://{login}@{path}?db=3",
    }[way]
    worker = live.worker(redis_url=url)

    async def through_the_async_client():
        async with AsyncClient(url) as client:
            return await client.wait(await client.submit(SMALL))

    with Client(url) as client:
        assert client.wait(client.submit(SMALL)).result.solved
        assert "INFO" not in str(client.status().warnings)
    assert asyncio.run(through_the_async_client()).result.solved

    plain = f"redis://127.0.0.1:{live.redis.port}/3"
    with Celery(broker=plain, backend=plain, set_as_current=False) as theirs:
        assert theirs.send_task("sudokuq.validate", [SMALL], queue="sudokuq").get(30)["solved"]
        next_step = theirs.signature("theirs.label", queue="labels")
        theirs.send_task("sudokuq.validate", [SMALL], queue="sudokuq", link=next_step)
        eventually(lambda: Redis.from_url(plain).llen("labels"))
    assert "w0rd" not in worker.output
    assert live.redis.raw.dbsize() == 0


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
def test_a_cluster_node_may_have_a_certificate_for_the_urls_name_or_its_address(
    deploy, tmp_path, name
):
    """The node is announced by IP address. On Azure, its certificate is only for the name."""
    port = free_port()
    config = tls_config(tmp_path, port, name) | {
        "cluster-enabled": "yes",
        "cluster-port": free_port(),
    }
    live = deploy(config | {"cluster-announce-ip": "127.0.0.1"})
    live.redis.raw.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    eventually(lambda: live.redis.raw.execute_command("CLUSTER INFO")["cluster_state"] == "ok")
    url = f"rediss+cluster://{name}:{port}?ssl_ca_certs={tmp_path / 'ca.pem'}"
    live.worker(redis_url=url)
    job_id = Client(url).submit(SMALL)
    assert asyncio.run(AsyncClient(url).wait(job_id)).result.solved
    if name == "localhost":  # A certificate for neither the address nor the URL's name is refused.
        with pytest.raises(Unavailable, match="mismatch"):
            Client(url.replace(name, "127.0.0.1"), timeout=0.3).get(job_id)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://127.0.0.1:1?colour=red", "no option 'colour'"),
        ("redis://127.0.0.1:1?ssl_cert_reqs=required", "no option 'ssl_cert_reqs'"),
        ("redis://127.0.0.1:1?timeout=soon", "timeout"),
        ("rediss://127.0.0.1:1?ssl_cert_reqs=always", "always"),
    ],
)
def test_a_bad_option_in_the_url_is_named(url, cause):
    for kind in (Client, AsyncClient):
        with pytest.raises(BadSettings, match=cause):
            kind(url)


@pytest.mark.parametrize("rule", ["-evalsha -eval", "resetkeys ~sudokuq ~sudokuq:nothing"])
def test_what_an_acl_forbids_is_no_outage(deploy, rule):
    live = deploy()
    live.redis.raw.execute_command("ACL", "SETUSER", "app", *f"{ACL} clearselectors {rule}".split())
    url = f"redis://app:p%40ss%2Fw0rd@127.0.0.1:{live.redis.port}"
    with pytest.raises(BadSettings, match="needs a wider ACL"):
        Client(url).submit(SMALL)
    assert live.worker(redis_url=url, wait=False).popen.wait(60) == 2


def test_a_step_that_the_acl_forbids_fails_with_all_after_it(deploy):
    live = deploy()
    live.redis.raw.execute_command("ACL", "SETUSER", "app", *ACL.split(), "clearselectors")
    live.worker(redis_url=f"redis://app:p%40ss%2Fw0rd@127.0.0.1:{live.redis.port}")
    with Celery(broker=live.url, backend=live.url, set_as_current=False) as theirs:
        steps = theirs.signature("sudokuq.validate", [SMALL], queue="sudokuq")
        steps |= theirs.signature("theirs.label", queue="labels") | theirs.signature("theirs.last")
        with pytest.raises(Exception, match=r"ACL keeps sudokuq from theirs\.label's queue"):
            theirs.AsyncResult(steps.delay().id).get(20)


@pytest.mark.parametrize(
    "program", [SUDOKUQ, [sys.executable, "-m", "celery", "-A", "sudokuq.queue.app"]]
)
def test_another_apps_celery_variables_change_nothing(deploy, monkeypatch, program):
    live = deploy()
    with monkeypatch.context() as patch:
        patch.setenv("CELERY_BROKER_URL", "amqp://guest@127.0.0.1:1/theirs")
        patch.setenv("CELERY_RESULT_BACKEND", f"redis://127.0.0.1:{live.redis.port}/5")
        live.worker(program=program)
    with Celery(broker=live.url, backend=live.url, set_as_current=False) as theirs:
        assert theirs.send_task("sudokuq.validate", [SMALL], queue="sudokuq").get(20)["solved"]
    assert [*live.redis.raw.info("keyspace")] == ["db0"]


def test_a_wrong_password_is_said_and_not_shown(deploy):
    live = deploy({"requirepass": "right"})
    with pytest.raises(Unavailable, match="password") as refusal:
        Client(f"redis://:hunter2@127.0.0.1:{live.redis.port}").get("a")
    assert "hunter2" not in str(refusal.value)
    assert Client(f"redis://:right@127.0.0.1:{live.redis.port}").get_many(["a"]) == [None]


def rotate_password(server, user, password):
    server.raw.execute_command("ACL", "SETUSER", user, "reset", "on", f">{password}", *ALL)
    server.raw.execute_command("CLIENT", "KILL", "USER", user)


@pytest.mark.parametrize("topology", ["single", "sentinel", "cluster"])
def test_a_rotated_password_is_read_from_its_file(deploy, tmp_path, topology):
    live, file = deploy(topology=topology), tmp_path / "url"

    def rotate(password):
        for server in live.topology.servers:
            rotate_password(server, "app", password)
        return live.url.replace("//", f"//app:{password}@")

    file.write_text(rotate("first"))
    from_file = {"redis_url": "", "redis_url_file": file}
    _, gateway = live.worker(**from_file), live.gateway(**from_file)
    new_url = rotate("second")
    assert "refuses the login" in httpx.get(f"{gateway.url}/healthz").json()["detail"]
    assert live.run("status", "--liveness", **from_file).returncode == 3

    file.write_text("redis://app:second@127.0.0.1:1")  # That password is for another server.
    assert httpx.get(f"{gateway.url}/healthz").status_code == 503
    file.write_text(new_url)
    assert httpx.get(f"{gateway.url}/healthz").status_code == 200
    reply = httpx.post(f"{gateway.url}/v1/jobs?wait=30", json={"board": SMALL}, timeout=40)
    assert reply.json()["result"]["solved"]


def test_a_rotated_password_of_the_callers_backend_is_read_from_its_file(quick, tmp_path):
    live, backend, file = quick(), RedisServer(tmp_path), tmp_path / "url"
    live.processes.append(backend)
    file.write_text(backend.url.replace("//", "//app:first@"))
    live.worker(celery_result_backend_file=file)
    rotate_password(backend, "app", "second")
    file.write_text(backend.url.replace("//", "//app:second@"))
    with Celery(broker=live.url, backend=backend.url, set_as_current=False) as theirs:
        assert theirs.send_task("sudokuq.validate", [SMALL], queue="sudokuq").get(30)["solved"]


def test_a_rotated_token_replaces_the_old_one_at_once(deploy, tmp_path):
    file = tmp_path / "token"
    file.write_text("first")
    url = deploy().gateway(api_token_file=file).url + "/v1/status"
    for text in ("second", ""):  # A file is empty for a moment while it is written.
        file.write_text(text)
        replies = [
            httpx.get(url, headers={"authorization": f"Bearer {t}"}) for t in ("first", "second")
        ]
        assert [reply.status_code for reply in replies] == [401, 200]


def test_a_redis_that_can_lose_jobs_is_warned_about_at_start_and_in_status(deploy):
    live = deploy({"maxmemory-policy": "allkeys-lru"})
    for output in (live.worker().output, live.run("status").stdout):
        assert "noeviction" in output
        assert "appendonly yes" in output


def test_a_durable_redis_gets_no_warning(deploy):
    live = deploy(DURABLE)
    assert live.client.status().warnings == []
    live.redis.raw.config_set("appendfsync", "everysec")
    assert "appendfsync always" in live.client.status().warnings[0]


def test_logs_are_single_lines_that_carry_the_job_id(deploy):
    live = deploy()
    worker = live.worker(log_format="JSON")
    job_id = live.client.submit(SMALL)
    eventually(lambda: job_id in worker.output)
    lines = [json.loads(line) for line in worker.output.splitlines()]
    assert [line["level"] for line in lines if line["job_ids"] == [job_id]] == ["info"]
