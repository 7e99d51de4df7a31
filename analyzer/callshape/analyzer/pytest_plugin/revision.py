"""Records another git revision of the project, in a scratch copy, with the same command line."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.pytest_plugin.scope import Scope, locations
from callshape.analyzer.regression.snapshot import Snapshot, load_run, of_passed
from callshape.analyzer.reports.terminal import progress


def record_revision(revision: str, config: pytest.Config, scope: Scope) -> Snapshot:
    top = Path(_git(scope.root, "rev-parse", "--show-toplevel").strip()).resolve()
    with (
        tempfile.TemporaryDirectory(prefix="callshape-", ignore_cleanup_errors=True) as folder,
        progress(f"Running the tests of {revision}"),
    ):
        copy = _Copy(top, Path(folder).resolve())
        copy.check_out(revision)
        said = copy.run_tests(config, scope)
        run = load_run(copy.result) if copy.result.exists() else None
    if not (run and run.passed and run.paths and run.finished):
        raise CallshapeError(f"the tests of {revision} did not run: {said}")
    if outside := [file for file in run.sources.values() if Path(file).is_relative_to(top)]:
        raise CallshapeError(f"the tests of {revision} imported {outside[0]}, not their own copy")
    return of_passed(run)


class _Copy:
    def __init__(self, top: Path, scratch: Path) -> None:
        self._top, self._scratch = top, scratch
        self._tree = scratch / "tree" / top.name
        self.result = scratch / "run.json"

    def check_out(self, revision: str) -> None:
        """Through an index of its own, so that the repository stays as it is."""
        try:
            tree = _git(
                self._top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}"
            )
        except CallshapeError:
            raise CallshapeError(f"git knows no revision {revision!r}; is it fetched?") from None
        index = str(self._scratch / "index")
        _git(self._top, "read-tree", tree.strip(), GIT_INDEX_FILE=index)
        _git(self._top, "checkout-index", "-a", f"--prefix={self._tree}/", GIT_INDEX_FILE=index)

    def run_tests(self, config: pytest.Config, scope: Scope) -> str:
        """Return pytest's last line."""
        start = self._twin(config.invocation_params.dir)
        start.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "pytest", f"--callshape-shard={self.result}"]
        command += [f"--callshape-package={package}" for package in scope.packages]
        command += [f"--rootdir={self._twin(scope.root)}", "--continue-on-collection-errors"]
        command += self._arguments(config, start)
        path = [*self._import_roots(scope), os.environ.get("PYTHONPATH")]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))}
        done = subprocess.run(
            command, cwd=start, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        said = (done.stderr.strip() or done.stdout.strip()).decode(errors="replace")
        return said.rpartition("\n")[2].strip("= ")

    def _twin(self, path: Path) -> Path:
        path = path.resolve()
        return self._tree / path.relative_to(self._top) if path.is_relative_to(self._top) else path

    def _arguments(self, config: pytest.Config, start: Path) -> Iterator[str]:
        for given in map(str, config.invocation_params.args):
            argument = given.replace(str(self._top), str(self._tree))
            file = argument.partition("::")[0]
            is_path = given in config.args and (config.invocation_params.dir / file).exists()
            if not is_path or (start / file).exists():
                yield argument

    def _import_roots(self, scope: Scope) -> Iterator[str]:
        """The copy's packages go before installed ones, and get the files that a build made."""
        for package in scope.packages:
            for place in locations(package):
                if place.resolve().is_relative_to(self._top) and "site-packages" not in place.parts:
                    self._copy_ignored(place.resolve())
                    yield str(self._twin(place).parents[package.count(".")])
            # The package may be installed from the tree rather than linked to it.
            for folder in self._twin(scope.root), self._twin(scope.root) / "src":
                if any(folder.glob(package.partition(".")[0])):
                    yield str(folder)

    def _copy_ignored(self, place: Path) -> None:
        listing = _git(self._top, "ls-files", "-zoi", "--exclude-standard", "--", str(place))
        for name in filter(None, listing.split("\0")):
            source, target = self._top / name, self._tree / name
            if "__pycache__" not in name and source.is_file() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=os.environ | variables, capture_output=True
        )
    except OSError as error:
        raise CallshapeError(f"--callshape-against needs git: {error.strerror}") from error
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise CallshapeError(f"--callshape-against: {reason}")
    return os.fsdecode(done.stdout)
