import gzip

import pytest

from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from input_samples import SEQUENCES, SESSIONS, events, read

pytestmark = pytest.mark.filterwarnings("error")

SAVED = {
    "as it is": str.encode,
    "with a byte-order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "with CR": lambda text: text.replace("\n", "\r").encode(),
    "with blank lines": lambda text: text.replace("\n", "\n \n").encode(),
    "without a last line end": lambda text: text.rstrip().encode(),
    "packed": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", SEQUENCES)
def test_each_format_is_told_by_its_content_however_it_is_saved(form, saved):
    assert events(SAVED[saved](SEQUENCES[form])) == SESSIONS


@pytest.mark.parametrize(
    "text",
    [
        "5 22\n5 5 22\n22 5\n",
        "1 0\n1 0\n0 0\n1 1\n",
        "f(a,b) g(c,d)\nf(a,b) h(e,f)\n",
        "a,b c,d\nc,d\n",
        "f(a,b)\ng(c, d) h\n",
        "trace event\nevent trace\n",
        "types are checked\ntrace on\n",
        "types\nvalues\n",
        "<START> a <END>\n",
        "[main] starts\n",
        "a -- b\n--x\n",
        "init\trun\ttask\nrun\ttask\tinit\n",
        "+ a\nb +\n",
    ],
)
def test_text_that_only_resembles_another_format_is_text(text):
    assert events(text) == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("open,read,close\nopen,close\nopen\n", "`,` seems to stand between"),
        ("log in, log out\nlog in, pay, log out\n", "`,` seems to stand between"),
        ("open -> close\n", "`->` seems to stand between"),
        ("2024-05-01 10:00:01 INFO login\n2024-05-01 10:00:02 INFO logout\n", "--pattern"),
        ("# sessions\nopen close\n", "no comments"),
        ("case_id event\n1 open\n1 close\n", "seems to be a table"),
    ],
)
def test_text_that_likely_means_something_else_is_refused_until_the_format_is_given(text, cause):
    with pytest.raises(CallshapeError, match=f"{cause}.*--input-format text"):
        read(text)
    assert events(text, input_format="text") == [line.split() for line in text.splitlines()]


def test_a_trace_is_named_by_its_line_in_a_long_file():
    traces = read("a b\n\n" * 40_000)
    assert [trace.id for trace in traces] == [f"input:{n}" for n in range(1, 80_000, 2)]


def test_no_word_of_a_very_long_line_is_cut():
    words = [f"e{n}" for n in range(50_000)]
    assert events("a\n" + " \t".join(words)) == [["a"], words]


def test_a_separator_counts_however_late_it_comes():
    assert events("log in\n" * 20_000 + "--\nlog out\n") == [["log in"] * 20_000, ["log out"]]


def test_names_that_look_the_same_are_the_same():
    text = "caf\u00e9 cafe\u0301 \x1b[1mcaf\u00e9\x1b[0m caf\u00e9\0 \ufeff\n"
    assert events(text) == [["caf\u00e9"] * 4]


def test_lone_surrogates_become_visible_escapes():
    (trace,) = read(
        r'{"id": "\ud800", "events": [{"name": "a\udc00", "v": "\ud800"}]}', values=True
    )
    assert (trace.id, trace.events, trace.values) == (r"\ud800", (r"a\udc00",), ({"v": r"\ud800"},))


def test_many_lines_of_one_word_are_questioned_until_the_format_is_given():
    with pytest.warns(CallshapeWarning, match="--input-format"):
        assert len(read("a\nb\n" * 6)) == 12
    assert events("a\nb\n" * 6, input_format="events") == [["a", "b"] * 6]


@pytest.mark.parametrize(
    "text",
    [
        "3 2\n1 2 a b\n0 1 b\n-1 0\n",
        "+ a b\n- b\n?\n",
        "# pump\ntypes\na\nb\ntrace\na\nb\nnegtrace\n# never\nb\ntrace\n",
    ],
)
def test_negative_and_empty_traces_are_kept(text):
    assert [(t.events, t.positive) for t in read(text)] == [
        (("a", "b"), True),
        (("b",), False),
        ((), True),
    ]


def test_mint_values_have_their_types_and_come_only_when_asked_for():
    text = f"types\ntrace_it n:N[0:9] i:II x:D s:S b:B\ntrace\ntrace_it {2**70 + 1} 4 1.5 07 True\n"
    (values,) = read(text, values=True)[0].values
    assert repr(values) == repr({"n": 2**70 + 1, "i": 4, "x": 1.5, "s": "07", "b": True})
    assert read(text)[0].values is None


def test_a_mint_line_that_comes_again_follows_the_latest_types():
    text = "types\na n:N\ntrace\na 1\ntypes\na s:S\ntrace\na 1\n"
    assert [trace.values for trace in read(text, values=True)] == [({"n": 1},), ({"s": "1"},)]


def test_xes_takes_only_an_events_own_attributes():
    text = """<log><global scope="event"><string key="concept:name" value="default"/></global>
      <trace><event>
        <string key="concept:name" value="pay"><string key="concept:name" value="meta"/></string>
        <int key="sum" value="12"/><boolean key="ok" value="true"/><float key="x" value="NaN"/>
        <list key="items"><values><string key="sum" value="no"/></values></list>
      </event><string key="concept:name" value="case 7"/></trace></log>"""
    (trace,) = read(text, values=True)
    assert (trace.id, trace.events) == ("case 7", ("pay",))
    assert trace.values == ({"sum": 12, "ok": True, "x": None},)
    assert events(text, event_column="sum") == [["12"]]


def test_a_pattern_sorts_lines_into_traces_and_counts_the_rest():
    log = "09:02 u1 close 7\nrestarting\n09:00 u2 open 1\n\n9:01 u1 \x1b[32mopen\x1b[0m 2\n"
    pattern = r"(?P<time>\S+) (?<trace>u\d) (?P<event>\w+) (?P<n>\d+)$"
    with pytest.warns(CallshapeWarning, match="1 of 4 lines did not match.*line 2"):
        traces = read(log, pattern=pattern, values=True)
    assert [(t.id, t.events, t.values) for t in traces] == [
        ("u1", ("open", "close"), ({"n": 2}, {"n": 7})),
        ("u2", ("open",), ({"n": 1},)),
    ]


def test_another_encoding_is_read_once_it_is_named():
    for encoding in "utf-16", "cp1252":
        with pytest.raises(CallshapeError, match="--encoding"):
            read("caf\u00e9 b\n".encode(encoding))
        assert events("caf\u00e9 b\n".encode(encoding), encoding=encoding) == [["caf\u00e9", "b"]]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("3 2\n1 2 a b\n0 1 b\n", {}, "counts 3 traces, but 2 follow.*--input-format text"),
        ("3 2\n1 2 a b\n0 1 b\n1 3 a\n", {}, "input:4: expected a label"),
        ("types\na n:N\ntrace\na x\n", {}, "input:4: n has the type N, but is 'x'"),
        ("types\na n:N\ntrace\na 1 2\n", {}, "takes 1 values, not 2"),
        ("types\na\ntrace\nb\n", {}, "'b' is not declared"),
        ("a\n..\nb\n--\n", {}, "simultaneous"),
        ("```\na b\n```\n", {}, "code fence"),
        ('["a"]\n["b", \n', {}, "JSON is damaged"),
        ("{} a\n", {}, "--input-format text"),
        ('[["a"], ["b"]', {}, "cut off"),
        ('{"models": []}', {}, "this is a model"),
        ('{"who": "a", "event": "b"}', {}, "--trace-column"),
        ('<?xml version="1.0"?><html/>', {}, "not XES"),
        ("<log a='1'><trace><event/></trace></log>", {}, "--event-column"),
        ("<log a='1'><event/></log>", {}, "directly in <trace>"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log>&a;</log>', {}, "expands no XML entities"),
        ("a\n", {"pattern": "(a"}, "not a regular expression"),
        ("a\n", {"pattern": "a"}, "group named event"),
        ("a\n", {"pattern": "(?P<event>b)"}, "matches none"),
        ("a\n", {"encoding": "zip"}, "no text encoding"),
    ],
)
def test_bad_input_is_refused_with_its_cause(text, options, cause):
    with pytest.raises(CallshapeError, match=cause):
        read(text, **options)
