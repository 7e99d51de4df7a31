import gc
import sys

import pytest


def test_calls_come_with_their_caller_outcome_kind_and_lines(project):
    trees = project.record("""
        class Cart:
            @property
            def empty(self):
                return True
            def add(self):
                return not self.empty
        def main():
            Cart().add()
            return 3
    """)
    assert trees == ["main(Cart.add=False(Cart.empty=True))"]
    main, add, empty = project.calls
    assert (main.outcome, add.function.name) == ("returned", "shop:Cart.add")
    assert (main.function.component, add.function.component) == ("shop", "shop:Cart")
    assert (add.function.kind, empty.function.kind) == ("function", "property")
    assert (add.site, add.function.site) == (("shop.py", 8), ("shop.py", 5))


def test_a_raise_is_not_taken_for_returning_none(project):
    project.record("""
        def quiet(): pass
        def loud():
            try:
                raise KeyError
            finally:
                quiet()
        def main():
            try:
                loud()
            except KeyError:
                pass
    """)
    assert [call.outcome for call in project.calls] == ["None", "raised", "None"]
    assert project.calls[1].error == ("KeyError" if project.hook == "monitoring" else "")


def test_a_generator_is_one_call_however_often_and_wherever_it_is_resumed(project):
    assert project.record("""
        def step(): pass
        def other(): pass
        def numbers():
            for number in range(3):
                step()
                yield number
        def begin():
            next(generator := numbers())
            return generator
        def main():
            for _ in begin():
                other()
    """) == ["main(begin(numbers(step step step)) other other)"]


@pytest.mark.parametrize("ending", ["generator.close()", "del generator", "kept.append(generator)"])
def test_a_generator_that_is_given_up_did_not_raise(project, ending):
    trees = project.record(f"""
        kept = []
        def numbers():
            yield 1
        def main():
            next(generator := numbers())
            {ending}
            numbers().close()
    """)
    assert trees[0].replace(" list.append", "") == "main(numbers=unfinished)"


def test_what_a_generator_does_as_it_is_closed_belongs_to_it(project):
    assert project.record("""
        import contextlib
        def tidy(): pass
        @contextlib.contextmanager
        def opened():
            try:
                yield
            finally:
                tidy()
        def main():
            with opened(): pass
            with contextlib.suppress(KeyError), opened():
                raise KeyError
    """) == ["main(opened(tidy) opened=unfinished(tidy))"]


def test_a_generator_that_survives_a_throw_goes_on(project):
    assert project.record("""
        def step(): pass
        def stubborn():
            while True:
                try:
                    if (yield):
                        raise ValueError
                except KeyError:
                    step()
        def main():
            next(generator := stubborn())
            generator.throw(KeyError)
            generator.throw(KeyError)
            try:
                generator.send(True)
            except ValueError:
                pass
    """) == ["main(stubborn=raised(step step))"]


def test_the_caller_is_the_nearest_traced_frame_through_outside_code(project):
    assert project.record("""
        import json
        def encode(value): return 1
        def main():
            json.dumps([object()], default=encode)
            sorted([1], key=encode)
    """) == ["main(encode encode)"]
    assert [call.site.line for call in project.calls[1:]] == [4, 5]


def test_comprehensions_class_bodies_and_annotations_are_no_calls(project):
    generic = "def generic[T: int](x: T): pass" if sys.version_info >= (3, 12) else "pass"
    assert project.record(f"""
        def step(): return 1
        def main():
            seen = []
            [
                seen.append(step()) for _ in [1]
            ]
            sum(step() for _ in {{step() for _ in [1]}})
            class Local:
                size: int = step()
            Local.__annotations__
            {generic}
    """) == ["main(step list.append step step step)"]
    assert project.calls[1].site.line == project.calls[2].site.line == 5


def test_an_import_is_not_part_of_whichever_call_comes_first(project):
    project.write("late.py", "import shop\nshop.register()")
    assert project.record("""
        def register(): pass
        def main():
            import late
    """) == ["main", "register"]


def test_finalizers_are_not_part_of_the_call_that_they_interrupt(project):
    shop = project.load("""
        import gc, weakref
        class Loop:
            def __del__(self): pass
        def gone(reference): pass
        def main(outside):
            Loop()
            loop = Loop()
            loop.me = loop
            references = weakref.ref(loop, gone), weakref.ref(loop, outside)
            del loop
            gc.collect()
    """)
    gc.collect()
    with project.recording():
        shop.main(lambda reference: None)
    assert sorted(project.trees) == ["Loop.__del__", "Loop.__del__", "gone", "main"]


def test_equal_code_in_two_files_is_told_apart(project):
    ours, theirs = (project.load("def same(): pass", name) for name in ("shop", "shopping"))
    also = project.load("def same(): pass", "till")
    assert ours.same.__code__ == theirs.same.__code__
    with project.recording(["shop", "till"]):
        theirs.same(), ours.same(), also.same(), theirs.same()
    assert [call.function.name for call in project.calls] == ["shop:same", "till:same"]


def test_excluded_files_are_outside_but_hide_nothing_below_them(project):
    project.write("shop/__init__.py", "def inner(): pass\ndef outer(then): then()")
    project.write("shop/tests/__init__.py", "")
    project.write("shop/tests/check.py", "import shop\ndef go(): shop.outer(lambda: shop.inner())")
    project.write("shop/test_x.py", "from shop.tests import check\ndef test(): check.go()")
    with project.recording(exclude=["test_*.py"]) as recording:
        recording.exclude("shop/tests")
        __import__("shop.test_x").test_x.test()
    assert project.trees == ["outer(callback(inner))"]


def test_resources_and_mutators_have_the_same_names_everywhere(project):
    (tree,) = project.record("""
        import collections, heapq, io, os, pathlib, queue, shutil, socket, tempfile, threading
        def main():
            with open("a", "w") as file:
                file.write("x"); file.flush(); os.fsync(file.fileno())
            io.StringIO().write("x"); io.open("a").close()
            shutil.copy("a", "b"); os.makedirs("c/d"); pathlib.Path("b").unlink()
            lock = threading.RLock()
            lock.acquire(); lock.release()
            with lock, (condition := threading.Condition()):
                condition.notify()
            queue.Queue().put(1); queue.SimpleQueue().put(1); socket.socket().close()
            {}.setdefault(1); set().add(1); collections.deque().append(1); heapq.heappush([], 1)
            collections.OrderedDict(a=1).move_to_end("a"); collections.defaultdict().clear()
            len("a".replace("a", "b")); {}.get(1); list.append([], 1)
    """)
    assert tree[5:-1].split() == """
        open file.write file.flush file.fileno os.fsync file.close file.write open file.close
        shutil.copy os.makedirs Path.unlink Lock.acquire Lock.release Condition.notify Lock.release
        Lock.release Queue.put Queue.put socket.socket socket.close dict.setdefault set.add
        deque.append heapq.heappush OrderedDict.move_to_end dict.clear list.append
    """.split()  # fmt: skip
    assert {call.function.kind for call in project.calls[1:]} == {"resource", "mutator"}


def test_the_variants_of_a_resource_or_container_are_recorded_like_it(project):
    (tree,) = project.record("""
        import collections, gzip, multiprocessing, sqlite3, tempfile, weakref
        class Bag(collections.abc.MutableSet):
            __contains__, __iter__, __len__, add, discard = bool, ().__iter__, int, id, id
        def main():
            with (database := sqlite3.connect(":memory:")), tempfile.SpooledTemporaryFile() as file:
                (packed := gzip.GzipFile(fileobj=file, mode="w")).fileno(); packed.close()
            database.close()
            queue = multiprocessing.SimpleQueue()
            queue.put(1); queue.get(); queue.close()
            collections.UserDict(a=1).popitem(); collections.ChainMap().clear()
            collections.UserList().sort(); weakref.WeakKeyDictionary().update(); Bag().clear()
    """)
    assert tree[5:-1].split() == """
        sqlite3.connect file.fileno file.close file.close sqlite3.commit sqlite3.close Queue.put
        Queue.get Queue.close MutableMapping.popitem MutableMapping.clear MutableSequence.sort
        dict.update MutableSet.clear
    """.split()  # fmt: skip


def test_a_temporary_file_is_a_file(project):
    assert project.record("""
        import tempfile
        def main():
            with tempfile.NamedTemporaryFile() as file:
                file.write(b"x"); file.flush()
    """) == ["main(tempfile.NamedTemporaryFile file.write file.flush file.close)"]


def test_a_resource_that_raises_says_so(project):
    assert project.record("""
        import os, shutil
        def main():
            for act in os.remove, shutil.rmtree, [].remove:
                try:
                    act("missing")
                except (OSError, ValueError):
                    pass
    """) == ["main(os.remove=raised shutil.rmtree=raised list.remove=raised)"]


def test_a_call_site_stays_watched_after_an_uninteresting_callee(project):
    shop = project.load("""
        def main(acts):
            for act in acts:
                act("x")
                (len if act is str else act)("x")
    """)
    with project.recording():
        shop.main([len, str, [].append, len, lambda text: None])
    assert project.trees == ["main(list.append list.append callback callback)"]


def test_callbacks_are_seen_in_every_form_of_call_and_hold_what_they_call(project):
    from functools import partial
    from unittest.mock import Mock

    shop = project.load("""
        def inner(): pass
        def call(callback, *arguments):
            try:
                callback(*arguments)
                callback(1)
            except KeyError:
                pass
            inner()
        def hand_on(callback):
            list(map(callback, [1])), sorted([1], key=callback)
    """)

    class Listener:
        def __call__(self, value):
            shop.inner()

    def fail(value):
        raise KeyError

    for callback in Listener(), Listener().__call__, partial(Listener()), lambda _: shop.inner():
        with project.recording():
            shop.call(callback, 1)
        assert project.trees == ["call(callback(inner) callback(inner) inner)"]
    with project.recording():
        shop.call(Mock(), 1), shop.call(fail, 1), shop.hand_on(Listener())
    assert project.trees == [
        "call(callback callback inner)",
        "call(callback=raised inner)",
        "hand_on(inner inner)",
    ]


def test_what_is_called_by_a_global_name_was_not_handed_in(project):
    project.write("helpers.py", "def helper(): pass")
    assert project.record("""
        from helpers import helper
        from os import makedirs
        def main():
            helper(), makedirs("a"), list(map(makedirs, "b")), [helper][0]()
    """) == ["main(os.makedirs callback)"]


def test_each_mark_begins_a_run_and_a_second_mark_of_it_adds_to_it(project):
    shop = project.load("""
        def a(): pass
        def b(): pass
        def fixture():
            a()
            yield
            b()
    """)
    with project.recording() as recording:
        recording.mark("one")
        next(fixture := shop.fixture())
        recording.mark("idle")
        recording.mark("two")
        next(fixture, None)
        recording.mark("one")
        shop.b()
    shown = {name: project.show(calls) for name, calls in project.runs.items()}
    assert shown == {"one": ["fixture=unfinished(a)", "b"], "idle": [], "two": ["b"]}
