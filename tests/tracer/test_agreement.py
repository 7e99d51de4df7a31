"""Generated programs give the same calls under each hook, and those that they really made."""

import asyncio
import gc
import random
import sys

import pytest

from callshape.tracer import instrument

HOOKS = ["profile", "monitoring"] if sys.version_info >= (3, 12) else ["profile"]
KINDS = ("plain", "method", "property", "generator", "coroutine", "stream")

USES = {
    "plain": ["{f}()", "[{f}() for _ in 'ab']", "any({f}() for _ in 'ab')", "{f}(*[], **{{}})"],
    "method": ["BOX.{f}()", "Box().{f}()", "sorted([BOX], key=Box.{f})", "outside(BOX.{f})"],
    "property": ["BOX.{f}", "outside(getattr, BOX, '{f}')"],
    "generator": [
        "list({f}())",
        "next({f}(), None)",
        "for _ in {f}(): BOX.items.append(1)",
        "g = {f}(); next(g, None); g.throw(KeyError)",
        "KEPT.append(g := {f}()); next(g, None)",
        "KEPT and next(KEPT.pop(), None)",
    ],
    "coroutine": ["await {f}()", "await asyncio.gather({f}(), return_exceptions=True)"],
    "stream": ["[x async for x in {f}()]", "g = {f}(); await anext(g, None); await g.aclose()"],
}
STEPS = ["BOX.items.append(1)", "[].pop()", "with LOCK: pass", "outside(int)", "raise KeyError"]


def write_program(seed, size=9):
    """Functions that call only later ones, and each note their name when they begin."""
    chance = random.Random(seed)
    kinds = ["coroutine", *chance.choices(KINDS, k=size - 1)]
    functions, members = [], []
    for number, kind in enumerate(kinds):
        is_async = kind in ("coroutine", "stream")
        callees = [n for n in range(number + 1, size) if is_async or kinds[n] not in KINDS[4:]]
        steps = STEPS + ["yield 1"] * 4 * (kind in ("generator", "stream"))
        steps += ["await asyncio.sleep(0)"] * 2 * is_async
        body = [f"BEGUN[len(BEGUN):] = ['f{number}']"]
        for _ in range(chance.randint(2, 4)):
            step = chance.choice(steps)
            if callees and chance.random() < 0.6:
                callee = chance.choice(callees)
                step = chance.choice(USES[kinds[callee]]).format(f=f"f{callee}")
            handler = chance.choice(["", "except LookupError: pass", "finally: set().add(1)"])
            body += ["try:", f"  {step}", handler] if handler else [step]
        result = chance.choice([True, False, None, 5])
        body.append("yield 2" if kind in ("generator", "stream") else f"return {result}")
        in_class = kind in ("method", "property")
        lines = ["@property"] * (kind == "property")
        lines += [f"{'async ' * is_async}def f{number}({'self' * in_class}):"]
        (members if in_class else functions).extend(lines + [f"  {line}" for line in body])
    head = ["import asyncio, threading", "BEGUN, KEPT, LOCK = [], [], threading.Lock()"]
    box = ["class Box:", "  items = []", *(f"  {line}" for line in members), "BOX = Box()"]
    return "\n".join(head + box + functions)


def play(project, source, wrapped=False):
    shop = project.load(source)
    shop.outside = lambda function, *arguments: function(*arguments)
    if wrapped:
        instrument(shop)

    async def drive():
        results = await asyncio.gather(shop.f0(), shop.f0(), return_exceptions=True)
        return [type(result) if isinstance(result, Exception) else result for result in results]

    gc.disable()  # it would close the generators that earlier programs left open
    try:
        with project.recording([] if wrapped else ["shop"]):
            results = asyncio.run(drive())
    finally:
        gc.enable()
    assert project.complete
    return results, list(shop.BEGUN), project.calls


def described(calls, kinds=None):
    calls = [call for call in calls if kinds is None or call.function.kind in kinds]
    numbers, objects = {call: number for number, call in enumerate(calls)}, {}

    def caller(call):
        return numbers.get(call.caller, call.caller and numbers.get(call.caller.caller))

    return [
        (c.function, caller(c), c.outcome, objects.setdefault(c.receiver, len(objects)), c.site)
        for c in calls
    ]


@pytest.mark.parametrize("seed", range(40))
def test_the_hooks_and_the_wrappers_agree(make_project, seed):
    source = write_program(seed)
    results, begun, calls = play(make_project(HOOKS[-1]), source)
    traced = [call for call in calls if call.function.kind in ("function", "property")]
    assert [call.function.name[-2:] for call in traced] == begun
    assert described(play(make_project(HOOKS[0]), source)[2]) == described(calls)

    wrapped = play(make_project("auto"), source, wrapped=True)
    assert wrapped[:2] == (results, begun)
    assert [row[:4] for row in described(wrapped[2])] == [
        row[:4] for row in described(calls, ("function", "property"))
    ]
