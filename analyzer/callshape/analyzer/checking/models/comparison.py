"""Compares two sets of models: pairs them across renames, and gathers the findings by cause."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from callshape.analyzer.checking.models import guards, renames
from callshape.analyzer.checking.models.alignment import align
from callshape.analyzer.checking.models.changes import Changes
from callshape.analyzer.checking.models.phrases import listed
from callshape.analyzer.checking.models.renames import spelling
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.calls import UNFINISHED
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.findings import Finding, Severity
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, matches
from callshape.analyzer.core.report import Report
from callshape.analyzer.core.traces import Events, Site

_HUB = 50  # where more events than this can come next, they tell nothing about the last one
_OUTCOME = re.compile(r"=(True|False|None|raised)$")  # ends an event of the `objects` view


def compare(
    old: Sequence[Model], new: Sequence[Model], ignore: Sequence[str] = (), strict: bool = False
) -> Report:
    """What differs in behaviour. `ignore` has patterns of functions and events to overlook."""
    _require_one_view(old, new)
    old, new = _sharing_gaps(old), _sharing_gaps(new)
    names = _renames(old, new)
    before = {m.name: m for m in (_renamed(model, names) for model in old)}
    after = {model.name: model for model in new}
    if len(before) == len(after) == 1 and not new[0].subject.component:
        before = {new[0].name: before.popitem()[1]}
    ignored = _matching(ignore, [*before.values(), *new])
    if any(model.partial for model in (*old, *new)):
        ignored.add(UNFINISHED)  # how a call looks whose end was not recorded
    shared = sorted((before.keys() & after.keys()) - ignored)
    changes = [Changes(before[n], after[n], ignored & _events(before[n], after[n])) for n in shared]
    for name, change in zip(shared, changes, strict=True):
        change.findings += guards.compare(before[name], after[name])
    changed = [after[c.model.name] for c in changes if c.findings]
    vanished = [model for name, model in before.items() if name not in after]
    appeared = [model for name, model in after.items() if name not in before]
    # With nothing to compare, a clean result would say more than is known.
    severity: Severity = "note" if before.keys() & after.keys() else "fail"
    findings = [
        *_by_cause(changes),
        *_rename_findings(names, new),
        *_listing("vanished", severity, [m for m in vanished if m.name not in ignored]),
        *_listing("appeared", severity, [m for m in appeared if m.name not in ignored]),
    ]
    if strict:
        findings = [replace(finding, severity="fail") for finding in findings]
    summary = [f"{counted(len(shared), 'model')} compared, {len(changed):,} changed"]
    if cut := [change.model.title for change in changes if not change.whole]:
        summary.append(f"too nondeterministic to search in full, so more may differ: {listed(cut)}")
    summary += (*_caveats("old", old, new), *_caveats("new", new, old))
    return Report(
        "Comparison",
        [*new, *vanished],
        sorted(findings, key=lambda finding: finding.severity != "fail"),
        summary,
        [align(before[model.name], model) for model in changed],
    )


def _require_one_view(old: Sequence[Model], new: Sequence[Model]) -> None:
    was, now = ({model.subject.view for model in side} - {None} for side in (old, new))
    if was and now and was.isdisjoint(now):
        raise CallshapeError(
            f"the old models are of the {was.pop()} view and the new ones of the {now.pop()} view;"
            " mine both with the same --view"
        )


def _sharing_gaps(models: Sequence[Model]) -> Sequence[Model]:
    """A run that was not fully recorded may lack whole calls of any function."""
    partial = any(model.partial for model in models)
    return [replace(model, partial=True) for model in models] if partial else models


def _caveats(side: str, models: Sequence[Model], others: Sequence[Model]) -> Iterator[str]:
    if any(model.partial for model in models):
        yield f"the {side} version was not fully recorded, so what it lacks is only a note"
    if any(other.automaton.guarded for other in others) and not any(map(guards.valued, models)):
        yield f"guards were not compared, as the {side} version was learned without values"


def _events(*models: Model) -> set[str]:
    return {event for model in models for event in model.automaton.events}


def _function(event: str) -> str:
    return _OUTCOME.sub("", event)


def _matching(patterns: Sequence[str], models: list[Model]) -> set[str]:
    names = _events(*models) | {model.name for model in models} if patterns else ()
    return {n for n in names for p in patterns if matches(n, p) or matches(_function(n), p)}


def _renames(old: Sequence[Model], new: Sequence[Model]) -> dict[str, str]:
    was, now = _Definitions(old), _Definitions(new)

    def plausible(before: str, after: str) -> bool:
        same_member = spelling(before) == spelling(after)
        does_something = bool(was.steps.get(before)) and before in was.sites
        return same_member or does_something or _in_one_place(before, was, after, now)

    names = renames.match(was.steps, now.steps, plausible)
    # A class is no event, so it follows its methods.
    classes = {model.name for model in old if model.subject.view == "objects"} - now.models
    holders = {a.rpartition(".")[0]: b.rpartition(".")[0] for a, b in names.items()}
    return names | {a: b for a, b in holders.items() if a in classes and b not in was.models}


class _Definitions:
    """What the models of one side say about its functions."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = {model.name for model in models}
        self.steps: dict[str, set[str]] = defaultdict(set)
        self.sites: dict[str, Site] = {}
        self.in_file: dict[str, list[str]] = defaultdict(list)
        for model in models:
            if model.subject.view == "calls":
                self._add_function(model)
            elif model.subject.view:
                self._add_neighbours(model.automaton)

    def _add_function(self, model: Model) -> None:
        self.steps[model.name] = set(model.automaton.events)
        if site := model.subject.site:
            self.sites[model.name] = site
            self.in_file[site.file].append(model.name)

    def _add_neighbours(self, automaton: Automaton) -> None:
        """Where functions have no models, what can come next stands in for what they call."""
        for event, target in {(t.event, t.target) for t in automaton.transitions}:
            following = automaton.out[target] if len(automaton.out[target]) <= _HUB else ()
            self.steps[_function(event)].update(map(_function, following))


def _in_one_place(before: str, was: _Definitions, after: str, now: _Definitions) -> bool:
    """Whether two definitions lie equally far from the top of their file or from a neighbour."""
    if before not in was.sites or after not in now.sites:
        return True
    here, there = was.sites[before], now.sites[after]
    shared = [name for name in was.in_file[here.file] if name in now.sites]
    shifts = {0, *(now.sites[name].line - was.sites[name].line for name in shared)}
    return there.line - here.line in shifts


def _rename_findings(names: Mapping[str, str], new: Sequence[Model]) -> Iterator[Finding]:
    """Only the `calls` view shows what a function does, and so that it is still the same one."""
    sites = {model.name: model.subject.site for model in new}
    classes = {model.name for model in new if model.subject.view == "objects"}
    functions = {was: now for was, now in names.items() if now not in classes}
    unsure = {
        now for was, now in functions.items() if spelling(was) != spelling(now)
    } - sites.keys()
    for finding in renames.findings(functions):
        if finding.model in unsure:
            message = f"{finding.message}: renamed, or replaced by another function"
            yield replace(finding, severity="fail", message=message)
        else:
            yield replace(finding, site=sites.get(finding.model))


def _renamed(model: Model, names: Mapping[str, str]) -> Model:
    """An old model as it would be with the new names."""
    events = {
        event: names[function] + event.removeprefix(function)
        for event in (model.automaton.events if names else ())
        if (function := _function(event)) in names
    }
    if not events and model.name not in names:
        return model

    def spelt(sequence: Iterable[str]) -> Events:
        return tuple(events.get(event, event) for event in sequence)

    steps = (replace(t, event=events.get(t.event, t.event)) for t in model.automaton.transitions)
    return replace(
        model,
        subject=replace(model.subject, name=names.get(model.name, model.name)),
        automaton=Automaton(tuple(steps), model.automaton.accepting),
        rules=tuple(replace(r, pre=spelt(r.pre), post=spelt(r.post)) for r in model.rules),
        examples=tuple(replace(e, events=spelt(e.events)) for e in model.examples),
        parameters=tuple(replace(p, event=events.get(p.event, p.event)) for p in model.parameters),
        concurrent=tuple((min(pair), max(pair)) for pair in map(spelt, model.concurrent)),
    )


def _by_cause(changes: Sequence[Changes]) -> Iterator[Finding]:
    """A step that one line lost or gained is one finding, in however many models it shows."""
    causes: dict[Hashable, list[Finding]] = defaultdict(list)
    for change in changes:
        for finding in change.findings:
            causes[finding.kind, change.origins.get(finding, finding)].append(finding)
    for first, *others in causes.values():
        also = (("also in", ", ".join(other.subject for other in others)),) if others else ()
        yield replace(first, details=first.details + also)


def _listing(kind: str, severity: Severity, models: list[Model]) -> Iterator[Finding]:
    if models:
        titles = [model.title for model in models]
        verb = "is" if len(titles) == 1 else "are"
        names = listed(titles)
        message = f"{names} {verb} only in the {'old' if kind == 'vanished' else 'new'} version"
        details = () if names.endswith(titles[-1]) else (("all", ", ".join(titles)),)
        first = models[0]
        site = first.subject.site if kind == "appeared" else None
        yield Finding(kind, severity, first.title, message, first.name, site, details=details)
