import json
import re

import networkx
import pytest

from callshape.analyzer.reports import exports
from report_samples import AWKWARD, awkward, guarded, lost_call


def test_json_describes_the_automaton():
    (model,) = json.loads(exports.json([guarded()]))["models"]
    assert (model["name"], model["start"], model["accepting"]) == ("traces", 0, [3])
    assert [
        (t["source"], t["event"], t["target"], t.get("guard")) for t in model["transitions"]
    ] == [
        (0, "withdraw", 1, "amount <= 500"),
        (0, "withdraw", 2, "amount > 500"),
        (1, "pay", 3, None),
        (2, "refuse", 3, None),
    ]


@pytest.mark.parametrize(
    ("export", "edge"),
    [
        (exports.dot, 's0 -> s1 [label="withdraw [amount <= 500]"]'),
        (exports.mermaid, 'm0_s0 -->|"withdraw #91;amount #60;#61; 500#93;"| m0_s1'),
        (exports.graphml, '<data key="guard">amount &lt;= 500</data>'),
    ],
)
def test_every_format_has_the_guards(export, edge):
    assert edge in export([guarded()])


def test_graphml_keeps_models_apart_and_names_as_text():
    models = awkward().models[:2]
    graph = networkx.parse_graphml(exports.graphml(models))
    assert networkx.number_weakly_connected_components(graph) == 2
    assert [event for *_, event in graph.edges(data="event")] == [*AWKWARD.values()] * 2
    assert sum(start for _, start in graph.nodes(data="start")) == 2


def test_mermaid_spells_every_special_character_as_a_code():
    labels = re.findall(r'-->\|"([\w .#;]*)"\|', exports.mermaid(awkward().models[:1]))
    decoded = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels]
    assert decoded == list(AWKWARD.values())


def test_dot_gives_each_model_its_own_states():
    text = exports.dot(lost_call().models)
    assert 'm0_s0 -> m0_s1 [label="Store.write"]' in text
    assert 'm1_s0 -> m1_s1 [label="file.write"]' in text
