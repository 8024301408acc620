"""Tenants: their own IDs, tokens and limits, and their own lines in the status and the metrics."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sudokuq import BadSettings, Client, JobNotFound, QueueFull
from tests.support.boards import CLASHING, SMALL
from tests.support.processes import environment, run_command

pytestmark = pytest.mark.on_cluster

TENANTS = """
[tenants.app]
tokens = ["app-old", "app-new"]
queue_limit = 5

[tenants.press]
tokens = ["press-1"]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tenants.toml").write_text(TENANTS)
    return tmp_path / "tenants.toml"


@pytest.fixture
def live(deploy, file):
    live = deploy(tenants_file=file)
    live.http = live.gateway(api_token="operator")
    return live


def caller(live, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=live.http.url, headers=headers, trust_env=False)


def test_the_same_id_under_two_tenants_is_two_jobs_by_every_way_in(live):
    live.worker(tenant="press")  # A worker serves all tenants, whatever it is told.
    assert caller(live, "app-new").post("/v1/jobs", json={"id": "a", "board": SMALL}).is_success
    Client(live.url, tenant="press").submit({"id": "a", "boards": [CLASHING]})

    assert Client(live.url, tenant="app").wait("a").result.solved
    assert caller(live, "press-1").get("/v1/jobs/a?wait=30").json()["counts"]["invalid"] == 1
    assert "1 invalid" in live.run("result", "a", tenant="press").stdout
    with pytest.raises(JobNotFound):
        live.client.get("a")


@pytest.mark.parametrize(
    ("owner", "token"), [("app", "press-1"), ("default", "app-new"), ("app", "operator")]
)
def test_no_route_tells_another_tenants_job_from_one_that_never_was(live, owner, token):
    http = caller(live, token)

    def answers():
        replies = []
        for job_id in ("secret", f"{owner}%2Fsecret", f"..%2F{owner}%2Fsecret"):
            path = f"/v1/jobs/{job_id}"
            replies += [http.get(path), http.get(f"{path}?wait=5"), http.get(f"{path}/results")]
            replies.append(http.delete(path))
        replies.append(http.post("/v1/jobs/lookup", json={"ids": ["secret", f"{owner}/secret"]}))
        return [(reply.status_code, reply.text) for reply in replies]

    before = answers()
    theirs = Client(live.url, tenant=owner)
    theirs.submit({"id": "secret", "boards": [SMALL]})
    assert answers() == before
    assert {status for status, _ in before[:-1]} == {404}

    job = {"id": "secret", "board": CLASHING}
    assert http.post("/v1/jobs/bulk", json={"jobs": [job]}).json()["jobs"][0]["state"] == "queued"
    assert http.delete("/v1/jobs/secret").json()["state"] == "cancelled"
    assert theirs.get("secret").state == "queued"


def test_tokens_are_rotated_without_a_restart_and_a_bad_file_changes_nothing(live, file):
    def admitted():
        tokens = ("app-old", "app-new", "app-3rd", "")
        headers = [{"Authorization": f"Bearer {token}".strip()} for token in tokens]
        replies = [httpx.get(f"{live.http.url}/v1/jobs/a", headers=each) for each in headers]
        return [reply.status_code != 401 for reply in replies]

    assert admitted() == [True, True, False, False]
    file.write_text(TENANTS.replace("app-old", "app-3rd"))
    assert admitted() == [False, True, True, False]
    for text in ('[tenants.app]\ntokens = ["leaked"', "", None):
        file.unlink() if text is None else file.write_text(text)
        assert admitted() == [False, True, True, False]
    assert live.http.output.count("keeping the tenants as they were") == 3
    assert "leaked" not in live.http.output


def test_a_tenant_at_its_limit_is_refused_alone_until_it_has_room(live):
    app, client = caller(live, "app-new"), Client(live.url, tenant="app", **live.settings)
    batch = client.submit({"boards": [SMALL] * 4})
    with pytest.raises(QueueFull, match="tenant's limit is 5") as refusal:
        client.submit_many([SMALL] * 2)
    assert (len(refusal.value.accepted), refusal.value.never_fits) == (1, False)
    for path, body in [("", {"board": SMALL}), ("/bulk", {"jobs": [{"boards": [SMALL]}]})]:
        full = app.post(f"/v1/jobs{path}", json=body)
        assert (full.status_code, full.headers["retry-after"]) == (429, "1")
        assert (full.json()["code"], len(full.json()["job_ids"])) == ("queue_full", 1)
    assert caller(live, "press-1").post("/v1/jobs", json={"boards": [SMALL] * 9}).is_success

    client.cancel(batch)
    assert app.post("/v1/jobs", json={"board": SMALL}).status_code == 202
    assert "split the batch" in app.post("/v1/jobs", json={"boards": [SMALL] * 6}).text


def test_each_tenant_has_its_lines_in_the_status_and_the_operators_metrics(live):
    Client(live.url, tenant="app").submit({"boards": [SMALL] * 3})
    press = Client(live.url, tenant="press")
    live.worker("-Q", "sudokuq")
    press.wait_many(press.submit_many([SMALL] * 2))

    lines = live.run("status").stdout
    assert "tenant app: 3 boards of at most 5 waiting, the oldest for" in lines
    assert "tenant press: 0 boards waiting; 2 judged in" in lines
    assert caller(live, "press-1").get("/metrics").status_code == 403
    families = text_string_to_metric_families(caller(live, "operator").get("/metrics").text)
    metrics = {
        (sample.name.removeprefix("sudokuq_tenant_"), *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }
    assert [metrics["boards", name] for name in ("app", "default", "press")] == [3, 0, 0]
    assert (metrics["queue_limit", "app"], metrics["jobs_total", "done", "press"]) == (5, 2)
    assert metrics["worker_seconds_total", "press"] > metrics["worker_seconds_total", "app"] == 0
    assert metrics["oldest_age_seconds", "app"] > metrics["oldest_age_seconds", "press"] == 0


def test_a_tenants_file_alone_closes_the_gateway_to_callers_with_no_token(service, file):
    assert httpx.get(f"{service.gateway(tenants_file=file).url}/v1/jobs/a").status_code == 401


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[tenants.App]\ntokens = ["hunter2"]', "tenants.App: a tenant's name is"),
        ('[tenants.app]\ntoken = "hunter2"', "tenants.app.token: Extra"),
        ('[tenants.app]\ntokens = "hunter2"', "tenants.app.tokens: Input should be a valid list"),
        ('[tenants.app]\ntokens = ["hunter2 "]', "no spaces"),
        ('[app]\ntokens = ["hunter2"]', "app: Extra"),
        ("[tenants.app]\nqueue_limit = 0", "queue_limit"),
        ("[tenants.app]\ntokens = [hunter2]", "line 2"),
        ("", "it is empty"),
        ('tenants.a.tokens = ["hunter2"]\ntenants.b.tokens = ["hunter2"]', "a and b have the same"),
    ],
)
def test_a_bad_tenants_file_is_named_with_its_fault_and_no_token(file, text, cause):
    file.write_text(text)
    with pytest.raises(BadSettings, match=cause) as refusal:
        Client(tenants_file=file)
    assert str(file) in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("name", ["App", "a/b", "a:b", "x" * 33, "a\n", "{a}"])
def test_a_bad_tenant_name_is_refused(name):
    with pytest.raises(BadSettings, match="SUDOKUQ_TENANT: a tenant's name"):
        Client(tenant=name)


@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_service_does_not_start_without_the_tenants_file_that_it_was_given(command, tmp_path):
    refused = run_command(command, env=environment(tenants_file=tmp_path / "missing.toml"))
    assert (refused.returncode, "missing.toml: No such file" in refused.stderr) == (2, True)


def test_a_tenants_token_lists_and_sees_only_its_own(live):
    app, press, operator = (caller(live, token) for token in ("app-new", "press-1", "operator"))
    app.post("/v1/jobs", json={"id": "mine", "board": SMALL})
    assert press.delete("/v1/jobs/mine?forget=true").status_code == 404
    pages = [http.get("/v1/jobs").json()["jobs"] for http in (app, press, operator)]
    assert [[job["id"] for job in page] for page in pages] == [["mine"], [], []]
    statuses = [http.get("/v1/status").json()["tenants"] for http in (app, operator)]
    assert [{each["name"]: each["boards"] for each in tenants} for tenants in statuses] == [
        {"app": 1},
        {"app": 1, "default": 0, "press": 0},
    ]
