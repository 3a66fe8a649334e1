"""Batches on real processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from everyday import in_an_empty_folder, record, run, solver_file, table  # noqa: F401

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
# The first worker to meet the 3 s recording signs its name and hangs.
HANG = """signed = Path(__file__).with_name("pid")
    if recording.seconds == 3 and not signed.exists():
        signed.write_text(str(os.getpid()))
        time.sleep(120)"""


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hanging_worker():
    until(lambda: Path("pid").exists() and Path("pid").read_text())
    return int(Path("pid").read_text())


@pytest.fixture
def hanging():
    files = [record(f"{name}.wav", seconds) for name, seconds in (("a", 2), ("b", 3), ("c", 2))]
    return [*files, "--plugin", solver_file("half.py", HANG), "--solver", "half"]


def statuses():
    return [row["status"] for row in table("out/summary.csv")]


def test_results_do_not_depend_on_jobs():
    files = [record(f"{seed}.wav", seed=seed) for seed in range(3)]
    Path("signal.py").write_text("raise SystemExit")  # workers must not import from the current folder
    assert run(*files, "--rounds", 2, "--jobs", 2, "--out", "two") == 0
    assert run(files[2], "--rounds", 2, "--out", "one") == 0
    for file in Path("one/2").iterdir():
        assert file.read_bytes() == Path("two/2", file.name).read_bytes()


def test_a_crash_costs_one_recording():
    plugin = solver_file("half.py", "if recording.seconds == 3: os._exit(9)")
    assert run(record("a.wav", 3), record("b.wav"), "--plugin", plugin, "--solver", "half") == 1
    assert statuses() == ["failed", "ok"] and "worker died" in table("out/summary.csv")[0]["error"]


def test_a_missing_model_fails_once(capfd):
    assert run(record("a.wav"), record("b.wav"), "--llm", "./absent.gguf") == 1
    assert capfd.readouterr().err.count("lingo-agent: ") == 1 and not Path("out/summary.csv").exists()


@pytest.mark.parametrize("interrupt", [True, False])
def test_the_same_command_finishes_after_ctrl_c_or_a_kill(hanging, interrupt):
    del hanging[2]
    command = [sys.executable, "-m", "lingo_agent", "run", "--llm", "none", "--rounds", "0", *hanging]
    # A suite that was started in the background ignores SIGINT, and the command would inherit that.
    terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **terminal) as process:
        hanging_worker()
        if interrupt:
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        else:
            process.kill()
        assert "Traceback" not in process.communicate(timeout=60)[1]  # the worker holds stderr open while it lives
    assert not interrupt or (process.returncode, statuses()) == (130, ["ok", "failed"])
    first = Path("out/a/report.json").stat().st_mtime_ns
    assert run(*hanging) == 0
    assert statuses() == ["ok", "ok"] and Path("out/a/report.json").stat().st_mtime_ns == first


def test_a_malformed_scheduler_address_is_named(capsys):
    pytest.importorskip("distributed", reason="needs the dask extra")
    assert run(record("a.wav"), "--scheduler", "nonsense://") == 1
    assert "check the address" in capsys.readouterr().err


def test_dask_finishes_when_a_worker_is_killed(hanging):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        Path("elsewhere").mkdir()
        workers = {process.pid: process for process in (subprocess.Popen(command, cwd="elsewhere") for _ in range(2))}
        try:
            until(lambda: len(cluster.scheduler.workers) == 2)
            with ThreadPoolExecutor() as threads:
                killed = threads.submit(lambda: workers[hanging_worker()].kill())
                assert run(*hanging, "--scheduler", cluster.scheduler_address) == 0
                killed.result()
        finally:
            for process in workers.values():
                process.kill()
                process.wait()
    assert statuses() == ["ok"] * 3
