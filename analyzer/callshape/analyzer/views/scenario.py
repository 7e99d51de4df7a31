"""One trace for each run: the calls that cross from one component to another."""

from collections.abc import Iterable, Iterator

from callshape.analyzer.core.calls import Call, Run
from callshape.analyzer.core.traces import Subject, Trace

SUBJECT = Subject("scenario", "scenario")


def cut(runs: Iterable[Run]) -> Iterator[Trace]:
    for run in runs:
        events, sites, valued = list[str](), [], {}
        for call in run.calls:
            if call.outcome is None and _crosses(call):
                if call.values is not None:
                    valued[len(events)] = call
                events.append(call.function.name)
                sites.append(call.site or call.function.site)
        if events:
            values = (
                tuple((valued[i].values or {}) if i in valued else {} for i in range(len(events)))
                if valued
                else None
            )
            yield Trace(run.id, tuple(events), SUBJECT, True, values, tuple(sites), run.concurrent)


def _crosses(call: Call) -> bool:
    kind, caller = call.function.kind, call.caller
    if kind == "function" or kind == "property":
        return caller is None or caller.function.component != call.function.component
    return kind == "span"
