"""The ways to run the service: separate workers, `--embedded`, `dev`, and Compose's commands."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
import yaml
from redis import Redis

from sudokuq import Client
from sudokuq.cli.local import find_redis_server, free_port
from tests.support import corpus
from tests.support.boards import CLASHING, SMALL, mixed_boards
from tests.support.processes import (
    ROOT,
    SUDOKUQ,
    Process,
    environment,
    eventually,
    is_running,
    unused_port,
)
from tests.support.servers import DURABLE, RedisServer

# The command, on a machine where no Redis server can be found.
WITHOUT_REDIS = [
    sys.executable,
    "-c",
    "from sudokuq.cli import local, main; local.find_redis_server = lambda: None; main()",
]


def test_two_workers_share_a_file_and_another_process_reads_the_same_verdict(deploy, tmp_path):
    live = deploy()
    workers = [live.worker(), live.worker()]
    (tmp_path / "own.txt").write_text("\n".join(mixed_boards(1_000)))
    (file, *_) = [*corpus.board_files("17clue.txt"), tmp_path / "own.txt"]
    rows = list(map(json.loads, live.run("submit", "--wait", "--json", file).stdout.splitlines()))
    assert [row["line"] for row in rows] == list(range(1, 1_001))
    for worker in workers:
        eventually(lambda worker=worker: "job_ids=" in worker.output)
    again = json.loads(live.run("result", "--json", rows[500]["id"]).stdout)
    fields = ("valid", "complete", "conflicts")
    assert [again[field] for field in fields] == [rows[500][field] for field in fields]


@pytest.fixture(params=["a real server", "fakeredis"])
def program(request):
    if request.param == "fakeredis":
        return WITHOUT_REDIS
    request.getfixturevalue("real_redis")
    return SUDOKUQ


def test_embedded_judges_jobs_and_batches(program, tmp_path):
    (tmp_path / "many.txt").write_text("\n".join(mixed_boards(30_000)))
    job = json.dumps({"id": "mine", "board": SMALL, "check": "solutions", "ref": "é"})
    done = subprocess.run(
        [*program, "submit", "--embedded", job, "many.txt"],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    assert "(é): solved, exactly one solution" in done.stdout
    assert "30,001 boards: 27,001 valid, 3,000 invalid" in done.stdout
    assert done.stderr.count("\n") == done.stderr.count("nothing is kept") == (program != SUDOKUQ)
    assert [path.name for path in tmp_path.iterdir()] == ["many.txt"]


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_embedded_leaves_no_process_behind(program, stop_signal, tmp_path):
    (tmp_path / "slow.txt").write_text(("." * 625 + "\n") * 3_000)
    command = [*program, "submit", "--embedded", "--solutions", tmp_path / "slow.txt"]
    run = Process(command, tmp_path / "log", environment())
    try:
        run.wait_until(lambda: len(run.family()) > 3)
        family = run.family()
        run.popen.send_signal(stop_signal)
        eventually(lambda: not any(map(is_running, family)))
        assert stop_signal == signal.SIGKILL or "Traceback" not in run.output
    finally:
        run.kill()


@pytest.mark.parametrize(("flags", "scheme"), [([], "redis"), (["--cluster"], "redis+cluster")])
def test_dev_runs_everything_and_keeps_its_data_between_runs(real_redis, tmp_path, flags, scheme):
    port, redis_port = free_port(), unused_port(in_a_row=18)
    command = [*SUDOKUQ, "dev", "-c1", f"--port={port}", f"--redis-port={redis_port}", *flags]
    for run in range(2):
        dev = Process(command, tmp_path / f"log-{run}", environment(), cwd=tmp_path)
        try:
            dev.wait_until(lambda dev=dev: "Ready" in dev.output)
            job = {"board": CLASHING, "id": f"run-{run}"}
            assert (
                httpx.post(f"http://127.0.0.1:{port}/v1/jobs?wait=30", json=job).status_code == 200
            )
            url = f"{scheme}://127.0.0.1:{redis_port}"
            assert f"SUDOKUQ_REDIS_URL={url}" in dev.output
            with Client(url) as client:
                assert client.status().warnings == []
                assert client.get("run-0").result.valid is False
            family = dev.family()
            dev.popen.send_signal(signal.SIGINT)
            assert dev.popen.wait(60) == 0
            assert not any(map(is_running, family))
            assert "Traceback" not in dev.output
        finally:
            dev.kill()


def in_a_minute():
    return int(1000 * (time.time() + 59))


def test_dev_is_not_ready_on_the_word_of_a_dead_worker(real_redis, tmp_path):
    redis_port = unused_port()
    command = [*SUDOKUQ, "dev", "-c1", f"--port={unused_port()}", f"--redis-port={redis_port}"]
    dead = {"name": "dead", "queues": [], "processes": 1, "alive_until": in_a_minute()}
    earlier = RedisServer(tmp_path / ".sudokuq", **DURABLE)
    earlier.raw.hset("sudokuq:workers", "dead", json.dumps(dead))
    earlier.terminate()
    dev = Process(command, tmp_path / "log", environment(), cwd=tmp_path)
    try:
        dev.wait_until(lambda: "Ready" in dev.output)
        before = dev.output.partition("Ready")[0]
        assert len(Client(f"redis://127.0.0.1:{redis_port}").status().workers) == 2
        assert "startup complete" in before
    finally:
        dev.kill()


def test_a_worker_has_a_process_for_each_core_that_it_may_use(deploy):
    live = deploy()
    core = min(os.sched_getaffinity(0))
    live.spawn(["taskset", "--cpu-list", str(core), *SUDOKUQ, "worker"])
    assert eventually(lambda: live.client.status().workers)[0].processes == 1


def test_a_worker_that_crashes_says_so_by_its_exit_status(deploy):
    crash = "from sudokuq.queue.sweeper import Sweeper; Sweeper.start = lambda *_: 1 / 0"
    program = [sys.executable, "-c", f"{crash}; from sudokuq.cli import main; main()"]
    worker = deploy().worker(program=program, wait=False)
    assert (worker.popen.wait(60), "ZeroDivisionError" in worker.output) == (1, True)


def test_a_worker_with_no_queues_is_shown_like_any_other(deploy):
    live = deploy()
    as_lua_wrote_it = {"name": "idle", "queues": {}, "processes": 1, "alive_until": in_a_minute()}
    live.redis.raw.hset("sudokuq:workers", "idle", json.dumps(as_lua_wrote_it))
    assert [worker.queues for worker in live.client.status().workers] == [[]]
    assert "idle: concurrency 1, on no queue" in live.run("status").stdout


def test_a_terminal_gets_a_progress_bar_and_a_pipe_stays_clean(tmp_path):
    (tmp_path / "many.txt").write_text("\n".join(mixed_boards(9_000)))
    screen, terminal = pty.openpty()
    command = [*SUDOKUQ, "check", tmp_path / "many.txt"]
    env = environment() | {"TERM": "xterm"}
    piped = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=env).stdout
    shown = os.read(screen, 65_536).decode()
    os.close(screen)
    os.close(terminal)
    assert "━" in shown
    assert b"\x1b" not in piped
    assert piped.endswith(b"8,100 valid, 900 invalid; 8,100 solved\n")


COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_compose_publishes_on_loopback_only_and_runs_as_a_plain_user():
    ports = [port for service in COMPOSE.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}
    assert not {"ports", "container_name"} & set(COMPOSE["worker"])  # Either would stop --scale.
    assert re.findall(r"^USER (.*)", (ROOT / "worker/Dockerfile").read_text(), re.M) == ["sudokuq"]


def test_a_server_of_the_sentinel_compose_file_restarts_after_a_failover(real_redis, tmp_path):
    """It must do without the image's entry point, whose flags would be saved and then repeated."""
    text = (ROOT / "docker-compose.sentinel.yml").read_text().replace("!override", "")
    service, port = yaml.safe_load(text.replace("$$", "$"))["services"]["redis-2"], unused_port()
    flags = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", service["command"]).split()
    (tmp_path / "redis-server").symlink_to(find_redis_server())
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "CONFIG": "replicaof 127.0.0.1 1"}
    command = [*service["entrypoint"], *flags, "--bind", "127.0.0.1", "--port", str(port)]
    for role in ("slave", "master"):
        server, raw = (
            Process(command, tmp_path / "log", env, cwd=tmp_path),
            Redis("127.0.0.1", port),
        )
        try:
            server.wait_until(lambda: "Ready to accept" in server.output)  # noqa: B023
            assert raw.info("replication")["role"] == role
            raw.replicaof("NO", "ONE")  # These two commands are how a Sentinel promotes it.
            raw.config_rewrite()
        finally:
            server.kill()
            server.log.unlink()


def test_composes_commands_and_health_checks_work_as_plain_processes(real_redis, tmp_path):
    redis_port, port = str(free_port()), str(free_port())
    server = Path(find_redis_server())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def here(text):
        """Compose's defaults filled in, and its addresses moved to free ports on loopback."""
        text = re.sub(r"\$\{\w+:-(.*)\}", r"\1", text).replace("0.0.0.0", "127.0.0.1")
        return text.replace("redis:6379", f"127.0.0.1:{redis_port}").replace("8000", port)

    def env(name):
        given = COMPOSE[name].get("environment", {})
        return environment() | {"PATH": path} | {key: here(value) for key, value in given.items()}

    def healthy(name):
        command = [here(word) for word in COMPOSE[name]["healthcheck"]["test"][1:]]
        if name == "redis":
            command[:1] = [server.with_name(server.name.replace("server", "cli")), "-p", redis_port]
        return subprocess.run(command, env=env(name), capture_output=True).returncode == 0

    running = {}
    try:
        for name, service in COMPOSE.items():
            assert not healthy(name)
            command = [here(word) for word in service["command"]]
            if name == "redis":
                command = [server, *command[1:], "--bind", "127.0.0.1", "--port", redis_port]
            running[name] = Process(command, tmp_path / name, env(name), cwd=tmp_path)
            running[name].wait_until(lambda name=name: healthy(name))
        reply = httpx.post(f"http://127.0.0.1:{port}/v1/jobs?wait=30", json={"board": SMALL})
        assert reply.json()["result"]["solved"]
        assert Client(f"redis://127.0.0.1:{redis_port}").status().warnings == []
        assert running["worker"].terminate() == 0
        assert not healthy("worker")
    finally:
        for process in running.values():
            process.kill()
