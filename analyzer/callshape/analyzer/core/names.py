"""Names are stored fully qualified, and shortened for people."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

_MODULE = re.compile(r"^[\w.]+:(?=[\w<])")


def short(name: str) -> str:
    """`shop.cart:Cart.add` as `Cart.add`."""
    return _MODULE.sub("", name)


def shorten(names: Iterable[str]) -> dict[str, str]:
    """Shorten each name, except those that would then read the same as another."""
    labels = {name: short(name) for name in names}
    uses = Counter(labels.values())
    return {name: label if uses[label] == 1 else name for name, label in labels.items()}


def is_private(word: str) -> bool:
    """Whether one part of a dotted name is private or anonymous."""
    return word.startswith(("_", "<")) and not (word.startswith("__") and word.endswith("__"))


def matches(name: str, pattern: str) -> bool:
    """Whether a glob fits `shop.cart:Cart.add`, `shop.cart.Cart.add` or `Cart.add`."""
    forms = name, short(name), name.replace(":", ".")
    return any(form == pattern or fnmatchcase(form, pattern) for form in forms)


def printable(text: str) -> str:
    """Spell out what would act instead of showing: newlines, escapes, changes of direction."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def joined(items: Sequence[str], conjunction: str = "and") -> str:
    """`a, b and c`."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    """`1 trace`, `2,000 traces`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
