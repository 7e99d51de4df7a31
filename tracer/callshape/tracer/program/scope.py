"""Which code is recorded, and what it is called."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import translate
from typing import Any, Literal, NamedTuple

from callshape.tracer.storage.folder import Plan
from callshape.tracer.storage.system import Real

Place = Literal[
    "traced",
    "generated",  # made at run time for a traced module, such as the methods of a dataclass
    "project",  # the user's other code, such as tests: its functions can be callbacks
    "standard",
    "scheduler",  # an event loop or the import system: it does not run code for its caller
    "other",
]

_STANDARD = (os.path.dirname(re.__path__[0]) + os.sep, "<frozen ")
_TRACER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
_SCHEDULERS = re.compile(r"(asyncio|trio|curio|uvloop)(\.|$)|importlib\._boot|_frozen_importlib")
_MAIN = ("__main__", "__mp_main__")


class Module(NamedTuple):
    name: str
    file: str  # relative to the root, if it lies within
    place: Place


class Scope:
    def __init__(self, plan: Plan, on_match: Callable[[str], None]) -> None:
        self.outside: set[str] = set()  # files that are known to hold nothing to trace
        self._plan = plan
        self._on_match = on_match
        self._unmatched = set(plan.packages)
        self._roots = tuple(os.path.join(r, "") for r in (plan.root, os.path.realpath(plan.root)))
        self._excluded_paths: set[str] = set()
        self._is_excluded = _matcher(plan.exclude)
        self._wants_values = _matcher(plan.values)
        self._modules: dict[str, Module] = {}
        self._main = "__main__"

    def module(self, filename: str, namespace: Mapping[str, Any]) -> Module:
        """The module of code that was compiled from `filename` and runs in these globals."""
        if found := self._modules.get(filename):
            return found
        name = dict.get(namespace, "__name__")  # type: ignore[call-overload]
        if type(name) is not str:
            return Module("", self._relative(filename), "other")
        if filename.startswith("<") and not filename.startswith(_STANDARD):
            return self._without_file(name, filename, namespace)
        path = Real.normpath(Real.join(self._plan.root, filename))
        if name in _MAIN:
            name = self._main = _name_of_main(path, namespace)
        file = namespace.get("__file__")  # Cython makes up frames for profilers
        is_compiled = type(file) is str and file.endswith((".so", ".pyd"))
        place = "other" if is_compiled else self._place(name, filename, path)
        found = self._modules[filename] = Module(name, self._relative(path), place)
        if place != "traced":
            self.outside.add(filename)
        return found

    def exclude(self, path: str) -> None:
        self._excluded_paths |= {os.path.abspath(path), os.path.realpath(path)}
        for filename, module in list(self._modules.items()):
            if module.place == "traced":
                self._modules.pop(filename, None)

    def wants_values(self, name: str) -> bool:
        spellings = name, name.replace(":", "."), name.partition(":")[2]
        return bool(self._plan.values) and any(map(self._wants_values, spellings))

    def spell(self, module: str) -> str:
        """A script is named for its file, as it would be if it were imported."""
        return self._main if module in _MAIN else module

    def _without_file(self, name: str, filename: str, namespace: Mapping[str, Any]) -> Module:
        file = namespace.get("__file__")
        if type(file) is str and not file.startswith("<"):
            home = self.module(file, namespace)
            return Module(home.name, filename, "generated" if home.place == "traced" else "other")
        return Module(name, filename, "project" if name in _MAIN and file is None else "other")

    def _place(self, name: str, filename: str, path: str) -> Place:
        if path.startswith(_TRACER):
            return "other"
        installed = _INSTALLED.search(path)
        standard = filename.startswith(_STANDARD) and not installed
        packages = [p for p in self._plan.packages if f"{name}.".startswith(f"{p}.")]
        own = self._plan.project and path.startswith(self._roots) and not (installed or standard)
        if packages or own:
            if self._excludes(path):
                return "project"
            for package in self._unmatched.intersection(packages):
                self._unmatched.discard(package)
                self._on_match(package)
            return "traced"
        if (standard or installed) and _SCHEDULERS.match(name):
            return "scheduler"
        return "standard" if standard else "other" if installed else "project"

    def _excludes(self, path: str) -> bool:
        if self._is_excluded(Real.split(path)[1]) or self._is_excluded(self._relative(path)):
            return True
        while path not in self._excluded_paths:
            path, last = Real.split(path)
            if not last:
                return False
        return True

    def _relative(self, path: str) -> str:
        root = next((root for root in self._roots if path.startswith(root)), "")
        relative = path.removeprefix(root).replace(os.sep, "/")
        return relative.encode(errors="replace").decode()


def _matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)").match


def _name_of_main(path: str, namespace: Mapping[str, Any]) -> str:
    name = getattr(namespace.get("__spec__"), "name", None)
    if type(name) is str and name not in _MAIN:
        return name
    folder, name = Real.split(path.removesuffix(".py"))
    while Real.split(folder)[1] and Real.access(Real.join(folder, "__init__.py"), os.F_OK):
        folder, package = Real.split(folder)
        name = f"{package}.{name}"
    return name
