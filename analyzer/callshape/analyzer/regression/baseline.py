"""The baseline folder. docs/pytest.md describes its files.

People read the models. The check reads the index, from which the models are learned.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from callshape.analyzer.core import files
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.settings import project_root
from callshape.analyzer.regression import models
from callshape.analyzer.regression.lines import content, damaged, is_ours, read_lines, text_of
from callshape.analyzer.regression.outline import Code, component_of
from callshape.analyzer.regression.snapshot import NO_TEST, Snapshot, Takers, Test, only
from callshape.analyzer.regression.syntax import digest

FOLDER = "callshape-baseline"
INDEX = "index"
TESTS = "tests"

# The reader takes lines in any order and twice over, so git may keep both sides of a merge.
_ATTRIBUTES = f"{INDEX}/** merge=union linguist-generated\n"
_STEADY = {True: "steady", False: "unsteady"}


def is_baseline(path: Path) -> bool:
    return any((path / INDEX / TESTS).glob("*.txt"))


def find_root(start: Path) -> Path:
    """The nearest folder at or above `start` that has a baseline, or else the project's root."""
    return next((p for p in (start, *start.parents) if (p / FOLDER).is_dir()), project_root(start))


def load_models(path: Path) -> list[Model]:
    _require(path)
    found = [model for file in _model_files(path) for model in models.read(file)]
    return sorted(found, key=lambda model: model.name)


def load(folder: Path) -> Snapshot:
    _require(folder)
    snapshot = Snapshot()
    for file in sorted((folder / INDEX).rglob("*.txt")):
        _read_index(file, snapshot)
    # A merge can leave paths behind whose tests are gone.
    known = {NO_TEST, *snapshot.tests}
    snapshot.paths = {f: ours for f, t in snapshot.paths.items() if (ours := only(t, known))}
    return snapshot


def load_if_any(folder: Path) -> Snapshot | None:
    """Models without their index are an error, or the check would pass unseen."""
    return load(folder) if is_baseline(folder) or _model_files(folder) else None


def _require(folder: Path) -> None:
    if not is_baseline(folder):
        raise CallshapeError(f"{folder} is not a baseline; `pytest --callshape-update` makes one")


def _model_files(folder: Path) -> list[Path]:
    return sorted(filter(is_ours, folder.glob("*.txt")))


def _read_index(file: Path, snapshot: Snapshot) -> None:
    takers: dict[str, set[str]] = {}
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)  # tests, by the paths they take
    test_file = ""
    for number, fields in read_lines(file):
        match fields:
            case ["takes", test, *keys]:
                alike[tuple(keys)].append(test)
            case ["path", key, function, *steps]:
                ours = snapshot.paths.setdefault(function, {})
                takers[key] = ours.setdefault(" ".join(steps), set())
            case ["code", unit, text, shape, *marks]:
                snapshot.code[unit] = Code(text, shape, tuple(marks))
            case ["file", name]:
                test_file = unquote(name)
            case ["test", test, source, platform, steady]:
                snapshot.tests[test] = Test(test_file, source, platform, steady == _STEADY[True])
            case _:
                raise damaged(file, number)
    for taken, tests in alike.items():
        for key in takers.keys() & taken:
            takers[key].update(tests)


def save(snapshot: Snapshot, folder: Path, before: Snapshot) -> int:
    """Make the folder, which holds `before`, hold `snapshot`. Tell how many files that changed."""
    old, new = _by_component(before.paths), _by_component(snapshot.paths)
    texts = {}
    for component, name in _file_names(new).items():
        same = _sequences(old[component]) == _sequences(new[component])
        keep = same and _describes(folder / name, new[component])
        texts[name] = content(folder / name) if keep else text_of(models.write(new[component]))
    texts.update(_index_texts(snapshot, new))
    stale = {*_model_files(folder), *filter(is_ours, (folder / INDEX).rglob("*.txt"))}
    stale -= {folder / name for name in texts}
    if not (folder / ".gitattributes").exists():
        texts[".gitattributes"] = _ATTRIBUTES
    for file in stale:  # first, for a name that changed only its case
        file.unlink()
    return len(stale) + sum(_write(folder / name, text) for name, text in texts.items())


def _write(file: Path, text: str) -> bool:
    if changed := not file.is_file() or content(file) != text:
        files.write(file, text)
    return changed


def _describes(file: Path, functions: Mapping[str, Takers]) -> bool:
    """Whether a model file is whole and true, as it may not be after a merge."""
    try:
        stored = {model.name: model.automaton for model in models.read(file)}
    except CallshapeError, FileNotFoundError:
        return False
    return stored.keys() == functions.keys() and all(
        stored[function].accepts(events)
        for function, takers in functions.items()
        for events in models.sequences(takers)
    )


def _sequences(functions: Mapping[str, Takers]) -> object:
    return {function: models.sequences(takers) for function, takers in functions.items()}


def _by_component(paths: Mapping[str, Takers]) -> dict[str, dict[str, Takers]]:
    components: dict[str, dict[str, Takers]] = defaultdict(dict)
    for function, takers in paths.items():
        components[component_of(function)][function] = takers
    return components


def _file_names(owners: Mapping[str, object]) -> dict[str, str]:
    """Names that differ also where the file system ignores case."""
    names, used = {}, set()
    for owner in sorted(owners):
        name = quote(owner.replace(":", ".").replace("/", ".").strip("."))[-150:] or "_"
        if name.lower() in used:
            name += f"-{digest([owner], 4)}"
        used.add(name.lower())
        names[owner] = f"{name}.txt"
    return names


def _index_texts(
    snapshot: Snapshot, components: Mapping[str, Mapping[str, Takers]]
) -> Iterator[tuple[str, str]]:
    index: dict[str, list[str]] = defaultdict(list)
    for unit, code in sorted(snapshot.code.items()):
        line = " ".join(["code", unit, code.text, code.shape, *code.marks])
        index[component_of(unit)].append(line)
    for component, functions in components.items():
        index[component] += _path_lines(functions)
    for component, name in _file_names(index).items():
        yield f"{INDEX}/{name}", text_of(index[component])
    tests: dict[str, list[str]] = defaultdict(list)
    for key, test in sorted(snapshot.tests.items()):
        tests[test.file].append(f"test {key} {test.source} {test.platform} {_STEADY[test.steady]}")
    for file, name in _file_names(tests).items():
        yield f"{INDEX}/{TESTS}/{name}", text_of([f"file {quote(file or '.')}", *tests[file]])


def _path_lines(functions: Mapping[str, Takers]) -> Iterator[str]:
    takes: dict[str, list[str]] = defaultdict(list)
    used = set()
    for function in sorted(functions):
        for path, tests in sorted(functions[function].items()):
            if (key := digest([function, path], 5)) in used:
                key = digest([function, path], 16)
            used.add(key)
            yield f"path {key} {function} {path}".rstrip()
            for test in tests:
                takes[test].append(key)
    yield ""  # keeps merges from mixing the two kinds of line
    yield from (f"takes {test} {' '.join(takes[test])}" for test in sorted(takes))
