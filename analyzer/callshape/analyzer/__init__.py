"""Learns models from traces, and checks traces and other models against them.

from callshape.analyzer import check, mine, read

models = mine(read("old-traces.txt"))
for finding in check(models, read("new-traces.txt")).findings:
    print(finding.message)
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "CallshapeError",
    "Trace",
    "check",
    "diff",
    "load",
    "mine",
    "on_executor",
    "read",
    "read_rules",
    "save",
]

if TYPE_CHECKING:
    from callshape.analyzer.api import check, diff, load, mine, read, save
    from callshape.analyzer.core.errors import CallshapeError
    from callshape.analyzer.core.traces import Trace
    from callshape.analyzer.core.workers import on_executor
    from callshape.analyzer.mining.rules.given import read_rules
else:
    _HOMES = {
        "CallshapeError": "core.errors",
        "Trace": "core.traces",
        "on_executor": "core.workers",
        "read_rules": "mining.rules.given",
    }

    def __getattr__(name: str) -> object:
        # pytest imports this package with the plugin, so it loads nothing until it is used.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)
