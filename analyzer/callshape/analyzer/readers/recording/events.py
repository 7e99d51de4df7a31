"""From the events of one process to calls, by replaying the stack of each thread."""

import json
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, cast

from callshape.analyzer.core.calls import Call, Outcome, Receiver, Run
from callshape.analyzer.readers.recording.index import Edge, Index, Stretch, damaged
from callshape.tracer.storage import log

_BLOCK = 1 << 18
# In the order of the log's numbers. The last is for a call that is only suspended.
_OUTCOMES: tuple[Outcome | None, ...]
_OUTCOMES = "returned", "True", "False", "None", "raised", "unfinished", None


def calls(index: Index, stretch: Stretch, run: Run) -> Iterator[Call]:
    replay = _Replay(index, run)
    words = chain.from_iterable(_blocks(index, stretch))
    return replay.timed(words) if index.about.times else replay.calls(words)


def _blocks(index: Index, stretch: Stretch) -> Iterator[array[int]]:
    for offset in range(stretch.start, stretch.end, _BLOCK):
        with index.events.open("rb") as file:  # not kept open, as a Run may be left half read
            file.seek(offset)
            words = array("I", file.read(min(_BLOCK, stretch.end - offset)))
        if sys.byteorder == "big":
            words.byteswap()
        yield words


def _json(words: Iterator[int], count: int) -> Any:
    return json.loads(b"".join(map(log.word, islice(words, count))))


def _calls_back(leaf: Edge, edge: Edge) -> bool:
    return leaf.spot == edge.spot and leaf.function.kind == "callback"


class _Call(Call):
    caller: _Call | None
    step: Edge = cast(Edge, None)
    leaf: _Call | None = None  # its last call outside, which is open until the next event
    waits: int = 0  # for how many ends, its own included, if a generator is below it


class _Replay:
    """A generator can outlive its caller, whose end is then held back."""

    def __init__(self, index: Index, run: Run) -> None:
        self._run = run
        self._index = index
        self._now = 0
        self._stacks: defaultdict[int, list[_Call | None]] = defaultdict(list)
        self._receivers: dict[int, Receiver] = {}
        self._slots: dict[_Call, int] = {}  # of the generators that have not ended
        self._parked: dict[int, _Call] = {}  # those that are suspended, by slot
        self._held: dict[_Call, Outcome] = {}

    def timed(self, words: Iterator[int]) -> Iterator[Call]:
        for call in self.calls(words):
            if call.outcome is None:
                call.started = self._now
            elif call.function.kind in ("resource", "mutator", "callback"):
                call.ended = call.started
            elif not call.ended:
                call.ended = self._now
            yield call

    def calls(self, words: Iterator[int]) -> Iterator[Call]:
        """The hot loop of every use of a recording: common events are handled in place."""
        edges, stacks, receivers = self._index.edges, self._stacks, self._receivers
        stack = main = stacks[0]
        values, error = None, ""
        try:
            for word in words:
                kind = word & 15
                if kind == 2:  # log.CALL
                    edge = edges[word >> 4]
                    caller = stack[-1] if stack and edge.relation != 2 else None  # log.DETACHED
                    if caller is not None and (leaf := caller.leaf) is not None:
                        if edge.relation and _calls_back(leaf.step, edge):
                            caller = leaf
                        else:
                            yield from self._end_leaf(caller, "returned")
                    receiver = None
                    if edge.has_receiver:
                        receiver = receivers.get(slot := next(words)) or self._stray(slot, edge)
                    call = _Call(edge.function, caller, edge.site, receiver, values, edge)
                    values = None
                    if edge.suspends:
                        self._run.threaded |= edge.suspends == "coroutine"
                        yield from self._occupy(next(words) >> 4, call)
                    stack.append(call)
                    stack = main
                    yield call
                elif kind == 1:  # log.END
                    if word < 128:  # on the main thread
                        ended, outcome = main.pop() if main else None, _OUTCOMES[word >> 4]
                    else:
                        ended, outcome = self._pop(word >> 7), _OUTCOMES[word >> 4 & 7]
                    if ended is None:
                        pass  # it began before this Run
                    elif outcome is None:
                        self._parked[self._slots[ended]] = ended
                    else:
                        if error:
                            ended.error = error
                        if values:
                            ended.values = {**(ended.values or {}), **values}
                        if ended.leaf is not None:
                            yield from self._end_leaf(ended, "returned")
                        if ended.waits:
                            yield from self._end(ended, outcome)
                        else:
                            ended.outcome = outcome
                            yield ended
                    values, error = None, ""
                elif kind == 3:  # log.LEAF
                    caller, edge = stack[-1] if stack else None, edges[word >> 4]
                    stack = main
                    if caller is not None and caller.leaf is not None:
                        yield from self._end_leaf(caller, "returned")
                    yield (call := _Call(edge.function, caller, edge.site, None, None, edge))
                    if caller is None:
                        yield from self._end(call, "returned")
                    else:
                        caller.leaf = call
                elif kind == log.OBJECT:
                    slot, serial = next(words), next(words)
                    receivers[slot] = self._index.receiver(slot, serial, word >> 4)
                elif kind == log.RESUME:
                    stack.append(self._parked.pop(word >> 4, None))
                    stack = main
                elif kind == log.THREAD:
                    stack = stacks[word >> 4]
                    self._run.threaded = True
                elif kind == log.ERROR:
                    error = self._index.names[word >> 4]
                elif kind == log.VALUES:
                    values = dict(_json(words, word >> 4))
                elif word:
                    yield from self._rare(kind, word >> 4, words, stack[-1] if stack else None)
                    stack = stack if kind == log.TIME else main
        except (LookupError, ValueError, TypeError, StopIteration) as cause:
            if self._index.ended or any(words):  # else the process died while writing this event
                raise damaged(
                    self._index.events, "it holds an event that makes no sense"
                ) from cause
        yield from self._end_all()

    def _rare(
        self, kind: int, argument: int, words: Iterator[int], top: _Call | None
    ) -> Iterator[Call]:
        if kind == log.TIME:
            self._now = next(words) | next(words) << 32
        elif kind == log.LEAF_RAISED:
            edge = self._index.edges[argument]
            if top and top.leaf and top.leaf.step.spot == edge.spot:
                yield from self._end_leaf(top, "raised")
        else:
            raise ValueError(kind)

    def _pop(self, thread: int) -> _Call | None:
        stack = self._stacks[thread]
        call = stack.pop() if stack else None
        if not stack:
            del self._stacks[thread]
        return call

    def _stray(self, slot: int, edge: Edge) -> Receiver:
        """Another thread announced this object just before the Run began."""
        receiver = self._index.occupant(slot) or Receiver(edge.function.component)
        return self._receivers.setdefault(slot, receiver)

    def _occupy(self, slot: int, call: _Call) -> Iterator[Call]:
        """Put a call in a slot. A generator that was there has been dropped unfinished."""
        self._slots[call] = slot
        call.waits = 1
        above = call.caller
        while above is not None and not above.waits:
            above.waits = 2
            above = above.caller
        if above is not None:
            above.waits += 1
        if before := self._parked.pop(slot, None):
            yield from self._end(before, "unfinished")

    def _end_leaf(self, caller: _Call, outcome: Outcome) -> Iterable[Call]:
        leaf, caller.leaf = caller.leaf, None
        if leaf is None:
            return ()
        if leaf.waits:
            return self._end(leaf, outcome)
        leaf.outcome = outcome
        return (leaf,)

    def _end(self, call: _Call, outcome: Outcome) -> Iterator[Call]:
        if call.leaf is not None:
            yield from self._end_leaf(call, "returned")
        call.ended = self._now
        if not call.waits:
            call.outcome = outcome
            yield call
            return
        self._held[call] = outcome
        self._slots.pop(call, None)
        waiting: _Call | None = call
        while waiting is not None:
            waiting.waits -= 1
            if waiting.waits:
                return
            waiting.outcome = self._held.pop(waiting)
            yield waiting
            waiting = waiting.caller

    def _end_all(self) -> Iterator[Call]:
        running = [call for stack in self._stacks.values() for call in reversed(stack) if call]
        for call in running:
            yield from self._end_leaf(call, "unfinished")
        for call in (*running, *self._slots):
            if call.outcome is None and call not in self._held:
                yield from self._end(call, "unfinished")
