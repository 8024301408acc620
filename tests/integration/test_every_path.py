"""Every way to a verdict gives what brute force gives, at every size and under all rules."""

import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from sudokuq import AsyncClient, MalformedJob, Verdict, validate, validate_many
from tests.support import cases
from tests.support.boards import HARD, PUZZLE, SMALL, SOLVED, mixed_boards, tangled_rules
from tests.support.constraints import TYPES, true_constraints
from tests.support.processes import ROOT, run_command

PROGRAM = """
import json, sys
{setting_up}
from sudokuq import validate, validate_many
for job in json.load(sys.stdin):
    fields = {{name: value for name, value in job.items() if name != "board"}}
    alone, (*_, among) = validate(job), validate_many([job["board"]] * {copies}, **fields)
    assert among.model_dump(exclude={{"index", "ref"}}) == alone.model_dump()
    print(alone.model_dump_json())
assert bool(sys.modules["numba"]) == {is_compiled}
"""
WITHOUT_NUMBA = 'sys.modules["numba"] = None'
WITH_NUMBA = "from sudokuq.judge.library import warm_up; warm_up()"
PLAIN_SUDOKUQ = [
    sys.executable,
    "-c",
    f"import sys; {WITHOUT_NUMBA}; import sudokuq.cli as c; c.main()",
]


@cache
def groups():
    """Each is jobs that differ in their boards and puzzles alone, with their right verdicts."""
    jobs = []
    for size in range(4, 26):
        jobs += [
            cases.to_check(size, size, True, size % 2, 2),
            cases.to_count(size, size, size % 3, 2),
        ]
    jobs += [cases.to_count(9, seed, False) for seed in range(5)]
    return [(some, [*map(cases.expected, some)]) for some in jobs]


def in_a_new_process(jobs, setting_up, copies=1, **options):
    code = PROGRAM.format(
        setting_up=setting_up, copies=copies, is_compiled=setting_up != WITHOUT_NUMBA
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code], input=json.dumps(jobs).encode(), **options
    )
    return [*map(Verdict.model_validate_json, output.splitlines())]


@pytest.mark.parametrize("setting_up", [WITHOUT_NUMBA, WITH_NUMBA], ids=["plain", "compiled"])
def test_in_process(setting_up):
    verdicts = in_a_new_process([job for jobs, _ in groups() for job in jobs], setting_up, 16)
    assert [*map(cases.comparable, verdicts)] == [each for _, right in groups() for each in right]
    assert {verdict.solutions for verdict in verdicts} == {None, "none", "one", "many"}


@pytest.mark.parametrize("has_numba", [False, True], ids=["plain", "compiled"])
def test_through_the_queue(deploy, has_numba):
    live = deploy()
    client, sent = live.client, []
    for jobs, right in groups():
        shared = {name: jobs[0][name] for name in jobs[0].keys() & {"rules", "check"}}
        columns = {f"{field}s": [job.get(field) for job in jobs] for field in ("board", "puzzle")}
        sent.append((client.submit_many(jobs), client.submit(shared | columns), right))
    worker = live.worker() if has_numba else live.worker(program=PLAIN_SUDOKUQ)
    for job_ids, batch, right in sent:
        assert [cases.comparable(status.result) for status in client.wait_many(job_ids)] == right
        assert [*map(cases.comparable, client.collect(batch))] == right
    assert ("will be slower" in worker.output) != has_numba


def test_a_verdict_near_its_budget_is_the_same_first_or_last_here_or_queued_compiled_or_not(
    service,
):
    boards = [{"board": board} for board in (*HARD, "." * 81, "." * 144)]
    boards.append({"board": "." * 81, "rules": tangled_rules(9, 40, 4)})
    budgets = [1, 20, 50, 100, 300, 1_000, 3_000, 30_000]
    grid, rng = cases.rows_of([*map(int, SOLVED)], 9), random.Random(1)
    constraints = [each for kind in TYPES for each in true_constraints(kind, grid, rng)]
    boards.append({"board": SOLVED[:36].ljust(81, "."), "rules": {"constraints": constraints}})
    jobs = [job | {"check": "solutions", "budget": budget} for job in boards for budget in budgets]
    here = [*map(validate, jobs)]
    assert {verdict.solutions for verdict in here} == {"unknown", "one", "many"}
    assert in_a_new_process(jobs, WITHOUT_NUMBA) == here
    assert in_a_new_process(jobs[::-1], WITH_NUMBA) == here[::-1]
    client = service.client
    assert [status.result for status in client.wait_many(client.submit_many(jobs))] == here


def test_it_compiles_where_no_cache_can_be_written(tmp_path):
    """A file stands where each folder would be, which stops even root."""
    package = tmp_path / "sudokuq"
    shutil.copytree(ROOT / "worker/sudokuq", package, ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in (*(each / "__pycache__" for each in package.glob("**/")), tmp_path / "home"):
        blocked.touch()
    env = {"PYTHONPATH": str(tmp_path), "HOME": str(tmp_path / "home"), "PATH": os.defpath}
    setting_up = f"import sudokuq; assert sudokuq.__path__ == ['{package}']; {WITH_NUMBA}"
    job = {"board": PUZZLE, "check": "solutions"}
    assert in_a_new_process([job], setting_up, env=env) == [validate(job)]
    assert not list(tmp_path.rglob("*.nbi"))


def test_collect_and_parts_give_what_validate_many_gives(service):
    boards, client = [*mixed_boards(9_000), "bad", PUZZLE, SMALL], service.client
    puzzles = [None] * 9_001 + [PUZZLE, None]
    here = validate_many(boards, puzzles, check="solutions")
    job_id = client.submit({"boards": np.array(boards), "puzzles": puzzles, "check": "solutions"})
    collected = client.collect(job_id)
    assert collected.to_arrow() == here.to_arrow()
    assert collected.counts == here.counts == client.get(job_id).counts
    assert (here.counts.valid, here.counts.solved) == (8_102, 8_101)
    assert list(asyncio.run(AsyncClient(service.url).collect(job_id))) == list(here)

    parts = list(client.parts(job_id))
    assert [row for _, table in parts for row in table.rows()] == list(here)
    first, last = parts[-1]
    assert [row.index for row in last.rows(last.problems(), first)] == [9_000]
    assert (first, last.counts()) == (9_000, {"valid": 2, "malformed": 1, "one": 2})
    with pytest.raises(MalformedJob, match="no batch"):
        client.collect(client.submit(SMALL))


def test_the_command_takes_no_blanks_and_a_batchs_puzzles(tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps({"boards": [PUZZLE, SOLVED], "puzzles": [PUZZLE, HARD[0]]})
    )
    assert "1 valid, 1 invalid; 0 solved" in run_command("check", tmp_path / "a.json").stdout
    strict = run_command("check", "--no-blanks", tmp_path / "a.json", "-o", tmp_path / "a.csv")
    assert "Still blank: 51 cells." in strict.stdout
    assert "blank: r1c3 r1c4 " in (tmp_path / "a.csv").read_text()
    assert "Still blank: r1c1." in run_command("check", "--no-blanks", "." + SMALL[1:]).stdout
