"""Reports to render."""

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.guards import Bound, Guard
from callshape.analyzer.core.model import Example, Model
from callshape.analyzer.core.report import AlignedTransition, Alignment, Report, Verdict
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Site, Subject

# Each name as it is, and as it must be shown.
AWKWARD = {
    "</script><script>window.ran=1</script>": None,
    "<!--<script><img src=x onerror=window.ran=1>": None,
    "\"double\" 'single' \\N \\": None,
    "[bold]b[/bold] :smile: {0} {{x}}": None,
    "&amp; %0A #35; a,b|c": None,
    "```` [a](b) @someone": None,
    "日本語 é 🙂": None,
    "one\n::error::two\r": "one\\n::error::two\\r",
    "\x1b[31mred\x07\0\u202e\u2028": "\\x1b[31mred\\x07\\x00\\u202e\\u2028",
}
AWKWARD = {name: shown or name for name, shown in AWKWARD.items()}
TEST = "tests/test_store.py::test_write"
WRITE, SAVE = "shop.store:Store.write", "shop.cart:Cart.save"


def chain(subject, events, count=1, **fields):
    """A model of one sequence."""
    edges = [(n, event, n + 1, count) for n, event in enumerate(events)]
    return Model(subject, Automaton.build(0, {len(events): count}, edges), traces=count, **fields)


def function(name, events, count=1, **fields):
    subject = Subject(name, "calls", name.rpartition(".")[0], Site("shop/store.py", 10))
    return chain(subject, events, count, **fields)


def guarded():
    small, large = (Guard(((Bound("amount", relation, 500),),)) for relation in ("<=", ">"))
    edges = [(0, "withdraw", 1, 9, small), (0, "withdraw", 2, 1, large)]
    edges += [(1, "pay", 3, 9), (2, "refuse", 3, 1)]
    return Model(Subject(), Automaton.build(0, {3: 10}, edges), traces=10)


def lost_call():
    """Store.write has lost os.fsync."""
    now = "file.write", "file.flush", "file.close"
    sites = tuple(Site("shop/store.py", line) for line in (11, 12, 13))
    rules = Rule("future", now[:1], now[1:2], 77), Rule("future", now[:1], now[2:], 77)
    write = function(WRITE, now, 77, rules=rules, examples=(Example(now, 77, (TEST,), sites),))
    lost = Finding(
        "lost",
        "fail",
        "Store.write",
        "Store.write no longer calls os.fsync",
        WRITE,
        Site("shop/store.py", 10),
        edited=True,
        details=(
            ("was", "write flush fsync close"),
            ("now", "write flush close"),
            ("see", f"pytest {TEST}"),
            ("accept", "analyze accept 3f2a"),
        ),
        traces=(TEST,),
        count=77,
        path=(*now[:2], "os.fsync", now[2]),
        departure=2,
    )
    note = Finding("changed", "note", "Cart.save", "Cart.save calls in another order", SAVE)
    arrows = [(0, now[0], 1, "both"), (1, now[1], 2, "both"), (2, now[2], 4, "new")]
    arrows += [(2, "os.fsync", 3, "old"), (3, now[2], 4, "old")]
    states = "both", "both", "both", "old", "both"
    aligned = Alignment(WRITE, states, {4: "both"}, tuple(AlignedTransition(*a) for a in arrows))
    models = [function(SAVE, [WRITE, "list.clear"], 5), write]
    return Report("shop", models, [lost, note], ["3 tests were left out"], [aligned])


def awkward():
    """A report with an awkward name wherever a user's text can stand."""
    names = tuple(AWKWARD)
    models, findings = [], []
    for name in names:
        site, rules = Site(name, 1), (Rule("future", (name,), (name,), 1),)
        example = Example(names, 1, (name,), (site,) * len(names))
        subject = Subject(name, "calls", name, site)
        models.append(chain(subject, names, rules=rules, examples=(example,)))
        details = ("was", name), ("now", name), ("see", name)
        findings.append(Finding("novel", "fail", name, name, name, site, True, details, path=names))
    verdicts = [Verdict(name, True, name, 1.0) for name in names]
    return Report(names[0], models, findings, names, surprising=verdicts, verdicts=verdicts)
