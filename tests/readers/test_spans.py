import itertools
import json
import random
from pathlib import Path

import pytest

from callshape.analyzer import api
from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.readers import json_stream
from input_samples import (
    CHECKOUT,
    SPAN_WRITERS,
    Span,
    chrome,
    console,
    events,
    jaeger,
    otlp,
    read,
    zipkin_span,
)

pytestmark = pytest.mark.filterwarnings("error")

FLAT = ["s: checkout", "s: verify", "s: save", "db: insert"]


def bodies(text):
    return {trace.subject.name: list(trace.events) for trace in read(text) if trace.events}


@pytest.mark.parametrize("form", SPAN_WRITERS)
def test_every_span_format_gives_the_same_tree(form):
    text = SPAN_WRITERS[form](CHECKOUT)
    (trace,) = read(text, view="scenario")
    assert (list(trace.events), int(trace.id, 16), trace.values) == (FLAT, 0xABC, None)
    assert bodies(text) == {
        "s: checkout": ["s: verify", "s: save"],
        "s: save": ["db: insert"],
        "db: insert": ["raise"],
    }
    assert {trace.subject.component for trace in read(text)} == {"s", "db"}


@pytest.mark.parametrize("write", [otlp, console, jaeger])
def test_attributes_become_exact_values(write):
    (trace,) = read(write(CHECKOUT), view="scenario", values=True)
    assert [values["size"] - 2**60 for values in trace.values] == [1, 2, 3, 4]


@pytest.mark.parametrize("form", [*SPAN_WRITERS, "chrome"])
def test_a_document_larger_than_the_window_reads_the_same(form, monkeypatch):
    spans = [Span(1, None, "all", 0, 999)]
    spans += [Span(n, 1, f"step {n}", 2 * n, 2 * n + 1) for n in range(2, 60)]
    text = SPAN_WRITERS.get(form, chrome)(spans)
    for window in range(70, 90):
        monkeypatch.setattr(json_stream, "WINDOW", window)
        assert events(text, view="scenario") == [[f"s: {span.name}" for span in spans]]


def test_times_one_nanosecond_apart_keep_their_order():
    text = otlp(
        [Span(1, None, "b", 0, 1), Span(2, None, "a", 1, 2)], time=lambda t: t // 1000 + 2**62
    )
    assert events(text, view="scenario") == [["s: b", "s: a"]]


def test_the_real_console_exporter_is_read_amid_a_programs_output():
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    with open("out", "w") as out:
        provider = TracerProvider(resource=Resource({"service.name": "s"}), shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
        span = provider.get_tracer("t").start_as_current_span
        print("listening", file=out)
        with span("outer"):
            with span("inner", attributes={"x": float("nan")}):
                pass
            print("{oops", file=out)
    with pytest.warns(CallshapeWarning, match="left out 2 lines"):
        assert bodies(Path("out").read_text()) == {"s: outer": ["s: inner"]}


def test_the_server_half_of_a_zipkin_span_lies_inside_the_client_half():
    late = {"traceId": f"{0xABC:032x}", "id": f"{3:016x}", "tags": {"error": "late"}}
    records = [
        zipkin_span(Span(3, 2, "query", 3, 4, "api")),
        zipkin_span(Span(2, 1, "serve", 0, 5, "api"), kind="SERVER", shared=True),
        zipkin_span(Span(2, 1, "get", 1, 6, "web"), kind="CLIENT"),
        zipkin_span(Span(1, None, "page", 0, 9, "web"), kind="SERVER"),
        late,
    ]
    assert bodies(json.dumps(records)) == {
        "web: page": ["web: get"],
        "web: get": ["api: serve"],
        "api: serve": ["api: query"],
        "api: query": ["raise"],
    }


def test_spans_that_share_an_id_each_keep_their_children():
    spans = [Span(1, None, "a", 0, 9), Span(1, None, "b", 10, 19)]
    spans += [Span(2, 1, "x", 1, 2), Span(3, 1, "y", 11, 12)]
    assert bodies(jaeger(spans)) == {"s: a": ["s: x"], "s: b": ["s: y"]}


def test_a_batch_that_was_sent_twice_counts_once():
    with pytest.warns(CallshapeWarning, match="4 spans that stood twice"):
        assert events(otlp(CHECKOUT) * 2, view="scenario") == [FLAT]


def test_a_span_whose_parent_is_missing_is_a_root():
    with pytest.warns(match="calls may be missing"), pytest.warns(match="parent of 2 spans"):
        assert events(otlp(CHECKOUT[:3]), view="scenario") == [FLAT[1:]]


def test_console_spans_after_much_other_output_are_not_taken_for_text():
    text = "starting up\n" * 10_000 + console(CHECKOUT)
    with pytest.raises(CallshapeError, match="--input-format json"):
        read(text)
    with pytest.warns(CallshapeWarning, match="10,000 lines"):
        assert events(text, input_format="json", view="scenario") == [FLAT]


def test_a_single_root_with_a_remote_parent_is_a_whole_trace():
    with pytest.warns(CallshapeWarning, match="parent of 1 span"):
        [trace] = read(
            otlp([Span(2, 1, "serve", 0, 9), Span(3, 2, "query", 1, 2)]), view="scenario"
        )
    assert not trace.partial


def test_a_trace_may_be_spread_over_files_but_two_copies_are_two_runs():
    for name, spans in {"db": CHECKOUT[:1], "shop": CHECKOUT[1:], "all": CHECKOUT}.items():
        Path(name).write_text(otlp(spans))
    assert [list(t.events) for t in api.read("db", "shop", view="scenario")] == [FLAT]
    assert [list(t.events) for t in api.read("all", "all", view="scenario")] == [FLAT, FLAT]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (otlp([Span(1, 2, "a", 0, 1), Span(2, 1, "b", 0, 1)]), "form a loop"),
        (otlp([Span(1, None, "a", 0, 1, trace=0)]), "no trace id"),
        (otlp(CHECKOUT)[:-9], "JSON is damaged"),
        (otlp([]), "no spans"),
        ('{"data": [], "total": 0}', "no spans"),
        (jaeger(CHECKOUT).replace("startTime", "x"), "startTime"),
        ('[{"traceId": "a", "id": "a", "binaryAnnotations": []}]', "version 1"),
        ('[{"ph": "B", "pid": 1}]', "no `ts`"),
    ],
)
def test_bad_spans_are_refused_with_the_cause(text, cause):
    with pytest.raises(CallshapeError, match=cause):
        read(text)


def marks(*rows, **more):
    keys = "ph", "name", "ts", "dur"
    return [{"pid": 1, "tid": 1, **dict(zip(keys, row, strict=False)), **more} for row in rows]


def chrome_bodies(records):
    found = bodies(records if isinstance(records, str) else json.dumps(records))
    return json.loads(json.dumps(found).replace("unknown_service: ", ""))


def test_chrome_events_nest_by_time_and_ties_go_by_the_file():
    records = marks(("X", "x", 2, 1), ("B", "main", 0), ("B", "z", 0), ("E", "", 0), ("B", "y", 0))
    records += marks(("E", "", 0), ("B", "w", 1), ("E", None, 3), ("E", "main", 3))
    assert chrome_bodies(records) == {"main": ["z", "y", "w"], "w": ["x"]}
    assert not any(trace.concurrent for trace in read(json.dumps(records)))


def test_a_chrome_array_may_be_left_open_by_a_crash():
    text = json.dumps(marks(("B", "main", 0), ("X", "a", 1, 1)))[:-1] + ",\n"
    with pytest.warns(CallshapeWarning, match="calls may be missing"):
        assert chrome_bodies(text) == {"main": ["a", "unfinished"]}


def test_each_chrome_thread_and_asynchronous_tree_is_a_run():
    records = marks(("X", "a", 0, 9)) + marks(("X", "b", 1, 1), tid=2) + marks(("C", "heap", 1))
    records += marks(("b", "fetch", 2), ("b", "dns", 3), ("e", "dns", 4), ("e", "fetch", 5), id=7)
    with pytest.warns(CallshapeWarning, match="left out 1 event"):
        assert [len(trace) for trace in events(json.dumps(records), view="scenario")] == [1, 1, 2]


def test_viztracers_names_lose_their_folders_and_lines():
    records = marks(
        ("X", "Cart.add (/srv/shop/cart.py:12)", 7654321.1, 0.2),
        ("X", "builtins.len", 7654321.3, 0.4),
        ("X", r"main (C:\shop\__init__.py:3)", 7654321.0, 0.7),
        cat="FEE",
    )
    assert chrome_bodies(records) == {"shop: main": ["cart: Cart.add", "native: builtins.len"]}


def test_a_tree_may_be_deeper_than_pythons_stack():
    spans = [Span(n, n - 1, "f", n, 10_000 - n) for n in range(1, 3001)]
    assert events(jaeger(spans), view="scenario") == [["s: f"] * 3000]


def random_tree(rng):
    spans = [Span(1, None, "n1", 0, 99)]
    for n in range(2, rng.randint(3, 12)):
        start = rng.randint(0, 12)
        spans.append(
            Span(n, rng.randint(1, min(n - 1, 4)), f"n{n}", start, start + rng.randint(1, 5))
        )
    return spans


def test_overlapping_siblings_are_paired_with_their_descendants_and_others_keep_their_order():
    rng = random.Random(1)
    for _ in range(200):
        spans = random_tree(rng)
        below = {span.id: {f"s: {span.name}"} for span in spans}
        for span in reversed(spans[1:]):
            below[span.parent] |= below[span.id]
        (trace,) = read(jaeger(rng.sample(spans, len(spans))), view="scenario")
        pairs = set()
        for a, b in itertools.permutations(spans, 2):
            if a.parent == b.parent and a.end <= b.start:
                assert trace.events.index(f"s: {a.name}") < trace.events.index(f"s: {b.name}")
            elif a.parent == b.parent and b.end > a.start:
                pairs |= {(min(p), max(p)) for p in itertools.product(below[a.id], below[b.id])}
        assert trace.concurrent == pairs


def test_overlapping_siblings_come_in_one_order_whichever_began_first():
    found = set()
    for starts in itertools.permutations([1, 2, 3]):
        spans = [Span(1, None, "root", 0, 99), Span(5, 2, "x", 5, 6), Span(6, 3, "y", 5, 6)]
        spans += [Span(n, 1, "get" if n < 4 else "auth", starts[n - 2], 50) for n in (2, 3, 4)]
        found.add(read(jaeger(spans), view="scenario")[0].events)
    assert len(found) == 1


def test_a_wide_fan_out_gives_few_pairs_or_says_that_there_are_too_many():
    def fan(names):
        return jaeger([Span(n, None, f"n{n % names}", n, 10_000) for n in range(1, 3001)])

    assert len(read(fan(3), view="scenario")[0].concurrent) == 3
    with pytest.warns(CallshapeWarning, match="too many"):
        assert len(read(fan(3000), view="scenario")[0].events) == 3000


def zipkin_named(*rows):
    """Each row has a span's id, its parent's, and its start. The id is also its name."""
    keys = "id", "parentId", "timestamp"
    return json.dumps(
        [{"traceId": "t", "name": row[0], **dict(zip(keys, row, strict=True))} for row in rows]
    ).replace('"name"', '"localEndpoint": {"serviceName": "s"}, "name"')


@pytest.mark.parametrize("ids", [("1_11", "11_1"), ("f" * 40, "e" + "f" * 39), ("up", "down")])
def test_ids_and_times_need_not_fit_in_64_bits(ids):
    rows = [(f"{n:x}", None, n) for n in range(1, 600)]
    rows += [(ids[0], None, 2**70), (ids[1], ids[0].upper(), 2**70 + 2)]
    rows += [("abc", f"0x00{ids[0]}", 2**70 + 1), ("abd", ids[1], 2**70 + 3)]
    assert bodies(zipkin_named(*rows)) == {
        f"s: {ids[0]}": ["s: abc", f"s: {ids[1]}"],
        f"s: {ids[1]}": ["s: abd"],
    }


def test_late_zipkin_data_may_come_before_its_span_and_in_a_later_file():
    late = {"traceId": f"{0xABC:032x}", "id": f"{2:016x}", "name": "late", "parentId": "1"}
    Path("a").write_text(json.dumps([zipkin_span(Span(1, None, "other", 0, 1, trace=7))]))
    spans = [Span(1, None, "root", 0, 9), Span(2, None, "", 1, 2)]
    Path("b").write_text(json.dumps([late, *map(zipkin_span, spans)]))
    traces = [trace.events for trace in api.read("a", "b", view="scenario")]
    assert traces == [("s: other",), ("s: root", "s: late")]


def test_a_span_that_is_its_own_parent_is_a_root_however_the_id_is_padded():
    assert bodies(jaeger([Span(1, 1, "a", 0, 9), Span(2, 1, "b", 1, 2)])) == {"s: a": ["s: b"]}


@pytest.mark.parametrize(
    ("record", "cause"), [('{"ph": 5}', r"got `int` - at `\$.ph`"), ('{"ph" 5}', "is damaged")]
)
def test_a_bad_record_amid_many_is_refused_with_its_line(record, cause):
    rows = [json.dumps(row, indent=0) for row in marks(*[("X", "a", n, 1) for n in range(999)])]
    with pytest.raises(CallshapeError, match=f"input:{8 * 900 + 1}: .*{cause}"):
        read("[" + ",\n".join([*rows[:900], record, *rows[900:]]) + "]")
