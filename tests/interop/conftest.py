"""Other makers' tools judge what we publish. `make interop` installs them, and runs these."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def node_modules():
    return Path(sys.prefix) / "node_modules"


@pytest.fixture
def run(node_modules):
    path = os.pathsep.join([f"{sys.prefix}/bin", f"{node_modules}/.bin", *os.get_exec_path()])
    env = os.environ | {"PATH": path}

    def output_of(*command, cwd=None):
        if not shutil.which(command[0], path=path):
            pytest.skip(f"install {command[0]} to run this test")
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return output_of
