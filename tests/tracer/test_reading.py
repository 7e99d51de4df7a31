import random
import shutil
import tracemalloc
from collections import deque
from pathlib import Path

import pytest

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.readers import recording
from callshape.tracer.storage.folder import MANIFEST

SAMPLE = Path(__file__).parent / "version-1"
SHOP = """
    class Item:
        def numbers(self):
            yield self.size()
            yield 2
        def size(self): return 1
    def main(times):
        for _ in range(times):
            next(Item().numbers())
"""


@pytest.fixture
def sample(plain):
    shutil.copytree(SAMPLE, plain.folder)
    return plain


def the(project, suffix):
    (file,) = project.folder.glob(f"*{suffix}")
    return file


def test_a_recording_of_version_1_is_read(sample):
    assert {name: sample.show(calls) for name, calls in sample.runs.items()} == {
        "first": ["Cart.add=True(list.append callback(Cart.size))"],
        "second": ["Cart.each(Cart.size)", "Cart.take=raised(list.remove=raised)"],
    }
    assert sample.calls[0].values == {"item": "tea", "return": True}
    assert len({call.receiver for call in sample.calls} - {None}) == 1


def test_a_newer_version_is_refused_by_name(sample):
    (sample.folder / MANIFEST).write_text('{"version": 2, "new": []}')
    with pytest.raises(CallshapeError, match="version 2"):
        next(recording.read(sample.folder))


@pytest.mark.parametrize("suffix", [".events", ".index", ".json"])
def test_a_file_that_is_cut_emptied_replaced_or_missing_is_an_error(sample, suffix):
    content = (file := the(sample, suffix)).read_bytes()
    cuts = [content[:end] for end in range(0, len(content) - 1, 4)]
    for damaged in [*cuts, b"a,b\n1,2\n", b"\xff" * len(content), bytes(len(content)), None]:
        file.unlink() if damaged is None else file.write_bytes(damaged)
        with pytest.raises(CallshapeError, match="recording"):
            sample.calls  # noqa: B018


@pytest.mark.parametrize("suffix", [".events", ".index"])
def test_random_damage_gives_a_well_formed_result_or_an_error(sample, suffix):
    content, chance, errors = (file := the(sample, suffix)).read_bytes(), random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(content)
        damaged[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        file.write_bytes(damaged)
        try:
            sample.calls  # noqa: B018
        except CallshapeError:
            errors += 1
    assert errors > 100


def test_windows_line_ends_in_the_index_change_nothing(sample):
    before = sample.trees
    for file in the(sample, ".index"), the(sample, ".json"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert sample.trees == before


def test_parts_hold_the_same_runs_as_the_whole(plain, monkeypatch):
    shop = plain.load(SHOP)
    with plain.recording() as made:
        for test in range(9):
            made.mark(f"test {test}")
            shop.main(test)
    monkeypatch.setattr(recording, "PART_BYTES", 300)
    whole, found = {name: plain.show(calls) for name, calls in plain.runs.items()}, []
    parts = recording.parts(plain.folder)
    assert len(parts) > 2
    for plain.folder in parts:
        assert recording.is_recording(plain.folder)
        found += [(name, plain.show(calls)) for name, calls in plain.runs.items()]
    assert found == list(whole.items())


def test_memory_does_not_grow_with_the_number_of_calls(plain):
    def peak(work):
        tracemalloc.start()
        try:
            work()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    shop, peaks = plain.load(SHOP), []
    for times in 8_000, 24_000:
        with plain.recording():
            shop.main(1)
            writing = peak(lambda: shop.main(times))  # noqa: B023
        peaks.append(writing + peak(lambda: deque(next(recording.read(plain.folder)).calls, 0)))
    assert peaks[1] - peaks[0] < 500_000


def test_a_method_call_takes_twelve_bytes(plain):
    item = plain.load(SHOP).Item()
    with plain.recording():
        for _ in range(10_000):
            item.size()
    assert the(plain, ".events").stat().st_size < 12.1 * 10_000


def test_calls_may_be_nested_deeper_than_the_stack_of_c(plain):
    plain.write("shop.py", "def dive(depth): return depth and dive(depth - 1)")
    program = "import shop, sys; sys.setrecursionlimit(10**6); shop.dive(200_000); shop.dive(0)"
    assert plain.command("-c", program).returncode == 0
    mine = "from callshape.analyzer import *; print(mine(read('recording'))[0].traces)"
    done = plain.python("-c", mine)
    assert (done.returncode, done.stdout) == (0, "200002\n")
