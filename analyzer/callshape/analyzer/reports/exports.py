"""Models in the formats of other tools."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

lazy import networkx

from callshape.analyzer.core.automaton import START, Transition
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import printable
from callshape.analyzer.reports.formats.json import dumps


def json(models: Sequence[Model]) -> str:
    return dumps({"models": [_described(model) for model in models]})


def dot(models: Sequence[Model]) -> str:
    """One graph, with a cluster for each model if there are several."""
    lines = ["digraph callshape {", "  rankdir=LR", "  node [shape=circle]"]
    for index, model in enumerate(models):
        body = _dot_body(model, f"m{index}_" if len(models) > 1 else "")
        if len(models) > 1:
            lines += [f"  subgraph cluster_{index} {{", *(f"    {line}" for line in body), "  }"]
        else:
            lines += (f"  {line}" for line in body)
    return "\n".join([*lines, "}\n"])


def mermaid(models: Sequence[Model]) -> str:
    """One flowchart, with a subgraph for each model."""
    lines = ["flowchart LR"]
    for index, model in enumerate(models):
        lines.append(f"  subgraph m{index}[{_mermaid_text(model.title)}]")
        lines += (f"    {line}" for line in _mermaid_body(model, f"m{index}_"))
        lines.append("  end")
    return "\n".join(lines) + "\n"


def graphml(models: Sequence[Model]) -> str:
    """One graph, whose nodes say which model they belong to."""
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for index, model in enumerate(models):
        name, automaton = printable(model.name), model.automaton
        for state in range(automaton.size):
            marks = {"start": state == START, "accepting": state in automaton.accepting}
            graph.add_node(f"m{index}_{state}", model=name, state=state, **marks)
        for number, t in enumerate(automaton.transitions):
            data = {"event": printable(t.event), "label": _label(model, t), "count": t.count}
            guard = {} if t.guard is None else {"guard": printable(str(t.guard))}
            source, target = f"m{index}_{t.source}", f"m{index}_{t.target}"
            graph.add_edge(source, target, f"m{index}_t{number}", **data, **guard)
    return "\n".join(networkx.generate_graphml(graph, named_key_ids=True)) + "\n"


FORMATS: dict[str, Callable[[Sequence[Model]], str]] = {
    "json": json,
    "dot": dot,
    "mermaid": mermaid,
    "graphml": graphml,
}


def _described(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "start": START,
        "accepting": sorted(model.automaton.accepting),
        "transitions": [
            {"source": t.source, "event": t.event, "target": t.target, "count": t.count}
            | ({} if t.guard is None else {"guard": str(t.guard), "guard_data": t.guard})
            for t in model.automaton.transitions
        ],
    }


def _label(model: Model, transition: Transition) -> str:
    guard = "" if transition.guard is None else f" [{transition.guard}]"
    return printable(model.label(transition.event) + guard)


def _dot_body(model: Model, prefix: str) -> Iterator[str]:
    yield f"label={_dot_text(printable(model.title))}"
    yield f"{prefix}start [shape=point]"
    for state in range(model.automaton.size):
        shape = " shape=doublecircle" if state in model.automaton.accepting else ""
        yield f"{prefix}s{state} [label={state}{shape}]"
    yield f"{prefix}start -> {prefix}s{START}"
    for t in model.automaton.transitions:
        yield f"{prefix}s{t.source} -> {prefix}s{t.target} [label={_dot_text(_label(model, t))}]"


def _dot_text(text: str) -> str:
    # Graphviz reads entities, and backslash codes such as \N, inside quoted labels.
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _mermaid_body(model: Model, prefix: str) -> Iterator[str]:
    for state in range(model.automaton.size):
        rings = 3 if state in model.automaton.accepting else 2
        yield f"{prefix}s{state}{'(' * rings}{state}{')' * rings}"
    yield f"{prefix}start([start]) --> {prefix}s{START}"
    for t in model.automaton.transitions:
        yield f"{prefix}s{t.source} -->|{_mermaid_text(_label(model, t))}| {prefix}s{t.target}"


def _mermaid_text(text: str) -> str:
    codes = (c if c.isalnum() or c in " ." else f"#{ord(c)};" for c in printable(text) or " ")
    return f'"{"".join(codes)}"'
