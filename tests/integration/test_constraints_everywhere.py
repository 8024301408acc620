"""Constraints give the same verdicts through the client, HTTP, Celery and the command."""

import csv
import json
import random

import httpx
import pytest
from click.testing import CliRunner
from lzstring import LZString

from sudokuq import Verdict, validate
from sudokuq.cli import main
from tests.support.boards import as_text, solved_grid
from tests.support.cases import rows_of
from tests.support.constraints import TYPES, true_constraints
from tests.support.their_app import make_app

RNG = random.Random(1)
GRID = solved_grid(9, RNG)
RULES = {"constraints": [c for t in TYPES for c in true_constraints(t, rows_of(GRID, 9), RNG)]}
BOARDS = [
    as_text([0] * 27 + GRID[27:]),
    "1" * 81,
    *(as_text(solved_grid(9, RNG)) for _ in range(12)),
]
JOBS = [{"board": board, "rules": RULES, "check": "solutions"} for board in BOARDS]


@pytest.fixture(scope="module")
def verdicts():
    found = [*map(validate, JOBS)]
    assert {conflict.rule for verdict in found for conflict in verdict.conflicts} > set(TYPES)
    assert found[0].solution == rows_of(GRID, 9)
    return found


def run(*args, url=None):
    env = {"SUDOKUQ_REDIS_URL": url}
    return CliRunner().invoke(main, [*map(str, args)], env=env, catch_exceptions=False)


def test_as_jobs_and_as_a_batch(service, verdicts):
    client = service.client
    assert [status.result for status in client.wait_many(client.submit_many(JOBS))] == verdicts
    for batch in (
        {"boards": BOARDS, "rules": RULES},
        {"boards": [{"board": b, "rules": RULES} for b in BOARDS]},
    ):
        rows = client.collect(client.submit(batch, check="solutions"))
        assert [Verdict(**row.model_dump()) for row in rows] == verdicts


def test_over_http_where_they_are_a_discriminated_union(gateway, verdicts):
    reply = httpx.post(f"{gateway.url}/v1/jobs?wait=30", json=JOBS[1]).json()
    assert Verdict(**reply["result"]) == verdicts[1]
    schemas = httpx.get(f"{gateway.url}/openapi.json").json()["components"]["schemas"]
    union = schemas["Constraint"]["discriminator"]
    assert set(union["mapping"]) == set(TYPES)
    assert {target.rpartition("/")[2] for target in union["mapping"].values()} <= set(schemas)


def test_from_a_celery_caller(service, verdicts):
    with make_app(service.url) as app:
        sent = app.send_task("sudokuq.validate", [JOBS[1]], queue="sudokuq")
        sent.get(30)
    assert service.client.get(sent.id).result == verdicts[1]


def test_from_files_with_a_sentence_and_a_column_for_each_conflict(tmp_path, verdicts):
    rules, output = tmp_path / "rules.json", tmp_path / "out.csv"
    rules.write_text(json.dumps(RULES))
    for board, verdict in zip(BOARDS, verdicts, strict=True):
        lines = run("check", board, "--rules", rules, "--output", output).stdout.splitlines()
        broken = [conflict for conflict in verdict.conflicts if conflict.rule in TYPES]
        assert sum(line.startswith("The ") for line in lines) == len(broken)
        (row,) = csv.DictReader(output.read_text("utf-8-sig").splitlines())
        assert row["conflicts"].count(": ") == len(verdict.conflicts)


def test_a_conflict_is_put_in_words_without_its_job_too(service):
    thermo = {"type": "thermo", "cells": [[0, 0], [1, 1]]}
    job = {"board": "3....2..........", "rules": {"constraints": [thermo]}}
    assert (
        "The thermometer from r1c1 does not rise at r2c2." in run("check", json.dumps(job)).stdout
    )
    job_id = service.client.wait(service.client.submit(job)).id
    shown = run("result", job_id, url=service.url).stdout
    assert "The thermometer (constraint 1) does not rise at r2c2." in shown


@pytest.mark.parametrize("command", ["check", "submit --wait", "submit --wait --batch"])
def test_f_puzzles_as_json_and_as_links_among_boards(service, tmp_path, command):
    grid = [[{"value": 3}, {"value": 1}, {}, {}], *[[{}] * 4] * 3]
    puzzle = json.dumps(
        {"grid": grid, "title": "T", "thermometer": [{"lines": [["R1C1", "R1C2"]]}]}
    )
    link = f"https://f-puzzles.com/?load={LZString.compressToBase64(puzzle)}"
    (tmp_path / "one.json").write_text(puzzle)
    lines = [
        link,
        f"{BOARDS[0]} https://sudokupad.app/source",
        f"Monday: {link}",
        "sudokupad.app/abc",
    ]
    (tmp_path / "links.txt").write_text("\n".join(lines))
    files = [tmp_path / "one.json", link, tmp_path / "links.txt"]
    result = run(*command.split(), "--json", *files, url=service.url)
    *rows, short = map(json.loads, result.stdout.splitlines())
    assert [(row["ref"], row["valid"]) for row in rows] == [
        *[("T", False)] * 3,
        (None, True),
        ("T", False),
    ]
    assert "needs the network" in short["error"]["message"]
