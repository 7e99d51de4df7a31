"""From spans in any order to call trees."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from callshape.analyzer.core.calls import Call, Run
from callshape.analyzer.core.names import counted
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.spans import Span
from callshape.analyzer.readers.spans.overlap import arrange, top_down
from callshape.analyzer.readers.streams import Input

_start = attrgetter("start")


class Forest:
    """The spans of some files, by trace. No trace is whole before the last span is read."""

    def __init__(self) -> None:
        self._traces: list[tuple[Input, list[Span]]] = []
        self._latest: dict[str, list[Span]] = {}

    def add(self, source: Input, spans: Iterable[Span]) -> None:
        traces: dict[str, list[Span]] = defaultdict(list)
        for span in spans:
            traces[span.trace.lstrip("0")].append(span)
        if not traces:
            raise source.error("there are no spans in it")
        if "" in traces:
            raise source.error(f"the span {traces[''][0].function.name!r} has no trace id")
        for trace, found in traces.items():
            earlier = self._latest.get(trace)
            # Two files that each hold the whole trace are two runs.
            if earlier is None or not _roots(earlier).isdisjoint(_roots(found)):
                self._traces.append((source, found))
                self._latest[trace] = found
            else:
                earlier += found

    def runs(self) -> Iterator[Run]:
        repeats, orphans = Counter[Input](), Counter[Input]()
        for source, given in self._traces:
            spans = _distinct(given)
            repeats[source] += len(given) - len(spans)
            roots, name = _link(spans), clean(spans[0].trace)
            if len(top_down(roots)) < len(spans):
                raise source.error(f"the parents of the spans in trace {name} form a loop")
            lost = sum(root.parent not in ("", root.id) for root in roots)
            orphans[source] += lost
            # One service's own export has a single root, whose parent lies in its caller.
            yield run_of(source, name, roots, not lost or len(roots) == 1)
            given.clear()
        for source, count in (+repeats).items():
            source.notice(f"left out {counted(count, 'span')} that stood twice")
        for source, count in (+orphans).items():
            source.notice(f"the parent of {counted(count, 'span')} is not in the input")


def _roots(spans: list[Span]) -> set[bool]:
    """For the spans without parent: whether each is a server, and so may be the half of one."""
    return {span.server for span in spans if not span.parent}


def _distinct(spans: list[Span]) -> list[Span]:
    """Exporters send a batch again when they get no answer."""
    return list({(s.id, s.parent, s.function, s.start, s.end, s.server): s for s in spans}.values())


def _link(spans: list[Span]) -> list[Span]:
    """Put each span under its parent, and return those whose parent is not there."""
    # The two halves of a call can share an id. The server then lies inside the client, and
    # takes the children that ran in its own service.
    clients: dict[str, list[Span]] = defaultdict(list)
    servers: dict[tuple[str, str | None], list[Span]] = defaultdict(list)
    for span in sorted(spans, key=_start):
        key = span.id.lstrip("0")
        if span.server:
            servers[key, span.function.component].append(span)
            servers[key, None].append(span)
        else:
            clients[key].append(span)
    roots: list[Span] = []
    for span in spans:
        own, above = span.id.lstrip("0"), span.parent.lstrip("0")
        parents = clients.get(own) if span.server and own else None
        if not parents and above not in ("", own):
            parents = (
                servers.get((above, span.function.component))
                or clients.get(above)
                or servers.get((above, None))
            )
        (_running_at(span.start, parents).children if parents else roots).append(span)
    return roots


def _running_at(time: int, spans: list[Span]) -> Span:
    """Of spans with the same id, the last to have begun by then."""
    return spans[max(0, bisect_right(spans, time, key=_start) - 1)]


def run_of(source: Input, name: str, roots: list[Span], complete: bool) -> Run:
    pairs, all_noted = arrange(roots)
    if not all_noted:
        source.notice(
            f"too many differently named spans overlap in {name} to note every pair; "
            "do the names hold ids?"
        )
    return Run(name, _calls(roots), complete, pairs)


def _calls(roots: list[Span]) -> Iterator[Call]:
    stack: list[tuple[Span, Call]] = []
    todo = [iter(roots)]
    while todo:
        if (span := next(todo[-1], None)) is not None:
            call = Call(span.function, stack[-1][1] if stack else None, values=span.values)
            stack.append((span, call))
            todo.append(iter(span.children))
            yield call
            continue
        todo.pop()
        if stack:
            ended, call = stack.pop()
            call.outcome = ended.outcome
            yield call
