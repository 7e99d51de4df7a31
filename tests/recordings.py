"""Reads recordings for the tracer's tests, which also run on Pythons too old for the analyzer.

There, CALLSHAPE_PYTHON names an interpreter that has it.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

ANALYZERS_PYTHON = os.environ.get("CALLSHAPE_PYTHON", sys.executable)


class Run(NamedTuple):
    id: str
    calls: list  # in order of their start
    complete: bool
    threaded: bool


class Site(NamedTuple):
    file: str
    line: int


class Thing:
    """Stands in for a call or a receiver."""


def runs_in(folder):
    if sys.executable == ANALYZERS_PYTHON:
        return list(_checked_runs(folder))
    send = f"import recordings; recordings.send({str(folder)!r})"
    here = Path(__file__).parent
    return pickle.loads(subprocess.check_output([ANALYZERS_PYTHON, "-c", send], cwd=here))


def send(folder):
    things = {None: None}
    runs = [
        run._replace(calls=[_copy(call, things) for call in run.calls])
        for run in _checked_runs(Path(folder))
    ]
    pickle.dump(runs, sys.stdout.buffer)


def _checked_runs(folder):
    """Each call must come twice, within its caller."""
    from callshape.analyzer.readers.recording import read

    for run in read(folder):
        begun, still_open = [], set()
        for call in run.calls:
            assert call.caller is None or call.caller in still_open
            if call.outcome is None:
                begun.append(call)
                still_open.add(call)
            else:
                still_open.remove(call)
        assert not still_open
        yield Run(run.id, begun, run.complete, run.threaded)


def _copy(call, things):
    copy, function = things.setdefault(call, Thing()), call.function
    copy.function = SimpleNamespace(**_plain(function, "name kind component site"))
    copy.caller, copy.receiver = things[call.caller], things.setdefault(call.receiver, Thing())
    vars(copy).update(_plain(call, "site outcome values error"))
    if call.receiver:
        copy.receiver.type = call.receiver.type
    return copy


def _plain(holder, names):
    fields = {name: getattr(holder, name) for name in names.split()}
    return fields | {"site": fields["site"] and Site(*fields["site"])}
