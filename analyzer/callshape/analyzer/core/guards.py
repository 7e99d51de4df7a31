"""Guards: conditions on the values of an event, held as data.

A value that is absent, None or NaN is missing. Only numbers have an order, so a string or a
missing value is neither `<= 5` nor `> 5`. Integers are compared exactly, whatever their size.
"""

import operator
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Literal, TypeGuard

from msgspec import Struct

from callshape.analyzer.core.classifiers import Classifier
from callshape.analyzer.core.names import printable
from callshape.analyzer.core.traces import Trace, Value, Values

Order = Literal["<", "<=", ">=", ">"]
Relation = Literal[Order, "==", "!="]

_ORDERS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">=": operator.ge,
    ">": operator.gt,
}
NUMBERS = int, float


def values_of(trace: Trace) -> tuple[Values, ...]:
    """The values of each event, even of a trace that has none."""
    return trace.values or ({},) * len(trace.events)


def value_of(values: Values, name: str) -> Value:
    value = values.get(name)
    return value if value == value else None


def is_number(value: Value) -> TypeGuard[int | float]:
    return isinstance(value, NUMBERS)


def literal(value: Value) -> str:
    """A value as it would stand in code."""
    if not isinstance(value, str):
        return repr(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{printable(escaped)}"'


class _Condition(Struct, frozen=True, tag=str.lower, omit_defaults=True):
    def holds(self, values: Values, leniently: bool = False) -> bool:
        """Leniently, it is enough that the training values leave it open."""
        raise NotImplementedError


class _Test(_Condition, frozen=True):
    name: str

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


class Bound(_Test, frozen=True):
    """`amount <= 500`"""

    relation: Order
    limit: int | float
    # The nearest training values below and above. The true limit is anywhere between them.
    gap: tuple[int | float, int | float] | None = None

    @property
    def upper(self) -> bool:
        return self.relation.startswith("<")

    def holds(self, values: Values, leniently: bool = False) -> bool:
        if not isinstance(value := values.get(self.name), NUMBERS):
            return False
        if _ORDERS[self.relation](value, self.limit):
            return True
        return leniently and self.gap is not None and self.gap[0] < value < self.gap[1]

    def __str__(self) -> str:
        return f"{self.name} {self.relation} {self.limit!r}"


class Comparison(_Test, frozen=True):
    """`amount > balance`"""

    relation: Relation
    other: str

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, self.other

    def holds(self, values: Values, leniently: bool = False) -> bool:
        left, right = value_of(values, self.name), value_of(values, self.other)
        if self.relation not in _ORDERS:
            return (left == right) == (self.relation == "==")
        return is_number(left) and is_number(right) and _ORDERS[self.relation](left, right)

    def __str__(self) -> str:
        return f"{self.name} {self.relation} {self.other}"


class Among(_Test, frozen=True, dict=True, cache_hash=True):
    """`role == "admin"`, `p1 not in {"a", "n"}`, `coupon is None`"""

    choices: tuple[Value, ...]
    negated: bool = False

    @cached_property
    def _chosen(self) -> frozenset[Value]:
        return frozenset(self.choices)

    def holds(self, values: Values, leniently: bool = False) -> bool:
        return (value_of(values, self.name) in self._chosen) != self.negated

    def __str__(self) -> str:
        choices = ", ".join(map(literal, self.choices))
        if len(self.choices) != 1:
            return f"{self.name} {'not in' if self.negated else 'in'} {{{choices}}}"
        if self.choices[0] is None or isinstance(self.choices[0], bool):
            return f"{self.name} {'is not' if self.negated else 'is'} {choices}"
        return f"{self.name} {'!=' if self.negated else '=='} {choices}"


class Prediction(_Condition, frozen=True):
    """`bayes(amount, balance) == "pay"`"""

    classifier: Classifier
    label: str

    @property
    def names(self) -> tuple[str, ...]:
        return self.classifier.names

    def holds(self, values: Values, leniently: bool = False) -> bool:
        return self.classifier.predict(values) == self.label

    def __str__(self) -> str:
        return f"{self.classifier} == {literal(self.label)}"


Condition = Bound | Comparison | Among | Prediction
Case = tuple[Condition, ...]


class Guard(Struct, frozen=True, cache_hash=True):
    """Holds when all the conditions of one of its cases do."""

    cases: tuple[Case, ...]

    def holds(self, values: Values, leniently: bool = False) -> bool:
        # Plain loops: this runs for every event, and `any` and `all` take three times as long.
        for case in self.cases:
            for condition in case:
                if not condition.holds(values, leniently):
                    break
            else:
                return True
        return False

    def __str__(self) -> str:
        cases = [_terms(case) for case in self.cases]
        return " or ".join(
            f"({' and '.join(terms)})" if min(len(terms), len(cases)) > 1 else " and ".join(terms)
            for terms in cases
        )


def _terms(case: Case) -> list[str]:
    """Two bounds that leave one number read as an equation."""
    limits = Counter((c.name, c.limit) for c in case if isinstance(c, Bound) and "=" in c.relation)
    terms = (
        f"{c.name} == {c.limit!r}"
        if isinstance(c, Bound) and limits[c.name, c.limit] > 1
        else str(c)
        for c in case
    )
    return list(dict.fromkeys(terms)) or ["True"]
