"""Notes on the training traces: what steering kept out, and what looks like a bug already."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nsmallest

from callshape.analyzer.core.calls import RAISE, UNFINISHED
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import ORIGINS_KEPT, Events, TraceSet
from callshape.analyzer.mining import ktail
from callshape.analyzer.mining.monitor import Monitor
from callshape.analyzer.mining.rules.pairs import PairRules
from callshape.analyzer.mining.steering import broken_rules, witness

SHOWN = 5  # sequences that were kept out, for each model
COMPARED_EVENTS = 10_000  # plain kTail runs on the shortest traces, up to this many events
RARE = 0.05  # the share of traces that may break a rule which nearly all keep
CUT_SHORT = {RAISE, UNFINISHED}


def kept_out(model: Model, traces: TraceSet, k: int) -> Iterator[Finding]:
    """Short sequences that plain kTail accepts, each with a rule of the model that it breaks."""
    if not model.rules or not (sample := _shortest(traces)).counts:
        return
    plain, _ = ktail.learn(sample, k, Monitor(()))
    if plain.same_graph(model.automaton):
        return
    open_rules = sorted(broken_rules(plain, model.rules), key=lambda rule: -rule.support)
    for _ in range(SHOWN):
        if not open_rules:
            return
        rule = open_rules[0]
        path = witness(plain, rule)
        open_rules = [other for other in open_rules if other.broken_at(path) is None]
        if not model.automaton.accepts(path):
            departure = rule.broken_at(path) or 0
            yield Finding(
                "spurious",
                "note",
                model.title,
                model.about(f"steering kept out {_violation(model, rule)}"),
                model.name,
                model.subject.site,
                details=(
                    ("trace", model.spell(path, departure)),
                    ("rule", rule.sentence(model.label)),
                ),
                path=path,
                departure=departure,
            )


def _violation(model: Model, rule: Rule) -> str:
    pre, post = rule.sides(model.label)
    return f"{pre} without {'a later' if rule.kind == 'future' else 'an earlier'} {post}"


def _shortest(traces: TraceSet) -> TraceSet:
    sample, room = TraceSet(traces.subject), COMPARED_EVENTS
    longest = max(map(len, nsmallest(COMPARED_EVENTS // 10, traces.counts, key=len)))
    for trace in sorted(sorted(t for t in traces.counts if len(t) <= longest), key=len):
        if (room := room - len(trace)) < 0:
            break
        sample.counts[trace] = 1
    return sample


def suspects(model: Model, pairs: PairRules) -> Iterator[Finding]:
    """Training traces that break a rule which nearly all others keep. One note for each group."""
    traces = pairs.traces
    by_culprits: dict[tuple[Events, ...], list[tuple[float, Rule]]] = defaultdict(list)
    reach: dict[str, int] = {}
    for rule, culprits in pairs.nearly_holding(RARE):
        (pre,), (post,) = rule.pre, rule.post
        if traces.subject.view == "calls" and (
            post in CUT_SHORT or all(trace[-1] in CUT_SHORT for trace in culprits)
        ):
            continue  # a call that an exception cuts short is bound to skip something
        breaking = sum(traces.counts[trace] for trace in culprits)
        if pre not in reach:
            reach[pre] = sum(n for trace, n in traces.counts.items() if pre in trace)
        if breaking <= RARE * reach[pre] and (
            (min(pre, post), max(pre, post)) not in traces.concurrent
        ):
            by_culprits[tuple(sorted(culprits))].append((pairs.imbalance(pre, post), rule))
    told: set[Events] = set()
    for group in sorted(by_culprits, key=lambda group: (-len(group), group)):
        if not told.issuperset(group):
            told.update(group)
            _, rule = min(by_culprits[group])
            yield _suspect(model, traces, rule, group, reach[rule.pre[0]])


def _suspect(
    model: Model, traces: TraceSet, rule: Rule, culprits: tuple[Events, ...], reach: int
) -> Finding:
    path, count = min(culprits, key=len), sum(traces.counts[trace] for trace in culprits)
    departure = rule.broken_at(path) or 0
    sites = traces.sites.get(path)
    return Finding(
        "suspect",
        "note",
        model.title,
        model.about(f"{count:,} of {counted(reach, 'trace')} had {_violation(model, rule)}"),
        model.name,
        (sites[departure] if sites else None) or model.subject.site,
        details=(("trace", model.spell(path, departure)),),
        traces=tuple(dict.fromkeys(o for t in culprits for o in traces.origins[t]))[:ORIGINS_KEPT],
        count=count,
        path=path,
        departure=departure,
    )
