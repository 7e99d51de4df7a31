"""Who calls whom, from the models of the `calls` view."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import printable, shorten
from callshape.tracer.program.resources import BY_OWNER

CONTAINERS = {
    known.component
    for owner in BY_OWNER.values()
    for known in owner.values()
    if known.kind == "mutator"
}


class Component(Struct):
    label: str
    models: list[int]  # none for what lies outside the traced code


class Link(Struct):
    source: int
    target: int
    count: int


class ComponentMap(Struct):
    components: list[Component]
    edges: list[Link]


def component_map(models: Sequence[Model]) -> ComponentMap:
    callers = {n: model for n, model in enumerate(models) if model.subject.view == "calls"}
    homes = {model.name: model.subject.component for model in callers.values()}
    members: dict[str, list[int]] = defaultdict(list)
    calls: dict[tuple[str, str], int] = defaultdict(int)
    for number, model in callers.items():
        home = homes[model.name]
        members[home].append(number)
        for transition in model.automaton.transitions:
            callee = homes.get(transition.event) or _outside(transition.event)
            if callee and callee != home:
                calls[home, callee] += transition.count
    labels = shorten(sorted({*members, *(callee for _, callee in calls)}))
    numbers = {name: number for number, name in enumerate(labels)}
    return ComponentMap(
        [Component(printable(label), members[name]) for name, label in labels.items()],
        [Link(numbers[caller], numbers[callee], n) for (caller, callee), n in calls.items()],
    )


def _outside(event: str) -> str:
    """`os` for `os.fsync`. Containers are left out, as nearly everything changes one."""
    owner = event if event == "callback" else event.rpartition(".")[0]
    return "" if owner in CONTAINERS else owner
