"""A place remembers what it last called. That must never show in a recording or a program."""

import gc
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

CLEANING = """
import gc, os
def helper(): pass
def clean(collected):
    if collected:
        helper()
        os.path.exists("x")
"""


class Node:
    pass


def test_a_finalizer_keeps_its_calls_although_it_was_called_by_hand_before(project):
    shop, node = project.load(CLEANING), Node()
    node.cycle = node
    by_hand = weakref.finalize(node, shop.clean, False)
    weakref.finalize(node, shop.clean, True)
    with project.recording():
        by_hand()
        del node
        gc.collect()
    assert project.trees == ["clean", "clean(helper os.path.exists)"]


def test_del_keeps_its_calls_where_the_collector_follows_a_plain_release(project):
    source = """
class Node:
    def __del__(self):
        if vars(self):
            helper()
def main():
    cyclic, nodes = Node(), [Node()]
    cyclic.cycle = cyclic
    for step in nodes.clear, gc.collect:
        step()
        cyclic = None
"""
    gc.collect()
    trees = project.record(CLEANING + source)
    assert trees == ["main(list.clear)", "Node.__del__", "Node.__del__(helper)"]


def test_a_place_that_once_called_super_is_still_watched(project):
    shop = project.load("def apply(function, *values): function(values[0], values[1])")
    with project.recording():
        shop.apply(super, int, 1)
        shop.apply(lambda kind, value: None, int, 1)
    assert project.trees == ["apply", "apply(callback)"]


@pytest.mark.parametrize("name", ["shop", "made"])
def test_a_function_that_was_made_at_run_time_does_not_keep_its_globals_alive(project, name):
    shop = project.load("def apply(function): function()")
    namespace = {"__name__": name, "node": Node()}
    exec("def made(): pass", namespace)
    alive = weakref.ref(namespace["node"])
    with project.recording():
        shop.apply(namespace["made"])
        del namespace
        gc.collect()
        assert alive() is None


@pytest.mark.parametrize("loop", ["shop.spin(state)", "while not state: shop.step()"])
def test_a_thread_that_only_repeats_its_calls_loses_the_hook_at_the_end(make_project, loop):
    project, state = make_project("profile"), []
    shop = project.load(
        """
        import sys
        hooks = []
        def step(): hooks[:] = [sys.getprofile()]
        def spin(state):
            while not state: step()
        """
    )

    def await_steps():
        for _ in range(3):
            shop.hooks.clear()
            while not shop.hooks:
                time.sleep(0.001)

    with project.recording():
        (thread := threading.Thread(target=exec, args=(loop, locals()))).start()
        await_steps()
    await_steps()
    state.append("stop")
    thread.join()
    assert shop.hooks == [None]


@pytest.mark.parametrize("last", ["pass", "step(done)", "done.append(1)", "Cart().step(done)"])
@pytest.mark.parametrize("height", [0, 1, 2, 3, 4])
def test_calls_near_the_recursion_limit_are_recorded_or_the_run_is_incomplete(
    project, last, height
):
    shop = project.load(
        f"""
        def step(done): done += [1]
        class Cart:
            def step(self, done): done += [1]
        def dive(done, left):
            done += [1]
            try:
                below = dive(done, left - 1) if left else {height}
            except RecursionError:
                below = 0
            if below == {height}:
                try:
                    {last}
                except RecursionError:
                    pass
            return below + 1
        """
    )
    with project.recording():
        shop.dive(done := [], 3)
        shop.dive(done, sys.getrecursionlimit())
    assert not project.complete or len(project.calls) == len(done)


def test_a_thread_that_waits_between_two_recordings_is_in_both(project):
    shop = project.load("def step(): pass")
    with ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            with project.recording():
                pool.submit(shop.step).result()
                time.sleep(0.05)  # until the thread waits again
            assert (project.trees, project.complete) == (["step"], True)


def test_a_resource_is_seen_after_a_fake_class_of_the_same_name(project, monkeypatch):
    shop = project.load("from socket import socket\ndef dial(): return socket()")
    with project.recording():
        with monkeypatch.context() as patch:
            patch.setattr(shop, "socket", type("socket", (), {}))
            shop.dial()
        shop.dial().close()
    assert project.trees == ["dial", "dial(socket.socket)"]


def test_the_collector_is_told_from_a_call_that_it_repeats(project):
    shop = project.load("""
        import gc, weakref
        class Thing: pass
        def tidy(): pass
        def gone(reference): tidy()
        def main():
            things, loop = [Thing()], Thing()
            loop.me = loop
            references = weakref.ref(things[0], gone), weakref.ref(loop, gone)
            del loop
            for act in things.clear, gc.collect:
                act()
    """)
    gc.collect()
    with project.recording():
        shop.main()
    assert project.trees == ["main(list.clear gone(tidy))", "gone(tidy)"]


def test_a_function_that_was_called_can_be_freed(project):
    shop = project.load("def idle(): pass\ndef main(functions): functions[0]()")
    with project.recording():
        shop.main([shop.idle])
        watch = weakref.ref(shop.idle)
        del shop.idle
        gc.collect()  # without the GIL, only the collector frees a function
        assert watch() is None
