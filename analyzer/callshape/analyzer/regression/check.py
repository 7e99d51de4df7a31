"""What the plugin and the commands do with a run: check it, or take it into the baseline."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer.checking.models.phrases import listed
from callshape.analyzer.core import files, model_file
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.report import Report
from callshape.analyzer.core.settings import Settings
from callshape.analyzer.regression import baseline, models, snapshot
from callshape.analyzer.regression.comparison import Comparison
from callshape.analyzer.regression.sides import Suites
from callshape.analyzer.regression.snapshot import Observation, Snapshot
lazy from callshape.analyzer.checking.models.alignment import align

TITLE = "Regression check"
MODELS = "models.json"


class Project(Struct, frozen=True):
    root: Path
    settings: Settings
    illustrated: bool = False  # whether reports carry every model, for a page

    @property
    def folder(self) -> Path:
        return self.root / baseline.FOLDER

    def check(self, old: Snapshot | None, run: Observation) -> Report:
        """Judge a run by the baseline, and keep it for `accept`."""
        if old is None:
            return self._first_look(run)
        comparison = self._comparison(old, run)
        run.shown = {cause.finding.id for cause in comparison.causes}
        snapshot.save_last_run(run, self.root)
        findings = [_with_command(cause.finding) for cause in comparison.causes]
        report = _report(comparison, findings, self.illustrated)
        if comparison.suites.added or comparison.suites.edited:
            hint = "pytest --callshape-update takes new and edited tests in."
            return replace(report, summary=[*report.summary, hint])
        return report

    def compare(self, old: Snapshot, run: Observation) -> Report:
        """Judge a run by something other than the baseline, so that there is nothing to accept."""
        comparison = self._comparison(old, run)
        return _report(comparison, [c.finding for c in comparison.causes], self.illustrated)

    def update(self, old: Snapshot | None, run: Observation, folder: Path | None = None) -> Report:
        folder = folder or self.folder
        if not run.finished or not run.passed:
            reason = "no test passed" if run.finished else "the run was cut short"
            return Report(TITLE, summary=[f"Left {folder.name}/ as it was: {reason}."])
        run.read_code(self.root)
        comparison = self._comparison(old or Snapshot(), run)
        changed = comparison.causes or comparison.suites.changed
        result = comparison.accepting(comparison.causes, with_tests=True) if changed else old
        assert result is not None  # with no baseline, every test is new
        written = baseline.save(result, folder, baseline.load_if_any(folder) or Snapshot())
        snapshot.save_last_run(run, self.root)
        size = f"{counted(len(result.paths), 'model')} from {counted(len(result.tests), 'test')}"
        done = f"Wrote {counted(written, 'file')} in" if written else "Nothing to change in"
        findings = [replace(cause.finding, severity="note") for cause in comparison.causes]
        report = _report(comparison, findings, self.illustrated)
        summary = report.summary if old else list(_problems(run))
        return replace(report, summary=[*summary, f"{done} {folder.name}/: {size}."])

    def combine(self, run: Observation, folder: Path | None) -> Report:
        """Check a run of several shards, and write the baseline that it leads to in `folder`."""
        old = baseline.load_if_any(self.folder)
        if folder is None:
            return self.check(old, run)
        updated = self.update(old, run, folder)
        if old is None or folder.resolve() == self.folder.resolve():
            return updated
        checked = self.check(old, run)
        return replace(checked, summary=[*checked.summary, updated.summary[-1]])

    def accept(self, ids: Sequence[str]) -> list[str]:
        """Take some findings of the last run into the baseline, or all of them."""
        last = self.root / files.OUTPUT_FOLDER / snapshot.LAST_RUN
        if not last.is_file():
            raise CallshapeError("there is no run to accept from; run pytest --callshape first")
        old, run = baseline.load(self.folder), snapshot.load_run(last)
        comparison = self._comparison(old, run)
        chosen = {_find(prefix, [c.finding for c in comparison.causes]) for prefix in ids}
        taken = [c for c in comparison.causes if not ids or c.finding.id in chosen]
        if any(cause.finding.id not in run.shown for cause in taken):
            raise CallshapeError("the baseline has changed since the last run; run the tests again")
        if not taken:
            return ["The last run has no findings to accept."]
        baseline.save(comparison.accepting(taken, with_tests=not ids), self.folder, old)
        lines = [f"Accepted: {cause.finding.message}" for cause in taken]
        left = len(comparison.causes) - len(taken)
        return lines + [f"{counted(left, 'finding')} left."] * bool(left)

    def _comparison(self, old: Snapshot, run: Observation) -> Comparison:
        test_files = {test.file for test in old.tests.values()}
        suites = Suites(old, run, {f for f in test_files if not (self.root / f).exists()})
        if suites.differing or suites.changed or self.illustrated:
            run.read_code(self.root)
        return Comparison(old, run, suites, self.settings)

    def _first_look(self, run: Observation) -> Report:
        if not run.paths:
            return Report(TITLE, summary=["No calls were recorded."])
        if self.illustrated:
            run.read_code(self.root)
        found = [models.illustrate(function, run) for function in sorted(run.paths)]
        model_file.save(found, files.output_folder(self.root) / MODELS)
        largest = sorted(found, key=lambda model: -len(model.automaton.transitions))[:3]
        rules = counted(sum(len(model.rules) for model in found), "rule")
        summary = [
            f"Learned {counted(len(found), 'model')} with {rules}"
            f" from {counted(len(run.tests), 'test')}."
            f" The largest: {listed([model.title for model in largest])}.",
            *_problems(run),
            f"To see them: analyze {files.OUTPUT_FOLDER}/{MODELS}",
            "There is no baseline to check with; pytest --callshape-update writes one.",
        ]
        return Report("Models", found, summary=summary)


def diff_baselines(
    old: Path, new: Path, settings: Settings | None = None, illustrated: bool = False
) -> Report:
    """Compare two baselines by the tests that are the same in both."""
    before, after = baseline.load(old), snapshot.observed(baseline.load(new))
    suites = Suites(before, after, {test.file for test in before.tests.values()})
    comparison = Comparison(before, after, suites, settings or Settings())
    return _report(comparison, [cause.finding for cause in comparison.causes], illustrated)


def _report(comparison: Comparison, findings: Iterable[Finding], illustrated: bool) -> Report:
    run, old = comparison.new, comparison.sides.old
    summary = [*comparison.summary(), *_problems(run)]
    report = Report(TITLE, (), [*findings, *comparison.idle_ignores()], summary)
    if not illustrated:
        return report
    now = {function: models.illustrate(function, run) for function in sorted(run.paths)}
    changed = {f for cause in comparison.causes for f in cause.functions} & old.paths.keys()
    was = {function: models.learn(function, old.paths[function]) for function in sorted(changed)}
    alignments = [align(model, now[name]) for name, model in was.items() if name in now]
    return replace(report, models=list((was | now).values()), alignments=alignments)


def _problems(run: Observation) -> Iterator[str]:
    return (f"Calls may be missing: {problem}." for problem in run.problems)


def _with_command(finding: Finding) -> Finding:
    if finding.kind == "renamed":
        return finding
    return replace(finding, details=(*finding.details, ("accept", f"analyze accept {finding.id}")))


def _find(prefix: str, findings: Sequence[Finding]) -> str:
    matching = [finding.id for finding in findings if finding.id.startswith(prefix.lower())]
    if len(matching) != 1:
        problem = "more than one finding" if matching else "no finding"
        known = f"it has {', '.join(f.id for f in findings)}" if findings else "it has none left"
        raise CallshapeError(f"{problem} of the last run is called {prefix!r}; {known}")
    return matching[0]
