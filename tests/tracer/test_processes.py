import os
import sys

import pytest

from recordings import ANALYZERS_PYTHON, runs_in

SHOP = "def inner(): pass\ndef work(*_): inner()"

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@posix
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_pool_workers_are_recorded_in_the_run_that_started_them(project, method):
    project.write("shop.py", SHOP)
    project.write("app.py", f"""
        import multiprocessing, shop
        from callshape.tracer import recording
        if __name__ == "__main__":
            with recording("recording", ["shop"], hook="{project.hook}") as recording:
                for count in 1, 2:
                    recording.mark(f"test {{count}}")
                    shop.inner()
                    with multiprocessing.get_context("{method}").Pool(1) as pool:
                        pool.map(shop.work, range(count))
    """)  # fmt: skip
    done = project.python("app.py")
    assert (done.returncode, done.stderr) == (0, "")
    assert {name: project.show(calls) for name, calls in project.runs.items()} == {
        "test 1": ["inner", "work(inner)"],
        "test 2": ["inner", "work(inner)", "work(inner)"],
    }
    assert all(run.complete and run.threaded for run in runs_in(project.folder))


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_repeats_no_event_and_goes_on_inside_the_open_call(project):
    assert project.record("""
        import os
        def step(): pass
        def main():
            step()
            if child := os.fork():
                os.waitpid(child, 0)
            else:
                step()
                os._exit(0)
    """) == ["main(step os.fork os.waitpid)", "step", "os._exit"]


def test_a_subprocess_is_recorded_and_cannot_tell(plain):
    plain.write("shop.py", SHOP)
    plain.write("site/sitecustomize.py", "print('theirs')")
    program = "import shop, sys, sitecustomize; shop.work(); print(sys.path, sitecustomize)"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(plain.root / "site"))
        before, untraced = dict(os.environ), plain.python("-c", program)
        with plain.recording():
            traced = plain.python("-c", program)
        assert dict(os.environ) == before
    assert (traced.stdout, traced.stderr) == (untraced.stdout, "")
    assert plain.trees == ["work(inner)"]


@pytest.mark.skipif(sys.executable != ANALYZERS_PYTHON, reason="needs callshape installed")
def test_a_subprocess_that_ignores_the_python_path_is_recorded(plain):
    plain.write("shop.py", SHOP)
    with plain.recording():
        plain.python("-E", "-c", "import shop; shop.work()")
    assert plain.trees == ["work(inner)"]


def test_a_process_that_starts_after_the_recording_has_stopped_adds_nothing(plain):
    plain.write("shop.py", SHOP)
    with plain.recording():
        environment = dict(os.environ)
    assert plain.python("-c", "import shop; shop.work()", env=environment).stderr == ""
    assert plain.trees == []


@posix
@pytest.mark.parametrize(
    ("ending", "status"), [("os._exit(3)", 3), ("os.kill(os.getpid(), 9)", 128 + 9)]
)
def test_a_hard_exit_loses_no_event(project, ending, status):
    project.write("shop.py", f"""
        import os
        def step(): pass
        def main():
            for _ in range(20_000): step()
            {ending}
    """)  # fmt: skip
    assert project.command("-c", "import shop; shop.main()").returncode == status
    main, *steps, last = project.calls
    assert (main.outcome, len(steps), last.function.kind) == ("unfinished", 20_000, "resource")


@pytest.mark.parametrize(
    ("call", "step", "kept"),
    [("write", 1, 0), ("write", 2, 4096), ("truncate", 1, 5000), ("truncate", 2, 5000)],
)
@pytest.mark.parametrize("is_done", [False, True])
def test_a_worker_may_be_killed_while_its_log_grows_or_is_closed(plain, call, step, kept, is_done):
    plain.write("shop.py", SHOP)
    plain.write("worker.py", f"""
        import itertools, os, shop
        from callshape.tracer.storage.system import Real
        def fatal(file, argument, real=Real.{call}, steps=itertools.count(1)):
            if next(steps) < {step}:
                return real(file, argument)
            if {is_done}:
                real(file, argument[:4096] if "{call}" == "write" else argument)
            os._exit(9)
        Real.{call} = fatal
        for _ in range(5000): shop.work()
    """)  # fmt: skip
    with plain.recording():
        assert plain.python("worker.py").returncode == 9
    assert plain.trees == ["work(inner)"] * kept


@posix
def test_a_fork_that_calls_nothing_leaves_a_readable_log(plain):
    plain.write("shop.py", """
        import multiprocessing
        def main():
            (child := multiprocessing.get_context("fork").Process(target=int)).start()
            child.join()
    """)  # fmt: skip
    assert plain.command("-c", "import shop; shop.main()", options=()).returncode == 0
    assert plain.trees == ["main(Process.start Process.join)"]


def test_a_call_with_no_caller_at_all_is_recorded(project):
    project.write("shop.py", SHOP)
    done = project.command("-c", "import atexit, shop; atexit.register(shop.work)")
    assert (done.returncode, done.stderr, project.trees) == (0, "", ["work(inner)"])
    assert project.complete


@posix
def test_a_full_disk_is_reported_and_leaves_the_program_alone(project):
    project.write("shop.py", SHOP)
    project.write("app.py", """
        import resource, shop
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        print(sum(shop.work() is None for _ in range(20_000)))
    """)  # fmt: skip
    done = project.command("app.py")
    assert (done.returncode, done.stdout) == (0, "20000\n")
    assert "incomplete" in done.stderr
    assert not project.complete
    assert project.trees[:4000] == ["work(inner)"] * 4000


@posix
def test_a_program_that_closes_every_descriptor_keeps_its_own_files(plain):
    plain.write("shop.py", SHOP)
    plain.write("app.py", """
        import os, shop
        shop.work()
        os.closerange(3, 100)
        files = [open(f"file{number}", "w") for number in range(6)]
        for _ in range(10_000): shop.work()
        for file in files:
            file.write("mine"); file.close()
    """)  # fmt: skip
    assert plain.command("app.py").stderr == ""
    assert [file.read_text() for file in plain.root.glob("file*")] == ["mine"] * 6
    assert len(plain.trees) == 10_001


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_under_pytest_each_test_is_a_run_and_tests_are_not_traced(plain, workers):
    plain.write("shop/__init__.py", SHOP)
    plain.write("shop/conftest.py", "def pytest_runtest_setup(): pass")
    plain.write("shop/tests/__init__.py", "")
    plain.write("shop/tests/test_it.py", """
        import os, shop, subprocess, sys
        def test_one():
            assert "PYTEST_PLUGINS" not in os.environ
            shop.work()
        def test_two():
            subprocess.run([sys.executable, "-c", "import shop; shop.inner()"], check=True)
    """)  # fmt: skip
    done = plain.command("-m", "pytest", "-W", "error", *workers)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {name: plain.show(calls) for name, calls in plain.runs.items() if name} == {
        "shop/tests/test_it.py::test_one": ["work(inner)"],
        "shop/tests/test_it.py::test_two": ["inner"],
    }
    assert plain.complete
