"""The causes behind the difference between two versions of one model.

A step that only one version takes is one cause, and explains every sequence that has it or would
fit with it. What is left of the difference is a change of order or repetition. Each such sequence
is set against the nearest one of the other version, and those that differ alike are one cause.
A rule that was lost or gained stands alone only if none of these findings shows it.
"""

from collections.abc import Hashable, Iterator, Set
from itertools import islice

from msgspec.structs import replace

from callshape.analyzer.checking.models import phrases
from callshape.analyzer.checking.models.versions import CAUSES, Steps, Version, nearest
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import Finding, Severity, failing
from callshape.analyzer.core.model import Example, Model
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, Site
from callshape.analyzer.mining.steering import witness
from callshape.tracer.program.resources import BY_OWNER, CALLBACK

# The events of the `calls` view whose order the world outside can see.
_OUTSIDE = {CALLBACK.name}.union(
    known.name
    for owner in BY_OWNER.values()
    for known in owner.values()
    if known.kind == "resource"
)
_DESPITE_GAPS = "lost", "new", "order"  # what a version shows even if calls are missing from it


class Changes:
    """The findings about one model. `origins` has each change of steps, with its line."""

    def __init__(self, old: Model, new: Model, ignored: Set[str] = frozenset()) -> None:
        # It has the events of both versions, so that each is spelled in a way of its own.
        both = Automaton(old.automaton.transitions + new.automaton.transitions, {})
        self.model = Model(new.subject, both)
        self._old, self._new = Version(old, new, ignored), Version(new, old, ignored)
        self.whole = self._old.whole and self._new.whole
        self.origins: dict[Finding, tuple[str, Site]] = {}
        self._told: set[Hashable] = set()  # causes, sequences and rules
        self._unseen: dict[Finding, Version] = {}  # those that no example trace shows
        self.findings = self._without_inferred(
            [
                *self._steps(),
                *islice(self._sequences(), 2 * CAUSES),
                *islice(self._rules(self._new), CAUSES),
                *islice(self._rules(self._old), CAUSES),
            ]
        )
        if not (self.whole or self.findings):
            raise CallshapeError(
                f"{new.title}: too nondeterministic to compare within the search's limits;"
                " mine with the default learner or a larger -k"
            )

    def _opposite(self, version: Version) -> Version:
        return self._old if version is self._new else self._new

    def _steps(self) -> Iterator[Finding]:
        """Steps that came in place of lost ones are part of that finding."""
        new = [(steps, self._counterpart(self._new, steps)) for steps in self._new.step_groups]
        for lost in self._old.step_groups:
            now = self._counterpart(self._old, lost)
            instead = set(phrases.differing(now or (), lost.path))
            successors = [e for s, _ in new if instead.issuperset(s.events) for e in s.events]
            new = [(steps, was) for steps, was in new if not instead.issuperset(steps.events)]
            message = phrases.step_change(self.model, lost.events, successors)
            yield self._step_finding(self._old, lost, now, message)
        for steps, was in new:
            message = phrases.step_change(self.model, [], steps.events)
            yield self._step_finding(self._new, steps, was, message)

    def _counterpart(self, version: Version, steps: Steps) -> Events | None:
        opposite = self._opposite(version)
        if (other := opposite.twin(steps.example)) is None:
            other, _ = nearest(version.other.automaton, steps.path) or (None, 0)
        if other is not None and version.steps.issuperset(phrases.differing(steps.path, other)):
            # The steps are all that tells the two apart, so they explain the other one too.
            self._told.add(other)
            self._tell(opposite.broken, other)
            self._tell(version.rules_of_other if version is self._new else [], steps.path)
        return other

    def _step_finding(
        self, version: Version, steps: Steps, other: Events | None, message: str
    ) -> Finding:
        kind = "new" if version is self._new else "lost"
        finding = replace(
            self._finding(version, kind, "fail", message, steps.path, other),
            site=(steps.site if kind == "new" else None) or self.model.subject.site,
            departure=steps.path.index(steps.events[0]),
            traces=steps.example.origins if steps.example else (),
        )
        if steps.site:
            self.origins[finding] = message.removeprefix(self.model.title), steps.site
        return finding

    def _sequences(self) -> Iterator[Finding]:
        """Those that were recorded go first, as the first sequence of a cause speaks for it."""
        departures = [(v, *found) for v in (self._new, self._old) for found in v.departures()]
        for version, path, example in sorted(departures, key=lambda found: found[2] is None):
            if version.only_interleaves(path):
                self._tell(version.broken, path)
            elif path not in self._told and (finding := self._sequence(version, path, example)):
                yield finding

    def _sequence(self, version: Version, path: Events, example: Example | None) -> Finding | None:
        source, opposite = version, self._opposite(version)
        path, other, gone = _pair(path, example, opposite)
        if version is self._old and other is not None and gone:  # say what it does now
            version, opposite, path, other = opposite, version, other, path
        contrast = _contrast(self.model, version, path, other)
        rules = [*self._rule_row(version, path)]
        rules += self._rule_row(opposite, other) if other is not None and gone else ()
        known = contrast.cause in self._told or path in self._told
        self._told |= {contrast.cause, path, other}
        if known:
            return None
        when = "no longer" if version is self._old else "now" if gone else "now sometimes"
        message = f"{phrases.actor(self.model)} {when} {contrast.phrase}"
        severity = self._severity(contrast.inverted)
        finding = self._finding(version, contrast.kind, severity, message, path, other, gone)
        return self._supported(
            replace(finding, details=(*finding.details, *rules)), source, example
        )

    def _rule_row(self, version: Version, path: Events) -> Iterator[tuple[str, str]]:
        """Of the rules that a path breaks, the one nearest to where it departs."""
        at = version.departure(path)
        near = set(path[max(at - 1, 0) : at + 2])
        rules = self._tell(version.broken, path)
        if rule := max(rules, key=lambda r: len(near & {*r.pre, *r.post}), default=None):
            label = "lost rule" if version is self._new else "new rule"
            yield label, rule.sentence(self.model.label)

    def _tell(self, rules: list[Rule], path: Events) -> list[Rule]:
        present = set(path)
        broken = [r for r in rules if present.issuperset(r.pre) and r.broken_at(path) is not None]
        self._told.update(broken)
        return broken

    def _rules(self, version: Version) -> Iterator[Finding]:
        for rule, path in self._untold_rules(version):
            self._tell(version.rules_of_other, path)
            events = rule.pre + rule.post
            severity = self._severity({(events[0], events[-1])} if {*events} <= {*path} else set())
            when = "no longer" if version is self._new else "now"
            message = self.model.about(f"it {when} holds that {rule.sentence(self.model.label)}")
            breaking = (e for e in version.model.examples if rule.broken_at(e.events) is not None)
            finding = self._finding(version, "rule", severity, message, path, None)
            yield self._supported(finding, version, next(breaking, None))

    def _untold_rules(self, version: Version) -> Iterator[tuple[Rule, Events]]:
        for rule in version.broken:
            if rule not in self._told:
                yield rule, witness(version.rest, rule)
        # A new step explains why another is missing, but not why two have changed places.
        for _, path, _ in version.step_groups if version is self._new else ():
            present = set(path)
            for rule in version.rules_of_other:
                both = rule not in self._told and present.issuperset(rule.pre + rule.post)
                if both and rule.broken_at(path) is not None:
                    yield rule, path

    def _severity(self, inverted: Set[tuple[str, str]]) -> Severity:
        if self.model.subject.view != "calls":
            return "fail"
        return "fail" if any(_OUTSIDE.issuperset(pair) for pair in inverted) else "note"

    def _finding(
        self,
        version: Version,
        kind: str,
        severity: Severity,
        message: str,
        path: Events,
        other: Events | None,
        gone: bool = True,
    ) -> Finding:
        model, at = self.model, version.departure(path)
        ours, theirs = ("now", "was") if version is self._new else ("was", "now")
        rows = [(ours, model.spell(path, at))]
        if other is not None:
            rows.append((theirs if gone else "still", model.spell(other, at)))
        details = tuple(sorted(rows, key=lambda row: row[0] != "was"))
        if version.other.partial or (version.model.partial and kind not in _DESPITE_GAPS):
            severity = "note"
        finding = Finding(kind, severity, model.title, message, model.name, model.subject.site)
        return replace(finding, details=details, path=path, departure=at)

    def _supported(self, finding: Finding, version: Version, example: Example | None) -> Finding:
        if example:
            self._tell(version.broken, example.events)
            return replace(finding, traces=example.origins)
        if version.model.examples:
            self._unseen[finding] = version
        return finding

    def _without_inferred(self, findings: list[Finding]) -> list[Finding]:
        """Make one note of what may lie in the learning and not in the program.

        A model that kept only some of its traces gets the benefit of the doubt, unless other
        findings fail already.
        """
        fails = failing(finding for finding in findings if finding not in self._unseen)
        inferred = [f for f, version in self._unseen.items() if fails or version.has_all_traces]
        if not inferred:
            return findings
        message = self.model.about("the learned models differ in ways that no example trace shows")
        note = replace(inferred[0], kind="inferred", severity="note", message=message)
        return [*(finding for finding in findings if finding not in inferred), note]


def _pair(
    path: Events, example: Example | None, opposite: Version
) -> tuple[Events, Events | None, bool]:
    """A sequence, its counterpart in the other version, and whether only that version has it.

    One that only it has is likelier to be what the path stands for, so it may be a little further.
    """
    twin = opposite.twin(example)
    if example and twin is not None and opposite.rest.accepts(twin):
        return example.events, twin, True
    near, gone = nearest(opposite.model.automaton, path), nearest(opposite.rest, path)
    if gone and (not near or gone[1] <= near[1] + 1):
        return path, gone[0], True
    return path, near[0] if near else None, False


def _contrast(
    model: Model, version: Version, path: Events, other: Events | None
) -> phrases.Contrast:
    if other is not None and version.shown(path) != version.shown(other):
        return phrases.contrast(model, version.shown(path), version.shown(other))
    at = version.departure(path)
    part = model.spell(path[max(at - 1, 0) : at + 1])
    phrase = f"goes through {part}" if at < len(path) else f"ends with {part}"
    return phrases.Contrast("path", phrase, phrase)
