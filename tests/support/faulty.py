"""The `sudokuq` command, except that its workers misbehave on a few marked boards."""

import os
import signal
import sys
import time
from pathlib import Path

PROGRAM = [sys.executable, "-m", "tests.support.faulty"]

KILLS = "1..............."
HANGS = "2..............."
RAISES = "3..............."
GATED = "4..............."


class Gate:
    """A worker that meets GATED notes its process ID here, and stands until the gate is opened."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def arrivals(self):
        return [int(path.suffix[1:]) for path in self.folder.glob("at-gate.*")]

    def open(self):
        (self.folder / "gate-open").touch()

    def stand(self):
        (self.folder / f"at-gate.{os.getpid()}").touch()
        while not (self.folder / "gate-open").exists():
            time.sleep(0.01)


def _misbehave(boards):
    if KILLS in boards:
        os.kill(os.getpid(), signal.SIGKILL)
    if HANGS in boards:
        time.sleep(3600)
    if RAISES in boards:
        raise RuntimeError("a bug")
    if GATED in boards:
        Gate(os.environ["SUDOKUQ_TEST_GATE"]).stand()


def _main():
    from sudokuq.cli import main
    from sudokuq.queue import work

    judge_jobs, judge_chunk = work.judge_jobs, work.judge_chunk

    def faulty_jobs(jobs, *args):
        _misbehave([job.board for job in jobs])
        return judge_jobs(jobs, *args)

    def faulty_chunk(batch, items, *args):
        _misbehave([item["board"] if isinstance(item, dict) else item for item in items])
        return judge_chunk(batch, items, *args)

    work.judge_jobs, work.judge_chunk = faulty_jobs, faulty_chunk
    work._TIME_SLICE = float(os.environ.get("SUDOKUQ_TEST_TIME_SLICE", work._TIME_SLICE))
    main()


if __name__ == "__main__":
    _main()
