import resource

import pytest

from tests.support import faulty

# A lease of 2.5 s in place of 20.
QUICK = {"time_limit": 2, "grace": 0.5, "sweep_interval": 0.1}


@pytest.fixture
def quick(deploy):
    """A deployment with short timers."""
    return lambda redis_config=None, **settings: deploy(redis_config, **QUICK | settings)


@pytest.fixture
def many_files():
    """Room for thousands of connections, here and in the processes started from here."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4096), most_files))


@pytest.fixture
def gate(tmp_path):
    return faulty.Gate(tmp_path)


@pytest.fixture
def faulty_worker(tmp_path):
    def start(deployment, **options):
        return deployment.worker(program=faulty.PROGRAM, test_gate=tmp_path, **options)

    return start
