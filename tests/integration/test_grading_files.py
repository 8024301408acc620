"""`extract` on every way in, and `--extract` and `--by` on files."""

import csv
import io
import json
import shlex

import httpx
import pytest

from sudokuq import Client, validate, validate_many
from tests.support import corpus, files
from tests.support.boards import HARD, PUZZLE, SMALL, SOLVED
from tests.support.command import objects, sudokuq, word
from tests.support.replies import FORMS, rows_of
from tests.support.their_app import make_app

WRONG = SOLVED[:2] + "64" + SOLVED[4:]
PROMPT = f'Solve this "Sudoku", please:\n{FORMS["ascii"](rows_of(PUZZLE, 9))}'
REPLIES = [
    f"Sure, r1c3 and r1c4 come first.\n```\n{FORMS['commas'](rows_of(SOLVED, 9))}\n```",
    f"<think>{SOLVED}</think>\n<answer>\n{WRONG}\n</answer>",
    "I cannot solve this.",
]
WORDS = ["solved", "invalid", "malformed"]
CHATS = [
    [{"role": "user", "content": PROMPT}, {"role": "assistant", "content": reply}]
    for reply in REPLIES
]


def samples():
    """Replies, their puzzles and their verdicts: our own, and any public ones."""
    found = [(REPLIES, [PROMPT] * 3, WORDS), (CHATS, CHATS, WORDS)]
    if corpus.FOLDER:
        folder = corpus.FOLDER / "faults"
        rows = [*map(json.loads, (folder / "replies.jsonl").read_text().splitlines())]
        found.append([[row[key] for row in rows] for key in ("response", "puzzle", "expect")])
        runs = json.loads((folder / "replies_in_prose.json").read_text())["runs"]
        columns = [[run[key] for run in runs] for key in ("reply", "question")]
        found.append([*columns, ["solved", "invalid", "invalid"]])
    return found


def words(rows):
    return [word(row if isinstance(row, dict) else row.model_dump()) for row in rows]


@pytest.mark.parametrize(("replies", "puzzles", "expected"), samples())
def test_every_way_in_gives_the_same(service, gateway, tmp_path, replies, puzzles, expected):
    batch = {"boards": replies, "puzzles": puzzles, "extract": True, "include": ["score"]}
    in_process = validate_many(replies, puzzles, extract=True, include=["score"])
    assert words(in_process) == expected
    for url in service.url, gateway.url, "memory://grading":
        with Client(url) as client:
            assert [*client.collect(client.submit(batch))] == [*in_process]
    with make_app(service.url) as app:
        for reply, puzzle, wanted in zip(replies, puzzles, expected, strict=True):
            job = {"board": reply, "puzzle": puzzle, "extract": True}
            response = httpx.post(f"{gateway.url}/v1/jobs?wait=30", json=job)
            sent = app.send_task("sudokuq.validate", [job], queue="sudokuq")
            if wanted == "malformed":
                assert response.status_code == 422
                with pytest.raises(Exception, match="no whole 9×9 grid"):
                    sent.get(30)
            else:
                assert (
                    words([response.json()["result"], sent.get(30), validate(job)]) == [wanted] * 3
                )

    path = tmp_path / "runs.json"
    path.write_text(
        json.dumps([{"prompt": p, "reply": r} for r, p in zip(replies, puzzles, strict=True)])
    )
    for command in "check", "submit --wait", "submit --wait --batch":
        done = sudokuq(*command.split(), path, "--extract", "--json", url=service.url)
        assert words(objects(done)) == expected
    upload = httpx.post(f"{gateway.url}/v1/files?name=runs.json&extract", content=path.read_bytes())
    assert words(service.client.collect(upload.json()["jobs"][0]["id"])) == expected


def test_two_texts_at_the_limit_go_through_the_queue(service):
    at_the_limit = {"board": SOLVED.rjust(2**20, "\n"), "puzzle": PUZZLE.rjust(2**20)}
    items = [at_the_limit, {"board": SOLVED.rjust(2**20 + 1), "ref": "long"}, SOLVED]
    rows = service.client.collect(service.client.submit({"boards": items, "extract": True}))
    assert words(rows) == ["solved", "malformed", "solved"]
    assert (rows[1].ref, rows[1].error.message) == ("long", "board is over 1 MiB of text")


def as_csv(columns, title="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([[*columns], *zip(*columns.values(), strict=True)])
    return (title + text.getvalue()).encode()


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_jsonl(columns):
    return "\n".join(map(json.dumps, records(columns))).encode()


WRITERS = {
    "runs.csv": as_csv,
    "titled.csv": lambda columns: as_csv(columns, "Results of run 7\n\n", delimiter=";"),
    "runs.tsv": lambda columns: as_csv(columns, delimiter="\t"),
    "runs.jsonl": as_jsonl,
    "runs.json": lambda columns: json.dumps({"seed": 1, "runs": records(columns)}).encode(),
    "columns.json": lambda columns: json.dumps(columns).encode(),
    "runs.parquet": files.parquet,
    "runs.xlsx": lambda columns: files.xlsx(
        [[*columns], *([*map(str, row)] for row in zip(*columns.values(), strict=True))]
    ),
}
TABLES = {
    "prompts": {"Prompt": [PROMPT] * 3, "Completion": REPLIES, "answer": [SOLVED] * 3},
    "bare puzzles": {"start": [PUZZLE] * 3, "prediction": REPLIES, "reasoning": REPLIES[::-1]},
    "chats": {"id": ["a", "b", "c"], "messages": CHATS},
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("table", TABLES)
def test_the_columns_are_found_by_name(tmp_path, name, table):
    (tmp_path / name).write_bytes(WRITERS[name](TABLES[table]))
    rows = objects(sudokuq("check", tmp_path / name, "--extract", "--include=score", "--json"))
    assert words(rows) == WORDS
    assert rows[1]["score"] == {"blanks": 51, "right": 49, "wrong": 2}


@pytest.mark.parametrize("name", ["runs.csv", "runs.jsonl", "runs.json", "runs.parquet"])
@pytest.mark.parametrize("table", TABLES)
def test_without_the_flag_the_error_suggests_flags_that_work(tmp_path, name, table):
    (tmp_path / name).write_bytes(WRITERS[name](TABLES[table]))
    done = sudokuq("check", tmp_path / name)
    assert (done.exit_code, done.stdout) == (2, "")
    flags = shlex.split(done.stderr[done.stderr.index("--extract") :].partition(" to judge")[0])
    assert words(objects(sudokuq("check", tmp_path / name, *flags, "--json"))) == WORDS


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"response": REPLIES, "prediction": REPLIES}, "as with --column response"),
        ({"prompt": ["Solve the picture."] * 3, "reply": REPLIES}, "--puzzle-column none"),
        (
            {
                "prompt": [PROMPT] * 3,
                "question": [f"Please solve {HARD[0]} for me"] * 3,
                "reply": REPLIES,
            },
            "givens",
        ),
    ],
)
def test_unclear_columns_are_an_error(tmp_path, columns, advice):
    (tmp_path / "runs.jsonl").write_bytes(as_jsonl(columns))
    done = sudokuq("check", tmp_path / "runs.jsonl", "--extract")
    assert (done.exit_code, done.stdout) == (2, "")
    assert advice in done.stderr


def test_a_text_file_is_one_reply_unless_it_is_a_list_of_boards():
    for text, expected in [
        *zip(REPLIES, WORDS, strict=True),
        (f"{SOLVED}\n{WRONG}", "solved invalid"),
    ]:
        rows = objects(sudokuq("check", "-", "--extract", "--json", stdin=text))
        assert words(rows) == expected.split()


def test_a_broken_row_of_a_csv_file_loses_no_other(tmp_path):
    text = f'id,reply\n1,"It is" {SOLVED}\n2,{SOLVED},x\n3,"So:\n{SOLVED}"\n'
    (tmp_path / "runs.csv").write_text(text)
    rows = objects(sudokuq("check", tmp_path / "runs.csv", "--extract", "--json"))
    assert [(row["line"], word(row)) for row in rows] == [
        (2, "malformed"),
        (3, "malformed"),
        (4, "solved"),
    ]


@pytest.fixture
def runs(tmp_path):
    columns = {
        "Model": ["a", "a", "a", "<b>", "<b>"],
        "puzzle": [PUZZLE, PUZZLE, HARD[0], PUZZLE, "1234" + "." * 12],
        "response": [*REPLIES, REPLIES[0], f"It is {SMALL}."],
    }
    (tmp_path / "runs.jsonl").write_bytes(as_jsonl(columns))
    return tmp_path / "runs.jsonl"


@pytest.mark.parametrize("command", ["check", "submit --wait", "submit --wait --batch"])
def test_by_a_column(service, runs, command):
    arguments = [*command.split(), runs, "--extract", "--by", "model"]
    other, first = objects(sudokuq(*arguments, "--json", url=service.url))
    assert first == {
        "by": "model",
        "value": "a",
        "boards": 3,
        "solved": 1,
        "solved_rate": 1 / 3,
        "solved_interval": pytest.approx([0.0615, 0.7923], abs=1e-4),  # As SciPy's "wilson" has.
        "mean_score": pytest.approx((1 + 49 / 51 + 0) / 3),
        "unreadable": 1,
    }
    assert (other["value"], other["solved_interval"][1]) == ("<b>", 1)
    page = runs.with_suffix(".html")
    assert sudokuq(*arguments, "--output", page, url=service.url).stdout.splitlines()[-4:] == [
        "model  boards      solved     95% interval  mean score  unreadable",
        "<b>         2  2 (100.0%)  34.2% to 100.0%       1.000           0",
        "a           3   1 (33.3%)    6.1% to 79.2%       0.654           1",
        "all         5   3 (60.0%)   23.1% to 88.2%       0.792           1",
    ]
    assert '<th scope="row">&lt;b&gt;</th><td>2</td><td>2 (100.0%)</td>' in page.read_text()


def test_an_unreadable_reply_counts_under_the_difficulty_and_size_of_its_puzzle(runs):
    def groups(name):
        grades = objects(sudokuq("check", runs, "--extract", "--by", name, "--json"))
        return [(grade["value"], grade["boards"], grade["unreadable"]) for grade in grades]

    assert groups("difficulty") == [("easy", 3, 0), ("extreme", 1, 1), (None, 1, 0)]
    assert groups("size") == [("4×4", 1, 0), ("9×9", 4, 1)]


def test_by_prefers_the_files_own_column_and_keeps_it_out_of_the_output(tmp_path):
    (tmp_path / "in.csv").write_text(f"board,size,tag\n{SOLVED},10,x\n{WRONG},9,y\n")
    flags = ["--by=size", "--keep=tag", "--json", "--output", tmp_path / "out.csv"]
    grades = objects(sudokuq("check", tmp_path / "in.csv", *flags))
    assert [(each["value"], each["mean_score"]) for each in grades] == [("9", None), ("10", None)]
    assert (tmp_path / "out.csv").read_text().splitlines()[1].endswith("in.csv,x")
    assert (
        "--by 'level' is not a column" in sudokuq("check", tmp_path / "in.csv", "--by=level").stderr
    )


def test_empty_lines_a_fence_and_the_form_of_an_accent_change_no_group(tmp_path):
    rows = [f"caf\u00e9,{SOLVED}", "   ", f"cafe\u0301,It is {SOLVED}"]
    (tmp_path / "runs.csv").write_text("\n".join(["```", "model,response", *rows, "```"]), "utf-8")
    done = sudokuq("check", tmp_path / "runs.csv", "--extract", "--by", "model", "--json")
    assert [(group["value"], group["solved"]) for group in objects(done)] == [("caf\u00e9", 2)]
