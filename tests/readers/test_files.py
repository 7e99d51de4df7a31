import gzip
import json
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import msgspec
import pytest

from callshape.analyzer import api
from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.readers.files import limits
from input_samples import CHECKOUT, SEQUENCES, SESSIONS, SPAN_WRITERS, chrome, events, read

ANALYZE = [sys.executable, "-c", "from callshape.analyzer.cli import main; main()"]

posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and names of bytes")


def test_a_folder_is_read_in_order_of_name_without_what_lies_beside_the_traces():
    files = {"b.txt": "b", "a/z": "a", "c.json": '["c"]', ".git/x": "no", "README": "no", "e": ""}
    for name, text in files.items():
        Path("d", name).parent.mkdir(parents=True, exist_ok=True)
        Path("d", name).write_text(text)
    Path("d/a/loop").symlink_to("..")
    with pytest.warns(CallshapeWarning, match="left out 2 files without traces: README, e"):
        assert [trace.events for trace in api.read("d")] == [("a",), ("b",), ("c",)]


def test_nothing_to_read_is_no_success(analyze):
    Path("folder").mkdir()
    Path("empty").touch()
    Path("full").write_text("a b\n")
    assert "no files with traces" in analyze("traces", "folder").refusal
    assert "no traces" in analyze("traces", "empty", "--format", "json").refusal
    assert "missing: " in analyze("traces", "missing").refusal
    assert "empty: the file is empty" in analyze("traces", "empty", "full").err


def test_standard_input_may_be_packed_and_leaves_no_file_behind(tmp_path):
    done = subprocess.run(
        [*ANALYZE, "traces", "-", "--format", "json"],
        input=gzip.compress(b"a b\n"),
        capture_output=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert msgspec.json.decode(done.stdout) == {"traces": [{"id": "stdin:1", "events": ["a", "b"]}]}
    assert not list(tmp_path.iterdir())


@posix
def test_a_pipe_can_be_read_twice():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[SEQUENCES["table"]]).start()
    source = api.read("pipe")
    assert [list(trace.events) for trace in [*source, *source]] == SESSIONS * 2


@posix
def test_a_file_name_that_is_not_text_gives_an_id_that_is():
    assert read("a b\n", os.fsdecode(b"\xff"))[0].id == r"\udcff:1"


def test_plain_text_imports_no_other_parser():
    Path("t").write_text("a b\n")
    code = (
        "import sys, callshape.analyzer.sources as s; list(s.Source(('t',))); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"csv", "gzip", "pyexpat", "tempfile"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    "content",
    [
        "a " * 2_000_000,
        '["' + "a" * 9_000_000 + '"]',
        '<log a="' + "a" * 4_000_000 + '"/>',
        "[" * 100_000,
        '{"events": ["a"], "x": ' + "[" * 500 + "]" * 500 + "}",
        '<log a="1">' + "<list>" * 500,
        gzip.compress(b"a\n" * 2_000_000),
    ],
    ids=range(7),
)
def test_input_past_a_limit_is_refused(content, monkeypatch):
    monkeypatch.setattr(limits, "LINE", 3_000_000)
    monkeypatch.setattr(limits, "UNPACKED", 3_000_000)
    with pytest.raises(CallshapeError, match="limit of"):
        read(content)


def test_input_at_a_limit_is_read(monkeypatch):
    monkeypatch.setattr(limits, "LINE", 100_000)
    assert events("b\n" + "a" * 100_000 + "\n") == [["b"], ["a" * 100_000]]
    assert events('{"events": ["a"], "x": ' + "[" * 499 + "]" * 499 + "}") == [["a"]]


SAMPLES = {
    **{name: text.encode() for name, text in SEQUENCES.items()},
    **{name: write(CHECKOUT).encode() for name, write in SPAN_WRITERS.items()},
    "chrome": chrome(CHECKOUT).encode(),
    "packed": gzip.compress(SEQUENCES["table"].encode(), mtime=0),
}
SPLINTERS = [
    *(bytes([byte]) for byte in b'\0\xff\n\r",;:[]{}<>&-9 '),
    rb"\ud800",
    b"e999",
    b"9" * 5000,
]
ODD_VALUES = [None, True, -1, 2**70, 1e308, "", " ", "\ud800", [], {}, [[]], [None], {"a": {}}]


def damage_bytes(rng, data):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 8, 40, len(data)])
        data = data[:start] + rng.choice([b"", data[start:end] * 2, *SPLINTERS]) + data[end:]
    return data


def damage_values(rng, data):
    records = [json.JSONDecoder().raw_decode(data.decode())[0]]
    places = [(records, 0)]
    for holder, key in places:
        if isinstance(inner := holder[key], dict | list):
            places += [
                (inner, k) for k in (inner if isinstance(inner, dict) else range(len(inner)))
            ]
    holder, key = rng.choice(places)
    holder[key] = rng.choice(ODD_VALUES)
    return rng.choice([b"", data]) + json.dumps(records[0]).encode()


@pytest.mark.filterwarnings("ignore::callshape.analyzer.core.errors.CallshapeWarning")
@pytest.mark.parametrize("form", SAMPLES)
def test_damaged_input_gives_sound_traces_or_a_clear_error(form):
    rng, data = random.Random(form), SAMPLES[form]
    for _ in range(150):
        damage = rng.choice([damage_bytes, damage_values] if data[0] in b"[{" else [damage_bytes])
        try:
            traces = read(damage(rng, data), values=True)
        except CallshapeError as error:
            assert str(error).startswith("input") and "\n" not in str(error)
            continue
        msgspec.json.encode([(t.id, t.events, t.subject, t.values) for t in traces])
        assert all(trace.id and all(trace.events) for trace in traces)
        assert all(len(t.values) == len(t.events) for t in traces if t.values is not None)


def test_a_recording_is_one_input_also_within_a_folder(analyze):
    Path("shop.py").write_text("def pay():\n    check()\ndef check():\n    pass\n")
    command = [sys.executable, "-c", "import shop; shop.pay()"]
    assert analyze("record", "-p", "shop", "-o", "runs/one", "--", *command).status == 0
    for path in "runs/one", "runs":
        assert ("shop:check",) in [trace.events for trace in api.read(path)]
