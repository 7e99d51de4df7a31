import asyncio
import gc
import sys
import threading
from collections import Counter

import pytest

from callshape.tracer.storage.log import Log
from recordings import runs_in


@pytest.fixture
def busy_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def run_threads(*targets):
    threads = [threading.Thread(target=target) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_an_object_keeps_its_identity_if_a_thread_calls_it_amid_a_mark(plain, monkeypatch):
    shop = plain.load("class Cart:\n  def add(self): pass\nclass Basket(Cart): pass")
    basket = shop.Basket()
    with plain.recording() as recording:
        basket.add()
        mark = Log.mark
        monkeypatch.setattr(Log, "mark", lambda log, run: (mark(log, run), basket.add()))
        recording.mark("next")
    first, second = plain.calls
    assert first.receiver is second.receiver


def test_threads_that_meet_an_object_at_once_agree_on_its_identity(project, busy_switching):
    shop = project.load("class Cart:\n  def add(self): pass")
    carts = [shop.Cart() for _ in range(2000)]
    with project.recording():
        run_threads(*[lambda: [cart.add() for cart in carts]] * 4)
    assert Counter(Counter(call.receiver for call in project.calls).values()) == {4: 2000}


def test_each_thread_has_its_own_tree_and_no_event_is_lost(project, busy_switching):
    shop = project.load("""
        class Till:
            def inner(self): [].append(1)
            def outer(self): self.inner()
    """)
    till = shop.Till()
    with project.recording():
        run_threads(*[lambda: [till.outer() for _ in range(2000)]] * 4)
    assert project.trees == ["Till.outer(Till.inner(list.append))"] * 8000
    assert len({call.receiver for call in project.calls}) == 2  # the till, and None


def test_a_thread_that_was_already_running_is_recorded(project):
    shop = project.load("def inner(): pass\ndef work(): inner()")
    go = threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and shop.work())
    thread.start()
    with project.recording():
        go.set()
        thread.join()
    assert project.trees == ["work(inner)"]


def test_calls_on_one_object_from_several_threads_come_in_their_true_order(project):
    shop = project.load("class Door:\n  def open(self): pass\n  def shut(self): pass")
    door, opened, shut = shop.Door(), threading.Semaphore(0), threading.Semaphore(1)

    def take_turns(mine, act, theirs):
        return lambda: [(mine.acquire(), act(), theirs.release()) for _ in range(50)]

    with project.recording():
        run_threads(take_turns(shut, door.open, opened), take_turns(opened, door.shut, shut))
    assert project.trees == ["Door.open", "Door.shut"] * 50


def test_reading_a_receiver_does_not_undo_what_other_threads_write(project, busy_switching):
    shop = project.load("""
        def make():
            count = 0
            class Reader:
                def read(self): return count
            def write():
                nonlocal count
                for _ in range(20_000):
                    count += 1
            return Reader(), write
    """)
    reader, write = shop.make()
    with project.recording():
        run_threads(lambda: [reader.read() for _ in range(2000)], write)
    assert reader.read() == 20_000


@pytest.mark.parametrize("pauses", [(0, 3), (3, 0), (2, 2)])
def test_tasks_are_trees_of_their_own_whatever_the_schedule(project, pauses):
    trees = project.record(f"""
        import asyncio, types
        @types.coroutine
        def _pause(times):
            yield from [None] * times
        def a(): pass
        def b(): pass
        async def work(step, times):
            step()
            await _pause(times)
            step()
        async def both():
            await asyncio.gather(*map(work, (a, b), {pauses}))
            await asyncio.wait_for(work(a, 1), 60)
        def main():
            asyncio.run(both())
    """)
    assert trees == [
        "main(asyncio.run)",
        "both(asyncio.gather asyncio.wait_for)",
        "work(a _pause a)",
        "work(b _pause b)",
        "work(a _pause a)",
    ]


def test_a_cancelled_task_raises_through_each_coroutine(project):
    trees = project.record("""
        import asyncio
        def tidy(): pass
        async def inner():
            await asyncio.Future()
        async def outer():
            try:
                await inner()
            finally:
                tidy()
        async def cancel():
            task = asyncio.create_task(outer())
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
        def main():
            asyncio.run(cancel())
    """)
    assert trees[1:] == [
        "cancel(asyncio.create_task asyncio.sleep Future.cancel asyncio.wait)",
        "outer=raised(inner=raised tidy)",
    ]


def test_an_asynchronous_generator_is_one_call(project):
    trees = project.record("""
        import asyncio
        def step(): pass
        async def numbers():
            try:
                for number in range(2):
                    step()
                    yield number
            finally:
                await asyncio.sleep(0)
        async def use():
            assert [number async for number in numbers()] == [0, 1]
            await anext(generator := numbers())
            await generator.aclose()
        def main():
            asyncio.run(use())
    """)
    assert trees[1:] == [
        "use(numbers(step step asyncio.sleep) numbers=unfinished(step asyncio.sleep))"
    ]


def test_an_awaited_callback_holds_its_calls_across_a_pause(project):
    shop = project.load("def inner(): pass\nasync def notify(f):\n  await f()\n  inner()")

    async def listener():
        await asyncio.sleep(0)
        shop.inner()

    for callback in listener, lambda: listener():
        with project.recording():
            asyncio.run(shop.notify(callback))
        assert project.trees == ["notify(callback(inner) inner)"]


def test_a_run_says_whether_threads_or_coroutines_took_part(plain):
    shop = plain.load("def work(): pass\nasync def later(): pass")
    with plain.recording() as recording:
        for act in shop.work, lambda: run_threads(shop.work), lambda: asyncio.run(shop.later()):
            recording.mark(str(id(act)))
            act()
    assert [run.threaded for run in runs_in(plain.folder)] == [False, True, True]


def test_the_collector_may_be_the_first_to_run_in_a_thread(project):
    shop = project.load("def work(): pass")
    with project.recording():
        for act in gc.isenabled, gc.collect:
            (thread := threading.Thread(target=act)).start()
            thread.join()
        shop.work()
    assert (project.trees, project.complete) == (["work"], True)
