"""The folder of a recording, and the plan that tells each process what to record into it.

A session is one `recording` or `analyze record`. The names of its files begin with its own.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from callshape.tracer.errors import TracerError
from callshape.tracer.storage.log import BROKEN, EVENTS, INDEX, VERSION
from callshape.tracer.storage.system import Real, append_to_file

MANIFEST = "callshape-recording.json"
PLAN = ".plan"
HOOKS = ("auto", "monitoring", "profile")

Existing = Literal["refuse", "replace", "append"]


class Plan(NamedTuple):
    root: str
    run: str  # the id of the Run, until one is marked
    packages: tuple[str, ...] = ()
    project: bool = False  # record all code under the root that is not installed there
    exclude: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    times: bool = False
    hook: str = "auto"
    per_test: bool = False  # if pytest runs, mark each test


class Survey(NamedTuple):
    """What the processes of a session have reported so far."""

    matched: set[str]
    problems: list[str]
    has_calls: bool


def log_files(folder: str) -> list[str]:
    """The names of the files that sessions wrote. Any others are the user's."""
    ours = re.compile(r"\d+-\d+(\.plan|-\d+-\d+\.(index|events|broken))")
    return sorted(filter(ours.fullmatch, os.listdir(folder)))


def replaceable(folder: str) -> list[str]:
    """The same, provided that no session is still writing them."""
    names = log_files(folder)
    for plan in (name for name in names if name.endswith(PLAN)):
        if _is_alive(pid := int(plan.removesuffix(PLAN).partition("-")[2])):
            raise TracerError(
                f"process {pid} is still recording into {folder}; name another folder"
            )
    return names


def _is_alive(pid: int) -> bool:
    if os.name != "posix":  # Windows itself refuses to remove a file that is mapped
        return False
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def claim(folder: str, existing: Existing) -> None:
    """Make `folder` ready for a session."""
    os.makedirs(folder, exist_ok=True)
    manifest = os.path.join(folder, MANIFEST)
    if os.listdir(folder) and not os.path.isfile(manifest):
        raise TracerError(f"{folder} is not empty and is not a recording; name another folder")
    if existing == "refuse" and log_files(folder):
        raise TracerError(f'{folder} holds a recording; pass existing="replace" or "append"')
    if existing == "replace":
        for name in replaceable(folder):
            os.unlink(os.path.join(folder, name))
    with open(manifest, "w", encoding="utf-8") as file:
        file.write(json.dumps({"format": "callshape recording", "version": VERSION}) + "\n")


def check(plan: Plan) -> None:
    if plan.hook not in HOOKS:
        raise TracerError(f"there is no hook {plan.hook!r}; there are: {', '.join(HOOKS)}")
    for package in plan.packages:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", package):
            raise TracerError(
                f"{package!r} is not the name of a package, such as shop or shop.cart"
            )


def begin_session(folder: str, plan: Plan) -> str:
    """Save the plan, and give the session: the path with which its files begin."""
    session = os.path.join(os.path.abspath(folder), f"{Real.time_ns()}-{Real.getpid()}")
    append_to_file(session + PLAN, json.dumps(plan).encode() + b"\n")
    return session


def add_exclusion(session: str, path: str) -> None:
    append_to_file(session + PLAN, json.dumps(path).encode() + b"\n", create=False)


def load_plan(session: str) -> tuple[Plan, list[str]]:
    """The plan, and the paths that were excluded later."""
    with open(session + PLAN, "rb") as file:
        fields, *excluded = map(json.loads, file)
    return Plan(*fields), excluded


def is_running(session: str) -> bool:
    return Real.access(session + PLAN, os.F_OK)


def end_session(session: str) -> None:
    if is_running(session):
        os.unlink(session + PLAN)


def survey(session: str) -> Survey:
    folder, prefix = os.path.split(session)
    names = log_files(folder) if os.path.isdir(folder) else []
    paths = [os.path.join(folder, name) for name in names if name.startswith(prefix + "-")]
    records = [r for path in paths if path.endswith(INDEX) for r in _reports(path)]
    problems = [text for kind, text in records if kind == "problem"]
    if any(path.endswith(BROKEN) for path in paths):
        problems.append("a log could not be written to its end; is the disk full?")
    return Survey(
        {text for kind, text in records if kind == "matched"},
        list(dict.fromkeys(problems)),
        any(path.endswith(EVENTS) for path in paths) or any(kind == "span" for kind, _ in records),
    )


def _reports(index: str) -> Iterable[list[str]]:
    with open(index, "rb") as file:
        lines = re.findall(rb'\["(?:matched|problem|span)",".*\]\n', file.read())
    return (json.loads(line)[:2] for line in lines)
