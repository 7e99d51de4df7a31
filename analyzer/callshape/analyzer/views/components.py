"""Regroups functions into the components that the settings name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from callshape.analyzer.core.calls import Call, Function, Run
from callshape.analyzer.core.names import matches


def regroup(runs: Iterable[Run], components: Mapping[str, Sequence[str]]) -> Iterator[Run]:
    """A function joins the first component with a pattern for its name or its owner."""

    @cache
    def moved(function: Function) -> Function:
        names = function.name, function.component
        for component, patterns in components.items():
            if any(matches(name, pattern) for name in names for pattern in patterns):
                return replace(function, component=component)
        return function

    def calls(run: Run) -> Iterator[Call]:
        for call in run.calls:
            call.function = moved(call.function)
            yield call

    for run in runs:
        yield replace(run, calls=calls(run)) if components else run
