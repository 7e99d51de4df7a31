import random

from callshape.analyzer.core.calls import Call, Function, Run
from callshape.analyzer.core.traces import Site, group
from callshape.analyzer.views import calls
from callshape.analyzer.views.calls import cut


def node(name, *children, kind="function", outcome="returned", **fields):
    def stream(caller):
        call = Call(Function(name, kind, "m"), caller, **fields)
        yield call
        for child in children:
            yield from child(call)
        call.outcome = outcome
        yield call

    return stream


def traces(root, **fields):
    return {t.subject.name: t for t in cut([Run("run", root(None), **fields)])}


def events(root):
    return {name: " ".join(trace.events) for name, trace in traces(root).items()}


def test_each_public_call_has_a_trace_of_its_direct_calls():
    root = node("m:a", node("m:B.__len__", node("m:c")), node("os.fsync", kind="resource"))
    assert events(root) == {"m:a": "m:B.__len__ os.fsync", "m:B.__len__": "m:c", "m:c": ""}


def test_helpers_closures_and_properties_are_inlined():
    inner = node("m:A.size", node("m:_B.get", node("m:c")), kind="property")
    root = node("_m:a", node("m:A.__help", node("m:a.<locals>.f", inner)))
    assert events(root) == {"_m:a": "m:c", "m:c": ""}


def test_a_helper_that_is_called_from_outside_has_its_own_trace():
    root = node("m:_a", node("callback", node("m:_b", node("m:c")), kind="callback"))
    assert events(root) == {"m:_a": "callback", "m:_b": "m:c", "m:c": ""}


def test_a_call_that_does_not_return_says_so():
    root = node("m:a", node("m:b", outcome="raised"), outcome="unfinished")
    assert events(root) == {"m:a": "m:b unfinished", "m:b": "raise"}


def test_every_span_is_public():
    root = node("web: _a", node("db:_b", kind="span"), kind="span")
    assert events(root) == {"web: _a": "db:_b", "db:_b": ""}


def test_sites_values_and_overlaps_reach_the_trace():
    first = node("m:b", site=Site("m.py", 3), values={"n": 1})
    root = node("m:a", first, node("m:c"), outcome="raised")
    found = traces(root, concurrent=frozenset([("m:b", "m:c"), ("m:b", "m:z")]))
    assert found["m:a"].sites == (Site("m.py", 3), None, None)
    assert found["m:a"].values == ({"n": 1}, {}, {})
    assert found["m:a"].concurrent == {("m:b", "m:c")}
    assert found["m:b"].values is None


def test_counting_equal_calls_first_gives_the_same_sets(monkeypatch):
    monkeypatch.setattr(calls, "BATCH", 3)
    monkeypatch.setattr(calls, "MOST_HELD", 10)
    rng = random.Random(1)

    def tree(depth):
        children = [tree(depth - 1) for _ in range(rng.randint(0, depth))]
        values = rng.choice([None] * 9 + [{"n": depth}])
        return node(rng.choice(["m:a", "m:b", "m:_c"]), *children, values=values)

    roots = [node("m:main", *(tree(4) for _ in range(9))) for _ in range(9)]
    each, counted = (
        list(view(Run(str(number), root(None)) for number, root in enumerate(roots)))
        for view in (cut, calls.tally)
    )
    assert len(counted) < len(each)
    assert list(map(vars, group(counted))) == list(map(vars, group(each)))
