"""The first release, installed from this repository's history beside the current one."""

import subprocess
import sys

from tests.support.processes import ROOT

COMMIT = "41b26ae"


def is_in_history():
    found = subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True)
    return found.returncode == 0


def install(folder):
    """Returns the command of a Python that imports it as `sudokuq`."""
    archive, site = folder / "sudokuq.tar.gz", folder / "site"
    subprocess.run(
        ["git", "archive", "--prefix=sudokuq/", "-o", archive, COMMIT], cwd=ROOT, check=True
    )
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--no-build-isolation", "--target", site, archive], check=True)
    python = ["env", f"PYTHONPATH={site}", sys.executable]
    where = subprocess.check_output([*python, "-c", "import sudokuq; print(sudokuq.__file__)"])
    assert where.decode().startswith(str(site))
    return python
