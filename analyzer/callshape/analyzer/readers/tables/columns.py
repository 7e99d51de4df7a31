"""Which column, or JSON key, tells the trace, the event and the time."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.files.streams import Input

NONE = "none"

# From the surest names to the least sure. Two columns in the best rank that has any are ambiguous.
_RANKS = {
    "trace": (
        "caseconceptname",
        "case caseid casekey trace traceid",
        "session sessionid run runid requestid correlationid transactionid blockid",
    ),
    "event": (
        "conceptname",
        "event eventname activity activityname",
        "eventtype action operation",
        "name task method",
    ),
    "time": (
        "timetimestamp",
        "timestamp time datetime ts eventtime eventtimestamp",
        "starttimestamp starttime",
        "completetimestamp endtimestamp endtime",
        "date eventdate startdate createdat",
        "sequence seq",
    ),
}
_KNOWN = {
    name: (role, rank)
    for role, ranks in _RANKS.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}


class Roles(NamedTuple):
    event: str
    trace: str | None  # without one, all events are one trace
    time: str | None
    date: str | None = None  # goes with a time that is only a time of day


def choose(source: Input, names: Collection[str], noun: str, line: int) -> Roles:
    event = of_events(source, names, noun, line)
    others = [name for name in names if name != event]
    trace = _one(source, others, "trace", noun, line)
    if trace is None and source.options.trace_column is None:
        advice = "give --trace-column NAME, or `none` if all is one trace"
        raise source.error(f"no {noun} tells the trace among {_listed(names)}; {advice}", line)
    time = _one(source, [name for name in others if name != trace], "time", noun, line)
    return Roles(event, trace, time, _date_beside(time, others) if time else None)


def _date_beside(time: str, names: Collection[str]) -> str | None:
    wanted = re.sub("time(stamp)?$", "date", _plain(time)), "date"
    return next((name for plain in wanted for name in names if _plain(name) == plain), None)


def of_events(source: Input, names: Collection[str], noun: str, line: int) -> str:
    if (event := _one(source, names, "event", noun, line)) is None:
        cause = f"no {noun} names the event among {_listed(names)}"
        raise source.error(f"{cause}; give --event-column NAME", line)
    return event


def roles_named(source: Input, names: Collection[str]) -> set[str]:
    return {role for role in _RANKS if _candidates(source, names, role)}


def role_of(name: str) -> str | None:
    return _KNOWN.get(_plain(name), (None,))[0]


def _one(source: Input, names: Collection[str], role: str, noun: str, line: int) -> str | None:
    found, wanted = _candidates(source, names, role), _wanted(source, role)
    if len(found) > 1:
        advice = f"choose with --{role}-column NAME"
        raise source.error(f"each of {_listed(found)} could be the {role}; {advice}", line)
    if not found and wanted not in (None, NONE):
        raise source.error(f"there is no {noun} {wanted!r} among {_listed(names)}", line)
    return found[0] if found else None


def _wanted(source: Input, role: str) -> str | None:
    wanted: str | None = getattr(source.options, f"{role}_column")
    return wanted


def _candidates(source: Input, names: Collection[str], role: str) -> list[str]:
    if (wanted := _wanted(source, role)) is not None:
        exact = [name for name in names if name == clean(wanted)]
        return exact or [name for name in names if name and _plain(name) == _plain(wanted)]
    known = {name: _KNOWN[_plain(name)] for name in names if _plain(name) in _KNOWN}
    best = min((rank for rank in known.values() if rank[0] == role), default=None)
    return [name for name, rank in known.items() if rank == best]


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """`Case ID`, `case_id` and `caseId` are one name. A unit in brackets does not count."""
    return re.sub(r"\s[(\[][^()\[\]]*[)\]]$|[\W_]", "", name.casefold())


def _listed(names: Collection[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:12]) + ", ..." * (len(shown) > 12) or "those with one value"
