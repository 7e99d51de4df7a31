import cProfile
import gc
import io
import os
import pdb
import pstats
import random
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from itertools import pairwise
from unittest import mock

import coverage
import pytest

from callshape.tracer import TracerError, instrument, recording
from callshape.tracer.program import objects
from callshape.tracer.recorder import Recorder
from recordings import runs_in

SHOP = "def inner():\n    pass\ndef work():\n    inner()\n"

monitoring = pytest.mark.skipif(sys.version_info < (3, 12), reason="needs sys.monitoring")


def completeness(project):
    return {run.id: run.complete for run in runs_in(project.folder)}


def test_coverage_measures_the_same_lines(project):
    shop = project.load(SHOP)
    measure = coverage.Coverage(data_file=None, include=[shop.__file__], config_file=False)
    with project.recording():
        measure.start()
        shop.work()
        measure.stop()
    assert sorted(measure.get_data().lines(shop.__file__)) == [2, 4]
    assert (project.trees, project.complete) == (["work(inner)"], True)


def test_pytest_cov_reports_the_same(plain):
    plain.write("shop.py", SHOP + "def unused():\n    pass\n")
    plain.write("test_it.py", "import shop\ndef test(): shop.work()")
    done = plain.command("-m", "pytest", "--cov=shop")
    assert "83%" in done.stdout
    assert (plain.trees, plain.complete) == (["work(inner)"], True)


def test_the_debugger_can_step_through_traced_code(project):
    shop, output = project.load(SHOP), io.StringIO()
    debugger = pdb.Pdb(stdin=io.StringIO("step\nstep\ncontinue\n"), stdout=output, nosigint=True)
    with project.recording():
        debugger.runcall(shop.work)
    assert "shop.py(2)inner()" in output.getvalue()
    assert (project.trees, project.complete) == (["work(inner)"], True)


def test_cprofile_works_and_at_worst_spoils_one_run(project):
    shop = project.load(SHOP)
    with project.recording() as recording:
        recording.mark("profiled")
        with cProfile.Profile() as profile:
            shop.work()
        recording.mark("next")
        shop.work()
    assert "inner" in pstats.Stats(profile).get_stats_profile().func_profiles
    assert completeness(project) == {"profiled": sys.version_info >= (3, 12), "next": True}
    assert project.show(project.runs["next"]) == ["work(inner)"]


def test_a_hook_that_is_borrowed_and_put_back_still_counts_as_lost(make_project):
    project = make_project("profile")
    shop = project.load(SHOP)
    with project.recording() as recording:
        ours = sys.getprofile()
        sys.setprofile(None)
        shop.work()
        sys.setprofile(ours)
    assert not project.complete
    assert "hook was lost" in recording.problems[0]


def test_a_hook_lost_in_another_thread_counts(make_project):
    project = make_project("profile")
    shop = project.load("def dive(): dive()")

    def dive():
        with suppress(RecursionError):
            (endless := lambda: endless())()
        with suppress(RecursionError):
            shop.dive()

    with project.recording():
        (thread := threading.Thread(target=dive)).start()
        thread.join()
    assert not project.complete


def test_the_hook_for_new_threads_is_missed_and_put_back(make_project):
    project = make_project("profile")
    shop = project.load(SHOP)
    with project.recording() as recording:
        recording.mark("taken")
        threading.setprofile(None)
        recording.mark("next")
        (thread := threading.Thread(target=shop.work)).start()
        thread.join()
    assert completeness(project) == {"taken": False, "next": True}
    assert project.trees == ["work(inner)"]


def test_a_profiler_that_came_first_is_left_in_place(make_project):
    project, seen = make_project("profile"), []
    shop = project.load(SHOP)
    sys.setprofile(lambda frame, event, argument: seen.append(frame.f_code.co_name))
    try:
        with project.recording():
            shop.work()
    finally:
        sys.setprofile(None)
    assert "inner" in seen
    assert not project.complete


@monitoring
def test_monitoring_that_is_switched_off_spoils_one_run(plain):
    shop = plain.load(SHOP)
    with plain.recording() as recording:
        recording.mark("off")
        shop.work()
        tool = next(tool for tool in range(6) if sys.monitoring.get_tool(tool) == "callshape")
        sys.monitoring.set_events(tool, 0)
        sys.monitoring.free_tool_id(tool)
        recording.mark("on")
        shop.work()
    assert completeness(plain) == {"off": False, "on": True}
    assert plain.show(plain.runs["on"]) == ["work(inner)"]


@monitoring
def test_another_tool_may_switch_all_events_on_again(plain):
    shop = plain.load(SHOP + "def total():\n    return list(inner() for _ in 'a')")
    with plain.recording():
        shop.total()
        sys.monitoring.restart_events()
        shop.total()
    assert (plain.trees, plain.complete) == (["total(inner)"] * 2, True)


@monitoring
def test_outside_code_is_not_looked_at_again(plain, monkeypatch):
    from callshape.tracer.hooks.monitoring import MonitoringHook

    other, starts, meet = plain.load("def idle(): pass", "other"), [], MonitoringHook.meet
    monkeypatch.setattr(MonitoringHook, "meet", lambda *a: starts.append(a[1]) or meet(*a))
    with plain.recording():
        for _ in range(100):
            other.idle()
    assert starts.count(other.idle.__code__) == (1 if sys.version_info >= (3, 12, 3) else 100)


def test_endless_recursion_raises_as_ever_and_spoils_only_its_run(project):
    shop = project.load(SHOP + "def dive(depth):\n    depth[0] += 1\n    dive(depth)")
    untraced, traced = [0], [0]
    with pytest.raises(RecursionError):
        shop.dive(untraced)
    with project.recording() as recording:
        recording.mark("deep")
        with pytest.raises(RecursionError):
            shop.dive(traced)
        recording.mark("next")
        shop.work()
    assert untraced[0] - traced[0] <= 3
    assert completeness(project) == {"deep": False, "next": True}
    assert project.show(project.runs["next"]) == ["work(inner)"]


def test_greenlets_that_interleave_calls_spoil_the_run(project):
    greenlet = pytest.importorskip("greenlet")
    shop = project.load("def work(switch): switch()")
    main = greenlet.getcurrent()
    other = greenlet.greenlet(lambda: shop.work(main.switch))
    with project.recording():
        shop.work(other.switch)
        other.switch()
    assert not project.complete


def test_a_fault_in_the_tracer_is_reported_and_not_raised(project, monkeypatch, capsys):
    shop = project.load("class A:\n  def f(self): return g()\ndef g(): return 7")
    monkeypatch.setattr(objects, "binding", divmod)
    with project.recording():
        assert shop.A().f() == 7
    assert (project.trees, project.complete) == (["g"], False)
    assert "the tracer failed with TypeError" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs timers")
def test_an_exception_from_a_signal_handler_always_reaches_the_program(project):
    shop = project.load(SHOP + "def spin():\n  for _ in range(3_000_000): work()")

    def ring(number, frame):
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, ring)
    try:
        with project.recording() as recording:
            for attempt in range(10):
                recording.mark(str(attempt))
                with pytest.raises(TimeoutError):
                    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
                    shop.spin()
    finally:
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.skipif(os.name != "posix", reason="needs timers")
@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("how", ["hook", "times", "wrappers"])
def test_calls_keep_their_callers_after_a_signal_handler_has_raised(plain, how, error):
    shop = plain.load("""
        def inner(): pass
        def middle(): inner()
        def spin():
            for _ in range(1_000_000): middle()
        def main(arm, error):
            caught = 0
            for _ in range(60):
                try:
                    arm()
                    spin()
                except error:
                    caught += 1
            return caught
    """)

    def ring(number, frame):
        raise error

    if how == "wrappers":
        instrument(shop)
    arm = partial(signal.setitimer, signal.ITIMER_REAL, 0.0003)
    before = signal.signal(signal.SIGALRM, ring)
    try:
        with plain.recording([] if how == "wrappers" else ["shop"], times=how == "times"):
            assert shop.main(arm, error) == 60
    finally:
        signal.signal(signal.SIGALRM, before)
    pairs = {(call.caller.function.name, call.function.name) for call in plain.calls[1:]}
    names = ["shop:main", "shop:spin", "shop:middle", "shop:inner"]
    assert pairs <= set(pairwise(names))
    assert plain.complete or sys.version_info < (3, 12)  # Python drops a profile hook that raises


@monitoring
def test_a_run_is_incomplete_if_an_interrupt_hides_that_a_generator_was_resumed(plain):
    shop = plain.load("def steps():\n  yield\n  yield\ndef main(generator): next(generator)")
    with plain.recording():
        shop.main(generator := shop.steps())
        interrupt = mock.patch.object(Recorder, "resume", side_effect=KeyboardInterrupt)
        with interrupt, pytest.raises(KeyboardInterrupt):
            shop.main(generator)
    assert not plain.complete


def test_mocks_and_a_change_of_folder_do_not_reach_the_tracer(project):
    shop, state = project.load(SHOP), random.getstate()
    names = "builtins.open os.open os.write os.close os.getpid os.stat mmap.mmap"
    names += " os.getcwd os.path.join os.path.normpath os.path.split os.path.basename"
    with project.recording(times=True) as recording, ExitStack() as patches:
        os.chdir("/")
        mocks = [patches.enter_context(mock.patch(name)) for name in names.split()]
        mocks += [patches.enter_context(mock.patch.object(time, n)) for n in ("time", "time_ns")]
        recording.mark("mocked")
        for _ in range(3000):
            shop.work()
    assert not any(mocked.called for mocked in mocks)
    assert project.trees == ["work(inner)"] * 3000
    assert random.getstate() == state


@pytest.mark.skipif(sys.version_info < (3, 13), reason="extensions send events from 3.13")
def test_events_from_compiled_code_such_as_cythons_are_passed_over(plain):
    capi = pytest.importorskip("_testcapi")
    shop = plain.load(SHOP + "def call(compiled, *details):\n    compiled(*details)\n    inner()")
    with plain.recording():
        capi.monitoring_enter_scope(label := capi.CodeLike(1), 0)
        shop.call(capi.fire_event_py_start, label, 0)
        capi.monitoring_exit_scope()
    assert (plain.trees, plain.complete) == (["call(inner)"], True)


def test_the_frames_that_a_compiled_module_makes_up_are_no_calls(project):
    project.write("shop/__init__.py", SHOP)
    project.write("shop/fast.py", "import shop\ndef go(): shop.work()")
    fast = __import__("shop.fast").fast
    fast.__file__ += ".so"
    with project.recording():
        fast.go()
    assert project.trees == ["work(inner)"]


def test_stopping_leaves_the_interpreter_as_it_was(project):
    def state():
        tools = sys.version_info >= (3, 12) and list(map(sys.monitoring.get_tool, range(6)))
        return sys.getprofile(), threading.getprofile(), list(gc.callbacks), dict(os.environ), tools

    shop, before = project.load(SHOP), state()
    with project.recording():
        shop.work()
    shop.work()
    assert state() == before
    assert project.trees == ["work(inner)"]


def test_a_recording_inside_another_pauses_it(project):
    shop = project.load(SHOP)
    with project.recording():
        shop.work()
        with recording("within", ["shop"], hook=project.hook):
            shop.inner()
        shop.work()
    assert (project.trees, project.complete) == (["work(inner)"] * 2, False)
    project.folder = project.root / "within"
    assert (project.trees, project.complete) == (["inner"], True)


def test_an_older_recording_is_replaced_or_added_to_only_when_asked(plain):
    shop = plain.load(SHOP)
    for existing in "refuse", "replace", "append":
        with plain.recording(existing=existing) as made:
            made.mark("run")
            shop.inner()
    with pytest.raises(TracerError, match="holds a recording"):
        recording(plain.folder, ["shop"]).start()
    assert list(plain.runs) == ["run", "run #2"]


def test_a_package_that_never_ran_is_named(plain, capsys):
    shop = plain.load(SHOP)
    with plain.recording(["shop", "shoop"]) as made:
        shop.work()
    assert made.unmatched == ["shoop"]
    assert "shoop" in capsys.readouterr().err


def test_recording_whole_packages_imports_nothing_heavy(plain):
    program = "import sys, callshape.tracer as t\nwith t.recording('r', ['a']): print(*sys.modules)"
    loaded = plain.python("-c", program).stdout.split()
    assert "callshape.tracer.recorder" in loaded
    assert not {"wrapt", "opentelemetry", "msgspec", "click", "inspect", "logging"} & set(loaded)
