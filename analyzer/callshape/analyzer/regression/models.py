"""The models of a snapshot, and their text in a baseline."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, Subject, Trace, TraceSet
from callshape.analyzer.regression.lines import damaged, read_lines
from callshape.analyzer.regression.outline import component_of, unit_of
from callshape.analyzer.regression.paths import events_of, is_event
from callshape.analyzer.regression.snapshot import NO_TEST, Observation, Takers

# Tests are no thin sample of chance behaviour, so the learner should merge states with caution.
CERTAINTY = 20

_VERBS = {"future": "followed-by", "past": "preceded-by"}


def sequences(takers: Takers) -> list[Events]:
    return sorted({events_of(path.split()) for path in takers})


def learn(function: str, takers: Takers) -> Model:
    """Every sequence weighs the same, so one more test of the same behaviour changes nothing."""
    from callshape.analyzer import mining

    subject = Subject(function, "calls", component_of(function))
    traces = TraceSet(subject)
    traces.counts = dict.fromkeys(sequences(takers), CERTAINTY)
    return mining.learn(traces)


def illustrate(function: str, run: Observation) -> Model:
    """The same model, with the tests and the lines behind its transitions."""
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
    automaton = _recounted(model.automaton, traces)
    rules = tuple(replace(rule, support=_occurrences(rule.pre[0], traces)) for rule in model.rules)
    return Model(subject, automaton, rules, traces.total, examples.choose(traces, automaton))


def _occurrences(event: str, traces: TraceSet) -> int:
    return sum(events.count(event) * count for events, count in traces.counts.items())


def _recounted(automaton: Automaton, traces: TraceSet) -> Automaton:
    """With counts of tests in place of the weights that it was learned from."""
    taken, ended = Counter[tuple[int, str]](), Counter[int]()
    for events, count in traces.counts.items():
        position = automaton.position()
        for event in events:
            taken.update({(state, event): count for state in position.states})
            position = position[event]
        ended.update(dict.fromkeys(position.states, count))
    transitions = (replace(t, count=taken[t.source, t.event]) for t in automaton.transitions)
    return Automaton(tuple(transitions), {state: ended[state] for state in automaton.accepting})


def write(functions: Mapping[str, Takers]) -> Iterator[str]:
    for function in sorted(functions):
        model = learn(function, functions[function])
        automaton = model.automaton
        yield ""
        yield f"function {function}"
        yield from (f"  step {event}" for event in sorted(automaton.events))
        for (kind, pre), rules in groupby(sorted(model.rules), lambda r: (r.kind, r.pre[0])):
            yield f"  rule {pre} {_VERBS[kind]} {' '.join(rule.post[0] for rule in rules)}"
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
            case ["rule", pre, "followed-by" | "preceded-by" as verb, *posts] if blocks:
                future = verb == _VERBS["future"]
                blocks[-1][1].extend(
                    Rule("future" if future else "past", (pre,), (p,)) for p in posts
                )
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
