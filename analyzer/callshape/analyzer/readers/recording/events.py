"""From the events of one process to calls, by replaying the stack of each thread."""

import json
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from callshape.analyzer.core.calls import Call, Outcome, Receiver, Run
from callshape.analyzer.readers.recording.index import Edge, Index, Stretch, damaged
from callshape.tracer import log

_BLOCK = 1 << 18
_OUTCOMES: tuple[Outcome, ...] = ("returned", "True", "False", "None", "raised", "unfinished")


def calls(index: Index, stretch: Stretch, run: Run) -> Iterator[Call]:
    replay = _Replay(index, run)
    words = chain.from_iterable(_blocks(index, stretch))
    return replay.timed(words) if index.about.times else replay.calls(words)


def _blocks(index: Index, stretch: Stretch) -> Iterator["array[int]"]:
    for offset in range(stretch.start, stretch.end, _BLOCK):
        with index.events.open("rb") as file:  # not kept open, as a Run may be left half read
            file.seek(offset)
            words = array("I", file.read(min(_BLOCK, stretch.end - offset)))
        if sys.byteorder == "big":
            words.byteswap()
        yield words


def _json(words: Iterator[int], count: int) -> Any:
    return json.loads(b"".join(map(log.word, islice(words, count))))


class _Replay:
    """A generator can outlive its caller, whose end is then held back."""

    def __init__(self, index: Index, run: Run) -> None:
        self._run = run
        self._index = index
        self._now = 0
        self._stacks: defaultdict[int, list[Call | None]] = defaultdict(list)
        self._receivers: dict[int, Receiver] = {}
        self._slots: dict[Call, int] = {}  # of the generators that have not ended
        self._parked: dict[int, Call] = {}  # those that are suspended, by slot
        self._leaves: dict[Call | None, tuple[Call, Edge]] = {}  # each caller's last, still open
        self._waits: dict[Call, int] = {}  # how many ends, its own included, a call waits for
        self._held: dict[Call, Outcome] = {}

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
        leaves, waits, slots, parked = self._leaves, self._waits, self._slots, self._parked
        stack = main = stacks[0]
        values, error = None, ""
        try:
            for word in words:
                kind = word & 15
                if kind == 2:  # log.CALL
                    function, site, has_receiver, suspends, relation, spot = edges[word >> 4]
                    caller = stack[-1] if stack and relation != log.DETACHED else None
                    if caller in leaves:
                        leaf, edge = leaves[caller]
                        if relation and spot == edge.spot and leaf.function.kind == "callback":
                            caller = leaf
                        else:
                            yield from self._end_leaf(caller, "returned")
                    call = Call(function, caller, site)
                    if has_receiver:
                        slot = next(words)
                        call.receiver = receivers.get(slot) or self._stray(slot, call)
                    if values is not None:
                        call.values, values = values, None
                    if suspends:
                        self._run.threaded |= suspends == "coroutine"
                        yield from self._occupy(next(words) >> 4, call)
                    stack.append(call)
                    stack = main
                    yield call
                elif kind == 1:  # log.END
                    ending = stacks[word >> 7] if word >> 7 else main
                    ended = ending.pop() if ending else None
                    if not ending and ending is not main:
                        del stacks[word >> 7]
                    if ended is None:
                        pass  # it began before this Run
                    elif (outcome := word >> 4 & 7) == log.SUSPENDED:
                        parked[slots[ended]] = ended
                    else:
                        if error:
                            ended.error = error
                        if values:
                            ended.values = {**(ended.values or {}), **values}
                        if ended in leaves or ended in waits:
                            yield from self._end(ended, _OUTCOMES[outcome])
                        else:
                            ended.outcome = _OUTCOMES[outcome]
                            yield ended
                    values, error = None, ""
                elif kind == log.LEAF:
                    caller = stack[-1] if stack else None
                    stack = main
                    if caller in leaves:
                        yield from self._end_leaf(caller, "returned")
                    edge = edges[word >> 4]
                    leaves[caller] = (call := Call(edge[0], caller, edge[1])), edge
                    yield call
                    if caller is None:
                        yield from self._end_leaf(None, "returned")
                elif kind == log.OBJECT:
                    slot, serial = next(words), next(words)
                    receivers[slot] = self._index.receiver(slot, serial, word >> 4)
                elif kind == log.RESUME:
                    stack.append(parked.pop(word >> 4, None))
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
        self, kind: int, argument: int, words: Iterator[int], top: Call | None
    ) -> Iterator[Call]:
        if kind == log.TIME:
            self._now = next(words) | next(words) << 32
        elif kind == log.LEAF_RAISED:
            edge = self._index.edges[argument]
            if top in self._leaves and self._leaves[top][1].spot == edge.spot:
                yield from self._end_leaf(top, "raised")
        else:
            raise ValueError(kind)

    def _stray(self, slot: int, call: Call) -> Receiver:
        """Another thread announced this object just before the Run began."""
        return self._receivers.setdefault(slot, Receiver(call.function.component))

    def _occupy(self, slot: int, call: Call) -> Iterator[Call]:
        """Put a call in a slot. A generator that was there has been dropped unfinished."""
        self._slots[call] = slot
        self._waits[call] = 1
        above = call.caller
        while above is not None and above not in self._waits:
            self._waits[above] = 2
            above = above.caller
        if above is not None:
            self._waits[above] += 1
        if before := self._parked.pop(slot, None):
            yield from self._end(before, "unfinished")

    def _end_leaf(self, caller: Call | None, outcome: Outcome) -> Iterator[Call] | tuple[Call]:
        leaf = self._leaves.pop(caller)[0]
        if leaf in self._waits:
            return self._end(leaf, outcome)
        leaf.outcome = outcome
        return (leaf,)

    def _end(self, call: Call, outcome: Outcome) -> Iterator[Call]:
        if call in self._leaves:
            yield from self._end_leaf(call, "returned")
        call.ended = self._now
        if call not in self._waits:
            call.outcome = outcome
            yield call
            return
        self._held[call] = outcome
        self._slots.pop(call, None)
        waiting: Call | None = call
        while waiting is not None:
            self._waits[waiting] -= 1
            if self._waits[waiting]:
                return
            del self._waits[waiting]
            waiting.outcome = self._held.pop(waiting)
            yield waiting
            waiting = waiting.caller

    def _end_all(self) -> Iterator[Call]:
        running = [call for stack in self._stacks.values() for call in reversed(stack)]
        for call in running:
            if call in self._leaves:
                yield from self._end_leaf(call, "unfinished")
        for call in (*running, *self._slots):
            if call is not None and call.outcome is None and call not in self._held:
                yield from self._end(call, "unfinished")
