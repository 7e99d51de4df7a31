"""Spreading the work changes nothing in the result."""

import os
import random
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from brute_force import random_traces
from callshape.analyzer import check, load, mine, on_executor, read, save
from callshape.analyzer.core import workers
from callshape.analyzer.core.errors import CallshapeWarning
from callshape.analyzer.reports import formats, terminal

SIGKILL = 9  # which `signal` lacks on Windows


@pytest.fixture
def alone(analyze, monkeypatch):
    """The model of some files, mined in one process."""
    rng = random.Random(1)
    Path("in").mkdir()
    for number in range(6):
        lines = [" ".join(trace) + "\n" for trace in random_traces(rng, count=50)]
        Path("in", f"{number}.txt").write_text("".join(lines))
    monkeypatch.setattr(workers, "BATCH", 0)
    analyze("mine", "in", "-o", "alone.json")
    return Path("alone.json").read_bytes()


def test_the_local_cores_give_the_same_bytes(analyze, alone, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SPREADING", 0)
    assert analyze("mine", "in", "-o", "spread.json").status == 0
    assert Path("spread.json").read_bytes() == alone


def test_files_joined_afterwards_equal_one_stream_of_them(alone):
    save(mine(iter(read("in"))), "streamed.json")
    assert Path("streamed.json").read_bytes() == alone


@pytest.mark.parametrize("form", ["text", "json"])
def test_files_checked_apart_give_the_report_of_one_stream(analyze, alone, monkeypatch, form):
    analyze("mine", "in/0.txt", "-o", "m.json", "--learner", "ktail")
    report = check(load("m.json"), iter(read("in")))
    expected = terminal.render(report) if form == "text" else formats.render(report, form)
    monkeypatch.setattr(workers, "WORTH_SPREADING", 0)
    assert report.findings
    assert analyze("check", "m.json", "in", "--format", form).out == expected


def test_a_workers_errors_and_warnings_reach_the_user(analyze, alone, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SPREADING", 0)
    Path("in/words.txt").write_text("a\n" * 20)
    assert "words.txt: each line" in analyze("mine", "in", "-o", "m.json").err
    Path("in/words.txt").write_bytes(b"\xff\x00\x01")
    assert "words.txt" in analyze("mine", "in", "-o", "m.json").refusal


def test_the_api_takes_any_executor(alone):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, on_executor(pool):
        save(mine(read("in")), "spread.json")
    assert Path("spread.json").read_bytes() == alone


def test_a_cluster_gives_the_same_bytes_although_a_worker_is_killed(analyze, alone, tmp_path):
    distributed = pytest.importorskip("distributed")

    class DieOnce(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os.kill(os.getpid(), SIGKILL)

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.register_plugin(DieOnce())
        client.run(os.chdir, "/")
        address = cluster.scheduler_address
        assert analyze("mine", "in", "-o", "spread.json", "--scheduler", address).status == 0
        assert (tmp_path / "died").exists()
        (tmp_path / "died").unlink()
        analyze("mine", "in/0.txt", "-o", "m.json", "--learner", "ktail")
        checking = "check", "m.json", "in", "--format", "json"
        assert analyze(*checking, "--scheduler", address).out == analyze(*checking).out
    assert (tmp_path / "died").exists()
    assert Path("spread.json").read_bytes() == alone


def test_a_worker_with_several_threads_loses_no_warning():
    distributed = pytest.importorskip("distributed")

    def work(piece):
        time.sleep(0.02 * (piece + 1))
        warnings.warn(f"piece {piece}", CallshapeWarning, stacklevel=1)

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 4}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        workers.on_cluster(cluster.scheduler_address),
        pytest.warns(CallshapeWarning) as caught,
    ):
        list(workers.spread(work, range(4), [1] * 4))
    said = [str(each.message) for each in caught if each.category is CallshapeWarning]
    assert said == [f"piece {piece}" for piece in range(4)]


STUCK = """
import os, time
from multiprocessing.connection import Connection
from pathlib import Path
from callshape.analyzer import cli, sources
from callshape.analyzer.core import workers

def working(*_):
    Path(f"started.{os.getpid()}").touch()
    time.sleep(600)

def sending(*_):
    def half(self, data):
        os.write(self.fileno(), data[: len(data) // 2])
        time.sleep(0.2)
        working()

    Connection._send = half

if __name__ == "__main__":
    sources._work_on, workers.WORTH_SPREADING, os.process_cpu_count = WHILE, 0, lambda: 2
    workers.BATCH = 0
    cli.main(["mine", *["run.py"] * 20, "-o", "model.json"])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("moment", ["working", "sending"])
@pytest.mark.parametrize(
    ("target", "sent", "status"),
    [("parent", signal.SIGINT, 130), ("parent", SIGKILL, -9), ("worker", SIGKILL, 2)],
)
def test_a_signal_stops_the_workers_and_leaves_the_old_model(
    tmp_path, moment, target, sent, status
):
    (tmp_path / "run.py").write_text(STUCK.replace("WHILE", moment))
    (tmp_path / "model.json").write_text("old")
    process = subprocess.Popen(
        [sys.executable, "run.py"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (started := list(tmp_path.glob("started.*"))) and process.poll() is None:
        time.sleep(0.05)
    os.kill(process.pid if target == "parent" else int(started[0].suffix[1:]), sent)
    try:
        _, said = process.communicate(timeout=60)  # returns only once no worker holds the pipe
    finally:
        process.kill()
    assert process.returncode == status
    assert b"Traceback" not in said
    assert {path.stem for path in tmp_path.iterdir()} == {"model", "run", "started"}
    assert (tmp_path / "model.json").read_text() == "old"
