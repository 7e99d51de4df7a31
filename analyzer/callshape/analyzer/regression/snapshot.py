"""What a suite did: the content of a baseline, and the same for one run of the tests."""

from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from callshape.analyzer.core import files
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.regression.outline import Code, outline
from callshape.analyzer.regression.paths import Sites

FORMAT = "callshape-run"
VERSION = 1
LAST_RUN = "last-run.json"
NO_TEST = "-"  # takes the paths of imports and collection, which are never judged

Takers = dict[str, set[str]]  # for each path through a function, the tests that take it
Status = Literal["passed", "failed", "skipped", "marked", "incomplete"]


class Test(Struct, frozen=True, array_like=True):
    """A test is known by a digest of its id, since parameters may hold data."""

    file: str
    source: str  # a digest of its code, with its fixtures and helpers
    platform: str
    steady: bool  # no threads, coroutines, clocks or random numbers were seen in it


class Snapshot(Struct):
    tests: dict[str, Test] = {}
    paths: dict[str, Takers] = {}  # by function
    code: dict[str, Code] = {}  # by unit

    def add_paths(self, paths: Mapping[str, Takers]) -> None:
        for function, takers in paths.items():
            ours = self.paths.setdefault(function, {})
            for path, tests in takers.items():
                ours.setdefault(path, set()).update(tests)


class Observation(Snapshot):
    """A run. Its `code` is read only once it is needed, and `tests` are those that it began."""

    status: dict[str, Status] = {}
    names: dict[str, str] = {}  # the id of each test that was collected, run or not
    whole_files: set[str] = set()  # the test files of which every test was collected
    sites: dict[str, dict[str, Sites]] = {}  # by function and path
    sources: dict[str, str] = {}  # the file of each module
    problems: list[str] = []  # why calls may be missing
    finished: bool = True
    shown: set[str] = set()  # the ids of the findings that it was reported with

    @property
    def passed(self) -> set[str]:
        return {test for test, status in self.status.items() if status == "passed"}

    def read_code(self, root: Path) -> None:
        self.code = self.code or outline(self.sources, root)


def observed(snapshot: Snapshot) -> Observation:
    """A baseline as the run that made it."""
    status: dict[str, Status] = dict.fromkeys(snapshot.tests, "passed")
    return Observation(snapshot.tests, snapshot.paths, snapshot.code, status)


def only(takers: Takers, tests: Set[str]) -> Takers:
    return {path: kept for path, all_tests in takers.items() if (kept := all_tests & tests)}


def of_passed(run: Observation) -> Snapshot:
    """A run as the baseline that it would make."""
    kept = run.passed | {NO_TEST}
    paths = {f: ours for f, takers in run.paths.items() if (ours := only(takers, kept))}
    return Snapshot({test: run.tests[test] for test in run.passed}, paths, run.code)


def combine(parts: Iterable[Observation]) -> Observation:
    """One run from those of several workers or machines."""
    whole = Observation()
    for part in parts:
        if any(whole.code.get(unit, code).text != code.text for unit, code in part.code.items()):
            raise CallshapeError("the shards were recorded from different versions of the code")
        whole.add_paths(part.paths)
        whole.tests |= part.tests
        whole.code |= part.code
        whole.status |= {t: s for t, s in part.status.items() if whole.status.get(t) != "failed"}
        whole.names |= part.names
        whole.whole_files |= part.whole_files
        whole.sources |= part.sources
        whole.problems += [line for line in part.problems if line not in whole.problems]
        whole.finished &= part.finished
        for function, sites in part.sites.items():
            whole.sites.setdefault(function, {}).update(sites)
    return whole


class _File(Struct):
    format: str
    version: int
    run: msgspec.Raw


def encode(run: Observation) -> bytes:
    return msgspec.json.encode(_File(FORMAT, VERSION, msgspec.Raw(msgspec.json.encode(run))))


def decode(content: bytes, origin: object) -> Observation:
    if FORMAT.encode() not in content[:100]:
        raise CallshapeError(f"{origin} is not a test run; `pytest --callshape-shard` writes one")
    try:
        file = msgspec.json.decode(content, type=_File)
        if file.version != VERSION:
            raise CallshapeError(
                f"{origin} has format {file.version} and this callshape reads {VERSION}; upgrade it"
            )
        return msgspec.json.decode(file.run, type=Observation)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise CallshapeError(f"{origin} is a damaged test run: {error}") from error


def save_last_run(run: Observation, root: Path) -> None:
    files.write(files.output_folder(root) / LAST_RUN, encode(run))


def is_run(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(100)


def load_run(path: Path) -> Observation:
    return decode(path.read_bytes(), path)
