"""The models of a snapshot, and their text in a baseline."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, Subject, Trace, TraceSet
from callshape.analyzer.regression.lines import damaged, read_lines
from callshape.analyzer.regression.outline import component_of, unit_of
from callshape.analyzer.regression.paths import events_of, is_event
from callshape.analyzer.regression.snapshot import NO_TEST, Observation, Takers

_VERBS = {"future": "followed-by", "past": "preceded-by"}


def sequences(takers: Takers) -> list[Events]:
    return sorted({events_of(path.split()) for path in takers})


def learn(function: str, takers: Takers) -> Model:
    """Each sequence counts once, so one more test of the same behaviour changes nothing."""
    from callshape.analyzer import mining

    subject = Subject(function, "calls", component_of(function))
    return mining.learn(TraceSet(subject, (Trace("", events) for events in sequences(takers))))


def illustrate(function: str, run: Observation) -> Model:
    """The same model, with the tests and the lines behind its transitions."""
    from msgspec.structs import replace

    from callshape.analyzer.mining import examples

    model = learn(function, run.paths[function])
    code = run.code.get(unit_of(function, run.code))
    subject = replace(model.subject, site=code.site if code else None)
    traces = TraceSet(subject)
    for path, tests in sorted(run.paths[function].items()):
        steps, lines = path.split(), run.sites.get(function, {}).get(path, ())
        sites = tuple(site for step, site in zip(steps, lines, strict=False) if is_event(step))
        for name in sorted(run.names.get(test, test) for test in tests):
            name = "(import)" if name == NO_TEST else name
            traces.add(Trace(name, events_of(steps), sites=sites))
    return replace(model, subject=subject, examples=examples.choose(traces, model.automaton))


def write(functions: Mapping[str, Takers]) -> Iterator[str]:
    for function in sorted(functions):
        model = learn(function, functions[function])
        automaton = model.automaton
        yield ""
        yield f"function {function}"
        yield from (f"  step {event}" for event in sorted(automaton.events))
        for rule in sorted(model.rules):
            yield f"  rule {' '.join(rule.pre)} {_VERBS[rule.kind]} {' '.join(rule.post)}"
        if automaton.transitions:
            yield from (f"  {t.source} -> {t.target} {t.event}" for t in automaton.transitions)
            yield f"  end {' '.join(map(str, sorted(automaton.accepting)))}"


def read(file: Path) -> list[Model]:
    blocks: list[tuple[str, list[Rule], list[tuple[int, str, int, int]], set[int]]] = []
    for number, fields in read_lines(file):
        match fields:
            case ["function", function]:
                blocks.append((function, [], [], set()))
            case ["step", _] if blocks:
                pass
            case ["rule", pre, "followed-by" | "preceded-by" as verb, post] if blocks:
                rule = Rule("future" if verb == _VERBS["future"] else "past", (pre,), (post,))
                blocks[-1][1].append(rule)
            case [source, "->", target, event] if blocks and (source + target).isdecimal():
                blocks[-1][2].append((int(source), event, int(target), 1))
            case ["end", *states] if blocks and "".join(states).isdecimal():
                blocks[-1][3].update(map(int, states))
            case _:
                raise damaged(file, number)
    return [
        Model(
            Subject(function, "calls", component_of(function)),
            Automaton.build(START, dict.fromkeys(ends or [START], 1), edges),
            tuple(rules),
        )
        for function, rules, edges, ends in blocks
    ]
