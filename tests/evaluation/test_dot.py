from pathlib import Path

import pytest

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.evaluation.dot import read_dot
from callshape.analyzer.evaluation.experiments import PROTOCOLS

OPEN_CLOSE = [
    'digraph { __start0 -> a; a -> b [label=open]; b -> c [label="close"] c [shape=doublecircle]}',
    """\ufeff/* as Graphviz's gallery writes it */ strict DiGraph "a door" {\r
       rankdir=LR; size="8,5"
       node [shape = doublecircle]; 2;
       node [shape = circle];
       1 -> 2 [ label = "clo\\\nse" ];  // the first edge does not leave the start
       0 -> 1 [ label = <<b>open</b>> ];
       "" [shape=none]; "" -> 0
    }""",
    """digraph { subgraph cluster_0 { edge [label=open] a:e -> {b, c} }
       {b c} -> d [color=red; label=close][weight=-1.5]
       # a comment
       d [peripheries=2] }""",
]


def read(tmp_path, text):
    (tmp_path / "a.dot").write_text(text, "utf-8")
    return read_dot(tmp_path / "a.dot")


@pytest.mark.parametrize("text", OPEN_CLOSE)
def test_the_usual_ways_to_draw_an_automaton_mean_the_same(tmp_path, text):
    automaton = read(tmp_path, text)
    assert automaton.accepts(["open", "close"])
    assert not any(map(automaton.accepts, [[], ["open"], ["close"], ["open", "close", "open"]]))


def test_every_state_accepts_where_none_is_marked(tmp_path):
    automaton = read(tmp_path, 'digraph { a -> b [label="SYN / ACK"]; b -> a [label="RST"] }')
    assert automaton.accepts(["SYN / ACK"])
    assert not automaton.accepts(["RST"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "neither"),
        ("graph { a -- b }", "neither"),
        ("digraph { a -> b [label=x]", "the end of the file"),
        ("digraph { a -> b [label=x] } digraph {}", "digraph comes"),
        ("digraph { a }", "no labelled edges"),
        ("digraph { a -> b; b -> c [label=x] }", "a -> b has no label"),
        ("digraph { start -> a; start -> b; a -> b [label=x] }", "2 start states"),
        ("digraph { a -> b [label=x]; c [shape=doublecircle] }", "no path"),
        ("digraph " + "{" * 5000, "nest"),
    ],
)
def test_a_file_that_is_no_automaton_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(CallshapeError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("app", ["cvs", "player"])
def test_the_packaged_protocols_are_those_of_the_demo_apps(app):
    demo = Path(__file__).parents[2] / "demo_apps" / app / "specification.dot"
    assert read_dot(PROTOCOLS / f"{app}.dot") == read_dot(demo)
