"""Webhooks, from real workers to a receiver that verifies each."""

import sys
import time
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

from sudokuq import BadSettings, Client, IdConflict, MalformedJob
from tests.support import faulty
from tests.support.boards import CLASHING, SMALL
from tests.support.command import sudokuq
from tests.support.processes import eventually, is_running
from tests.support.receiver import SECRET, Receiver
from tests.support.servers import DURABLE


@pytest.fixture
def receiver(tmp_path):
    receiver = Receiver(tmp_path)
    yield receiver
    receiver.kill()


@pytest.fixture
def tenants(tmp_path, receiver):
    """Write a file in which each tenant has a token of its name, and a webhook at this path."""

    def write(**paths):
        sections = [
            f'[tenants.{name}]\ntokens = ["{name}"]\n{receiver.webhook(path) if path else ""}'
            for name, path in paths.items()
        ]
        (tmp_path / "tenants.toml").write_text("\n".join(sections))
        return tmp_path / "tenants.toml"

    return write


def webhooks_of(live, tenant="default"):
    return next(each.webhooks for each in live.client.status().tenants if each.name == tenant)


@pytest.mark.on_cluster
def test_each_kind_of_ending_is_announced_with_its_status(quick, tenants, receiver):
    live = quick(tenants_file=tenants(default="ok"), max_attempts=1)
    client = live.client
    job_ids = [client.cancel(client.submit(SMALL, notify=True)).id]
    jobs = [CLASHING, faulty.RAISES, {"boards": [SMALL] * 3000, "ref": "é\n"}]
    job_ids += client.submit_many(jobs, notify=True)
    job_ids += live.run("submit", "--notify", SMALL).stdout.split()
    client.wait(client.cancel(client.submit(SMALL, ref='"notify":true')).id)
    client.forget(client.submit(SMALL, notify=True))
    worker = live.worker(program=faulty.PROGRAM)

    eventually(lambda: webhooks_of(live).delivered == 5)
    statuses = [status.model_dump(mode="json") for status in client.get_many(job_ids)]
    assert {each["payload"]["data"]["id"]: each["payload"] for each in receiver.received("ok")} == {
        each["id"]: {"type": "job.ended", "timestamp": each["finished_at"], "data": each}
        for each in statuses
    }
    assert [each["state"] for each in statuses] == ["cancelled", "done", "failed", "done", "done"]
    assert (len(receiver.received("ok")), webhooks_of(live).waiting) == (5, 0)
    family = worker.family()
    assert worker.terminate() == 0
    eventually(lambda: not any(map(is_running, family)))


def test_none_is_missing_after_the_receiver_a_worker_and_redis_are_each_killed(
    quick, tenants, receiver
):
    live = quick(DURABLE, tenants_file=tenants(default="slow"), webhook_timeout=2)
    worker, job_ids = live.worker(), set()

    def sender():
        return next(each for each in worker.family() if "sudokuq.webhooks" in each.cmdline())

    for victim in (receiver, worker, live.redis, sender):
        before = len(receiver.received("slow"))
        job_ids |= {*live.client.submit_many([SMALL] * 150, notify=True)}
        eventually(lambda: len(receiver.received("slow")) > before + 20)  # noqa: B023
        assert job_ids - {*receiver.job_ids("slow")}
        if victim is sender:
            sender().kill()
        else:
            victim.kill()
            victim.start()
    eventually(lambda: not webhooks_of(live).waiting, 60)
    assert {*receiver.job_ids("slow")} == job_ids
    assert len({each["id"] for each in receiver.received("slow")}) == len(job_ids)


def test_bad_receivers_hold_up_nobody_else_and_show_in_the_status(quick, tenants, receiver):
    file = tenants(stuck="hangs", moved="moved", broken="broken", fine="ok")
    live = quick(tenants_file=file, webhook_timeout=300)
    worker, gateway = live.worker(), live.gateway(api_token="operator")
    for tenant, jobs in (("stuck", 100), ("moved", 1), ("broken", 1)):
        client = Client(live.url, tenant=tenant)
        client.wait_many(client.submit_many([SMALL] * jobs, notify=True))
    eventually(lambda: len(receiver.received("hangs")) == 16)

    def call(token, method, path, **options):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.request(
            method, gateway.url + path, headers=headers, trust_env=False, **options
        )

    job_id = call("fine", "POST", "/v1/jobs", json={"board": SMALL, "notify": True}).json()["id"]
    eventually(lambda: receiver.job_ids("ok") == [job_id])
    eventually(lambda: webhooks_of(live, "broken").failed >= 2)
    assert len({each["id"] for each in receiver.received("broken")}) == 1
    assert (len(receiver.received("hangs")), receiver.received("elsewhere")) == (16, [])

    shown = live.run("status").stdout
    assert "tenant broken: webhooks are waiting (1), and the latest try failed: HTTP 500" in shown
    assert "HTTP 307, and redirects are not followed" in shown
    assert "webhooks: 100 waiting" in shown
    assert webhooks_of(live, "stuck").overdue > 0.5
    metrics = call("operator", "GET", "/metrics").text
    assert 'sudokuq_tenant_webhooks_waiting{tenant="stuck"} 100.0' in metrics
    assert 'sudokuq_tenant_webhooks_delivered_total{tenant="fine"} 1.0' in metrics
    assert "broken" not in call("fine", "GET", "/v1/status").text
    assert f"HTTP 500 tenant=broken job_ids={receiver.job_ids('broken')[0]}" in worker.output
    assert receiver.url not in worker.output + shown

    tenants(broken="ok")  # The address is mended.
    eventually(lambda: webhooks_of(live, "broken").delivered == 1)


@pytest.mark.on_cluster
def test_a_receiver_that_is_gone_gets_nothing_more_until_its_address_changes(
    quick, tenants, receiver
):
    live = quick(tenants_file=tenants(default="gone"))
    live.worker()
    live.client.submit(SMALL, notify=True)
    eventually(lambda: webhooks_of(live).failed)
    live.client.submit(SMALL, notify=True)
    time.sleep(3)
    assert len(receiver.received("gone")) == 1
    assert webhooks_of(live).failed > 2  # The alert on failures goes on.
    assert "HTTP 410, so none is sent until" in webhooks_of(live).last_failure
    tenants(default="ok")
    eventually(lambda: webhooks_of(live).delivered == 2)
    tenants(default="gone")  # The earlier pause has ended for good.
    live.client.submit(SMALL, notify=True)
    eventually(lambda: len(receiver.received("gone")) == 2)


def test_retry_after_pauses_all_of_a_tenants_webhooks(quick, tenants, receiver):
    live = quick(tenants_file=tenants(default="busy"))
    live.worker()
    live.client.submit(SMALL, notify=True)
    eventually(lambda: webhooks_of(live).failed)
    live.client.submit(SMALL, notify=True)
    first, second, *_ = eventually(
        lambda: receiver.received("busy")[1:] and receiver.received("busy")
    )
    assert second["at"] - first["at"] >= 4


def test_tries_grow_further_apart_and_end_with_the_result(quick, tenants, receiver):
    live = quick(tenants_file=tenants(default="broken"), result_ttl=8)
    live.worker()
    first = live.client.submit(SMALL, notify=True)
    eventually(lambda: receiver.received("broken"))  # The sender has started.
    live.client.forget(first)
    Client(live.url, tenant="unknown").submit(SMALL, notify=True)
    job_id = live.client.submit(SMALL, notify=True)
    eventually(lambda: webhooks_of(live).expired and webhooks_of(live, "unknown").expired)
    tries = [
        each for each in receiver.received("broken") if each["payload"]["data"]["id"] == job_id
    ]
    gaps = [later["at"] - earlier["at"] for earlier, later in pairwise(tries)]
    assert (min(gaps) >= 1, gaps[-1] > 1.3) == (True, True)
    eventually(lambda: not live.redis.job_keys())


def test_a_workers_odd_surroundings_are_survived_or_named(deploy, tenants, tmp_path, monkeypatch):
    live = deploy(tenants_file=tenants(default="ok"))
    (tmp_path / "http.py").write_text("raise SystemExit(1)")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    live.spawn([Path(sys.executable).with_name("sudokuq"), "worker", "-c1"], cwd=tmp_path)
    live.client.submit(SMALL, notify=True)
    assert "certificate" in eventually(lambda: webhooks_of(live).last_failure)


def test_notify_with_no_webhook_is_refused(service, gateway, tenants):
    job = {"board": SMALL, "notify": True}
    with pytest.raises(MalformedJob, match="notify needs a webhook"):
        Client(service.url, tenants_file=tenants(default=None)).submit_many([job])
    http = httpx.Client(base_url=gateway.url, trust_env=False)
    assert http.post("/v1/jobs", json=job).json()["pointer"] == "/notify"
    (refusal,) = http.post("/v1/jobs/bulk", json={"jobs": [job]}).json()["jobs"]
    assert refusal["error"]["pointer"] == "/jobs/0/notify"
    assert sudokuq("submit", "--embedded", "--notify", SMALL).exit_code == 2
    with pytest.raises(IdConflict):
        service.client.submit(job, id=service.client.submit(SMALL))


@pytest.mark.parametrize(
    ("url", "secret", "cause"),
    [
        ("ftp://127.0.0.1/hidden", SECRET, "url"),
        ("http://127.0.0.1/hidden", "whsec_hidden", "base64"),
        ("http://127.0.0.1/hidden", "hidden words that are no base64 at all", "base64"),
    ],
)
def test_a_bad_webhook_is_named_and_not_shown(tmp_path, url, secret, cause):
    file = tmp_path / "tenants.toml"
    file.write_text(f'[tenants.app]\nwebhook = {{ url = "{url}", secret = "{secret}" }}')
    with pytest.raises(BadSettings, match=rf"tenants\.app\.webhook.*{cause}") as caught:
        Client(tenants_file=file)
    assert "hidden" not in str(caught.value)
