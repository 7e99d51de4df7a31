import csv
import io
import json
import random
from pathlib import Path

import pytest

from input_samples import CHECKOUT, SEQUENCES, otlp

FORMS = ["json", "text", "abbadingo", "csv", "xes"]
PLAIN = ["a", "b", "1", "0", "2", "types", "trace", "case", "event", "注文", "<log>", "<!--"]
PLAIN += ["10:00:00", "a->b"]
AWKWARD = [
    *("log in", "открыть файл", "=1+1", "'=x", "'", "-", "+", "@a", "a,b", "case;event", '"'),
    *('{"a"', "[1]", "50%20", "%", "a&b<c>", "#", "```", "x\\y", "?"),
]


def shape(outcome):
    return [(trace["events"], trace.get("positive", True)) for trace in outcome.json["traces"]]


@pytest.mark.parametrize("form", FORMS)
def test_what_is_written_reads_back_the_same(analyze, form):
    rng = random.Random(form)
    for _ in range(80):
        names = rng.sample(rng.choice([PLAIN, PLAIN + AWKWARD]), 3)
        shortest, negatives = rng.choice([0, 1, 1]), rng.choice([0, 0, 0.5])
        traces = [
            (rng.choices(names, k=rng.randint(shortest, 3)), rng.random() >= negatives)
            for _ in range(rng.randint(1, 4))
        ]
        records = [{"id": "=same", "events": events, "positive": ok} for events, ok in traces]
        Path("in").write_text(json.dumps({"traces": records}))
        assert analyze("traces", "in", "--format", form, "-o", "out").status == 0
        assert shape(analyze("traces", "out", "--format", "json")) == traces


@pytest.mark.parametrize("name", ["out.json", "out.csv", "out.xes"])
def test_subjects_and_values_survive(analyze, name):
    values = [{"n": 2**70 + 1, "time": -1.5, "ok": True, "who": "=a\nb", "concept:name": "x"}, {}]
    record = {"id": "t 1", "events": ["a", "b"], "subject": "shop:pay", "values": values}
    Path("in").write_text(json.dumps(record))
    analyze("traces", "in", "--values", "-o", name)
    assert analyze("traces", name, "--values", "--format", "json").json == {"traces": [record]}
    assert "values" not in analyze("traces", name, "--format", "json").out


def test_no_cell_is_a_formula(analyze):
    values = [{"=key": " =cmd"}, {"=key": "\t@x"}, {"=key": "-2+3"}]
    Path("in").write_text(
        json.dumps({"id": "=id", "events": ["=1+1", "+a", "@b"], "values": values})
    )
    rows = csv.reader(io.StringIO(analyze("traces", "in", "--values", "--format", "csv").out))
    assert {cell[0] for row in rows for cell in row} == {"c", "'"}


def test_plain_names_are_written_one_trace_a_line(analyze):
    Path("in").write_text(SEQUENCES["table"])
    assert analyze("traces", "in", "--format", "text").out == "open read close\nopen close\n"
    assert analyze("traces", "in", "--format", "abbadingo").out == SEQUENCES["abbadingo"]


def test_a_form_says_what_it_cannot_hold(analyze):
    Path("in").write_text(otlp(CHECKOUT))
    assert "which of the 4 subjects" in analyze("traces", "in", "--format", "text").err
    Path("in").write_text('["--"]')
    assert "use --format csv" in analyze("traces", "in", "--format", "text").refusal


def test_the_summary_counts_traces_with_the_commonest_first(analyze):
    Path("in").write_text("+ b\n+ a b\n+ a b\n- a\n")
    assert [line.strip() for line in analyze("traces", "in").out.splitlines()] == [
        "4 traces (3 distinct, 1 negative), 6 events, 2 names",
        "2  a b",
        "1  b",
        "1  negative: a",
    ]


def test_a_conversion_never_overwrites_its_input_or_leaves_half_a_file(analyze):
    Path("in.txt").write_text("a b\n")
    Path("bad").write_text('["a"]\n["b"')
    assert "is an input" in analyze("traces", "in.txt", "-o", "./in.txt").refusal
    assert "damaged" in analyze("traces", "bad", "-o", "in.txt").refusal
    assert Path("in.txt").read_text() == "a b\n"
