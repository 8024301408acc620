"""The child process that reads an upload raises the right error for each way of failing."""

import asyncio
import os
from functools import partial

import pytest

from sudokuq.http.errors import PayloadTooLarge, ReaderFailed
from sudokuq.http.files.confined import run_confined

# As on macOS, where the limit on memory cannot be lowered.
NO_LIMITS = """
import resource

def refuse(*_):
    raise ValueError("current limit exceeds maximum limit")

resource.setrlimit = refuse
"""
# Holds 18 × 64 MiB, which is over the limit of 1 GiB.
GROW = "import time; held = [b'x' * 2**26 for _ in range(18)]; time.sleep(30)"


def run(function, folder):
    return asyncio.run(run_confined(function, folder))


def test_a_crash_in_the_reader_is_not_reported_as_too_large(tmp_path, capfd):
    with pytest.raises(ReaderFailed, match="exit status 1"):
        run(partial(divmod, 1, 0), tmp_path)
    assert "ZeroDivisionError" in capfd.readouterr().err


@pytest.mark.parametrize("function", [partial(bytearray, 2**31), os.abort])
def test_a_reader_that_is_refused_memory_is_too_large(function, tmp_path):
    with pytest.raises(PayloadTooLarge):
        run(function, tmp_path)


def test_memory_is_watched_where_it_cannot_be_limited(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(NO_LIMITS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert run(partial(divmod, 7, 2), tmp_path) == (3, 1)
    with pytest.raises(PayloadTooLarge):
        run(partial(exec, GROW), tmp_path)
