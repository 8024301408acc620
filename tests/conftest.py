import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from sudokuq.cli.local import find_redis_server
from tests.support.processes import Deployment

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure: it means that something was not installed."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[-1]}"
    return report


def pytest_terminal_summary(terminalreporter):
    """One line for each thing to install, however many tests needed it."""
    for reason in {report.longrepr[-1] for report in terminalreporter.stats.get("skipped", [])}:
        terminalreporter.write_line(reason, yellow=True)


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith("SUDOKUQ_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def real_redis():
    if not find_redis_server():
        pytest.skip("install redis-server or valkey-server, 7.0 or later, to run these tests")


@pytest.fixture
def deploy(real_redis, tmp_path):
    """Start a Redis of this test's own. Keywords are settings for all that is run against it."""
    with ExitStack() as stack:
        yield lambda redis_config=None, **settings: stack.enter_context(
            Deployment(tmp_path / "deployment", redis_config, **settings)
        )


@pytest.fixture(scope="session")
def service(real_redis, tmp_path_factory):
    """A Redis and a worker on default settings, shared by the tests that disturb neither."""
    with Deployment(tmp_path_factory.mktemp("service")) as deployment:
        deployment.worker(processes=2)
        yield deployment


@pytest.fixture(scope="session")
def gateway(service):
    return service.gateway(max_body=2_000_000)
