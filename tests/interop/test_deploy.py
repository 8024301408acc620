"""The manifests and the alerts of deploy/."""

import json
import re

import httpx
import pytest
import yaml

from tests.support.processes import ROOT

KUBERNETES, PROMETHEUS = ROOT / "deploy" / "kubernetes", ROOT / "deploy" / "prometheus"
KEDA = "@kubernetes-models/keda/keda.sh/v1alpha1/ScaledObject"
# For each alert: a series, its values when all is well, and when it is not.
CASES = {
    "SudokuqDown": ('up{job="sudokuq"}', "1x60", "0x60"),
    "SudokuqRefusesJobs": ("sudokuq_accepting", "1x60", "0x60"),
    "SudokuqQueueHasNoWorker": ('sudokuq_queue_processes{queue="sudokuq"}', "2x60", "0x60"),
    "SudokuqChecksWait": ('sudokuq_queue_oldest_age_seconds{queue="sudokuq"}', "1x60", "40x60"),
    "SudokuqBulkWaits": (
        'sudokuq_queue_oldest_age_seconds{queue="sudokuq.bulk"}',
        "99x60",
        "2e3x60",
    ),
    "SudokuqWaitsForMemory": ("sudokuq_stalled_tasks", "0x60", "1x60"),
    "SudokuqJobsFail": ('sudokuq_tenant_jobs_total{tenant="a",outcome="failed"}', "5x60", "0+1x60"),
    "SudokuqRowsFail": ('sudokuq_tenant_rows_failed_total{tenant="a"}', "5x60", "0+1x60"),
    "SudokuqTasksRepeat": ("sudokuq_redeliveries_total", "0+1x60", "0+2x60"),
    "SudokuqSetsAside": ("sudokuq_set_aside_total", "5x60", "0+1x60"),
    "SudokuqTenantNearItsLimit": ('sudokuq_tenant_boards{tenant="a"}', "50x60", "95x60"),
    "SudokuqWebhooksFail": ('sudokuq_tenant_webhooks_failed_total{tenant="a"}', "5x60", "0+1x60"),
    "SudokuqWebhooksLate": (
        'sudokuq_tenant_webhooks_overdue_seconds{tenant="a"}',
        "9x60",
        "400x60",
    ),
}


def test_the_manifests_fit_the_schemas_of_kubernetes_and_keda(run, node_modules):
    run("kubernetes-validate", "--strict", KUBERNETES / "gateway.yaml", KUBERNETES / "worker.yaml")
    scaled = json.dumps(yaml.safe_load((KUBERNETES / "autoscaling.yaml").read_text()))
    check = f"import {{ ScaledObject }} from '{KEDA}'; new ScaledObject({scaled}).validate()"
    run("node", "--input-type=module", "--eval", check, cwd=node_modules.parent)


def test_each_alert_fires_on_its_trouble_and_only_then(run, tmp_path):
    run("promtool", "check", "config", "--syntax-only", PROMETHEUS / "prometheus.yml")
    (group,) = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
    assert {rule["alert"] for rule in group["rules"] if rule["annotations"]["action"]} == {*CASES}

    def case(alert, series, values, firing):
        limit = {"series": 'sudokuq_tenant_queue_limit{tenant="a"}', "values": "100x60"}
        count = f'count(ALERTS{{alertname="{alert}",alertstate="firing"}}) or vector(0)'
        return {
            "interval": "1m",
            "input_series": [{"series": series, "values": values}, limit],
            "promql_expr_test": [
                {"expr": count, "eval_time": "40m", "exp_samples": [{"value": firing}]}
            ],
        }

    tests = [
        case(alert, series, values, firing)
        for alert, (series, *both) in CASES.items()
        for firing, values in enumerate(both)
    ]
    plan = {"rule_files": [str(PROMETHEUS / "alerts.yml")], "tests": tests}
    (tmp_path / "plan.yml").write_text(yaml.safe_dump(plan))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "plan.yml")


@pytest.mark.parametrize("file", [PROMETHEUS / "alerts.yml", KUBERNETES / "autoscaling.yaml"])
def test_the_gateway_has_each_metric_that_is_asked_for(gateway, file):
    metrics = httpx.get(f"{gateway.url}/metrics", trust_env=False).text
    asked_for = {*re.findall(r"sudokuq_\w+", file.read_text())}
    assert asked_for
    assert asked_for <= {*re.findall(r"# TYPE (\w+)", metrics)}
