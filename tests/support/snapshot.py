"""Redis's contents as JSON. Run it to add a sample of the current format to tests/data/stored."""

import json
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

from sudokuq import Client
from sudokuq.models.answers import INCLUDES
from tests.support import faulty
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED
from tests.support.deployment import Deployment
from tests.support.processes import ROOT, eventually
from tests.support.their_app import make_app

FOLDER = ROOT / "tests" / "data" / "stored"
FORMAT = 3

EVERY_RULE = {
    "regions": "aabb aabb ccdd ccdd",
    "diagonal": True,
    "anti_knight": True,
    "anti_king": True,
    "groups": [[[0, 0], [3, 2]]],
    "cages": [{"sum": 3, "cells": [[0, 0], [0, 1]]}],
}
ITEMS = [
    SOLVED,
    {"board": CLASHING, "ref": "é"},
    "malformed",
    {"board": "2" * 16, "puzzle": SMALL, "rules": EVERY_RULE},
    "." * 16,
]
JOBS = {
    "plain": {"board": SOLVED},
    "every-rule": {"board": "2" * 16, "puzzle": SMALL, "rules": EVERY_RULE, "ref": "é"},
    "counted": {"board": PUZZLE, "check": "solutions", "budget": 50_000},
    "batch": {"boards": ITEMS},
    "counted-batch": {"boards": ITEMS, "check": "solutions"},
}
_THERMO = {"constraints": [{"type": "thermo", "cells": [[0, 0], [0, 1]]}], "no_blanks": True}
_SINCE_FORMAT_2 = {
    "constraints": {"board": PUZZLE, "rules": _THERMO},
    "answers": {"board": PUZZLE, "include": INCLUDES},
    "answers-batch": {"boards": ITEMS, "include": ["board", "mistakes", "culprits"]},
}
_SINCE_FORMAT_3 = {
    "packed": {"board": "7" * 144, "rules": {"anti_king": True, "anti_knight": True}},
    "marks": {"board": "12.. ..1. 2..3 .3..", "marks": [[[1, 2]] * 4] * 4, "include": INCLUDES},
}


def dump(raw):
    def text(value):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"base64": b64encode(value).decode()}

    readers = {
        b"string": lambda key: text(raw.get(key)),
        b"list": lambda key: [text(value) for value in raw.lrange(key, 0, -1)],
        b"set": lambda key: sorted(text(value) for value in raw.smembers(key)),
        b"hash": lambda key: {name.decode(): text(v) for name, v in raw.hgetall(key).items()},
        b"zset": lambda key: [[text(v), s] for v, s in raw.zrange(key, 0, -1, withscores=True)],
    }
    keys = sorted(set(raw.keys("sudokuq*")) - {b"sudokuq:workers"})
    return {key.decode(): [raw.type(key).decode(), readers[raw.type(key)](key)] for key in keys}


def restore(raw, keys):
    def data(value):
        return b64decode(value["base64"]) if isinstance(value, dict) else value

    writers = {
        "string": lambda key, value: raw.set(key, data(value)),
        "list": lambda key, values: raw.rpush(key, *map(data, values)),
        "set": lambda key, values: raw.sadd(key, *map(data, values)),
        "hash": lambda key, fields: raw.hset(key, mapping={n: data(v) for n, v in fields.items()}),
        "zset": lambda key, pairs: raw.zadd(key, {data(value): score for value, score in pairs}),
    }
    for key, (kind, value) in keys.items():
        writers[kind](key, value)


def read_job(client, job_id):
    return {
        "status": client.get(job_id).model_dump(mode="json"),
        "rows": [row.model_dump(mode="json") for row in client.results(job_id)],
    }


def _record(folder):
    """Ended jobs of each kind, the same jobs queued, and a Celery caller's job left running."""
    with Deployment(folder, max_attempts=1) as live, make_app(live.url) as theirs:
        client, jobs = live.client, JOBS | _SINCE_FORMAT_2 | _SINCE_FORMAT_3
        client.cancel(client.submit({"boards": ITEMS}, id="ended-cancelled"))
        worker = live.worker(program=faulty.PROGRAM, test_gate=folder)
        ended = [client.submit(job, id=f"ended-{name}") for name, job in jobs.items()]
        ended += [client.submit(faulty.RAISES, id="ended-failed"), "ended-cancelled"]
        client.wait_many(ended)
        theirs.send_task("sudokuq.validate", [faulty.GATED], queue="sudokuq", task_id="caller")
        eventually(faulty.Gate(folder).arrivals)
        worker.kill()
        with Client(live.url, tenant="other") as other:
            for name, job in jobs.items():
                client.submit(job, id=f"open-{name}")
                other.submit(job, id=f"open-{name}")
        return {
            "jobs": jobs,
            "tenants": ["default", "other"],
            "keys": dump(live.redis.raw),
            "ended": {job_id: read_job(client, job_id) for job_id in ended},
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sample = _record(Path(scratch))
    with (FOLDER / f"format-{FORMAT}.json").open("x") as file:
        file.write(json.dumps(sample, sort_keys=True).replace('], "sudokuq', '],\n"sudokuq') + "\n")
