import random
from datetime import datetime, timedelta, timezone

import pytest

from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.readers.tables import times
from input_samples import SEQUENCES, SESSIONS, events, read

pytestmark = pytest.mark.filterwarnings("error")

TABLE = SEQUENCES["table"]
HEADER, ROWS = TABLE.split("\n", 1)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " | "),
        TABLE.replace("\n", ",\n") + ",,,,\n",
        f"{HEADER}\n---,:--:,--:,---\n{ROWS}".replace(",", "|"),
        "sep=;\n" + TABLE.replace(",", ";"),
        f"Events by case, 2024\nExported:,today\n,,,\n{TABLE}",
        f"Case ID , ACTIVITY,Timestamp (UTC),N\n{ROWS}",
        f"{HEADER}\n\ufeff{TABLE}",
        "".join('"' + line.replace(",", '", "') + '"\n' for line in TABLE.splitlines()),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text):
    assert events(text) == SESSIONS


SPELLINGS = [
    datetime.isoformat,
    lambda t: t.replace(tzinfo=timezone(timedelta(0))).astimezone(zone(t)).isoformat(),
    lambda t: f"{t:%d/%m/%Y %H:%M:%S}",
    lambda t: f"{t.month}/{t.day}/{t.year} {t:%I:%M:%S %p}",
    lambda t: f"{t:%d.%m.%Y}, {t.hour}:{t:%M:%S}",
    lambda t: f"{t:%Y/%m/%d %H:%M:%S,%f} UTC",
    lambda t: f"{t:%d %b %Y %H:%M:%S}",
    lambda t: f"{t:%A, %B %d, %Y %H:%M:%S}",
    lambda t: f"{t:%a %b %d %H:%M:%S %Y}",
    lambda t: f"[{t:%d/%b/%Y:%H:%M:%S} +0100]",
    lambda t: f"{t:%d-%b-%y %H:%M:%S}",
    lambda t: f"{t:%Y%m%dT%H%M%S}Z",
    lambda t: str((t - datetime(1899, 12, 30)) / timedelta(days=1)),
    lambda t: str((t - datetime(1899, 12, 30)) / timedelta(days=1)).replace(".", ","),
    lambda t: str(10**19 + (t - datetime(2020, 1, 1)) // timedelta(seconds=1)),
]


def zone(time):
    return timezone(timedelta(minutes=30 * (time.second - 26) % 600 - 300))


@pytest.mark.parametrize("spell", SPELLINGS)
def test_rows_are_put_in_time_order_however_times_are_spelled(spell):
    rng = random.Random(1)
    seconds = sorted(rng.sample(range(10**8), 40) + rng.sample(range(86_400), 40))
    times = [datetime(2023, 12, 31) + timedelta(seconds=second) for second in seconds]
    rows = [f'1,e{index},"{spell(time)}"\n' for index, time in enumerate(times)]
    rng.shuffle(rows)
    assert events("case,event,time\n" + "".join(rows)) == [[f"e{n}" for n in range(80)]]


def test_a_date_and_a_time_of_day_may_have_a_column_each():
    text = "case,event,date,time\n1,b,2024-01-02,08:00\n1,a,2024-01-01,09:00\n"
    assert events(text) == [["a", "b"]]
    assert events(text.replace("date,time", "Start Date,Start Time")) == [["a", "b"]]
    assert events(text.replace(",0", ",2024-02-01 0")) == [["b", "a"]]


def test_nanoseconds_count_and_ties_keep_the_order_of_the_file():
    rows = [f"1,{e},2024-01-01T00:00:00.00000000{n}Z\n" for e, n in zip("cba", "211", strict=True)]
    assert events("case,event,time\n" + "".join(rows)) == [["b", "a", "c"]]


def test_times_may_be_finer_than_nanoseconds_or_centuries_apart():
    spelled = ["9999-01-01", "2024-01-01 0:00:00.0000000002", "2024-01-01 0:00:00.00000000019"]
    rows = [f"1,{e},{time}\n" for e, time in zip("dcba", [*spelled, "1066-10-14"], strict=True)]
    assert events("case,event,time\n" + "".join(rows)) == [["a", "b", "c", "d"]]


def test_an_ambiguous_date_is_refused_only_if_it_changes_an_order():
    text = "case,event,time\n1,a,01/02/2024\n1,b,02/01/2024\n"
    with pytest.raises(CallshapeError, match="--date-order dmy or mdy"):
        read(text)
    assert events(text, date_order="dmy") == [["b", "a"]]
    assert events(text, date_order="mdy") == [["a", "b"]]
    assert events(text.replace("02/01", "01/01")) == [["b", "a"]]


def test_one_word_in_a_column_does_not_make_text_of_its_numbers():
    with pytest.warns(CallshapeWarning, match="'unknown' in 'sum' is not a number"):
        [trace] = read("case;event;sum\n1;a;2,5\n1;b;unknown\n1;c;700\n", values=True)
    assert [values["sum"] for values in trace.values] == [2.5, "unknown", 700]


def test_a_dotted_code_in_a_column_does_not_make_text_of_its_numbers():
    with pytest.warns(CallshapeWarning, match="in 'sum' is not a number"):
        [trace] = read("case,event,sum\n1,a,2.5\n1,b,1.234.567\n1,c,700\n", values=True)
    assert [values["sum"] for values in trace.values] == [2.5, "1.234.567", 700]


def test_a_format_or_date_order_that_does_not_exist_is_refused():
    for option in {"input_format": "csv"}, {"date_order": "DMY"}:
        with pytest.raises(CallshapeError, match=r"must be .* or .*, not"):
            read(TABLE, **option)


def test_the_first_event_of_a_table_without_a_header_is_not_lost():
    with pytest.raises(CallshapeError, match="put a header above it"):
        read("1,open\n1,close\n", trace_column="1", event_column="open")


def test_options_name_columns_in_any_language():
    text = "Bericht\nAuftrag;Schritt;Wann\n1;b;2\n1;a;1\n2;c;0\n"
    names = {"event_column": "schritt", "time_column": "Wann"}
    assert events(text, trace_column="Auftrag", **names) == [["a", "b"], ["c"]]
    assert events(text, trace_column="none", **names) == [["c", "a", "b"]]


@pytest.mark.parametrize(
    ("delimiter", "cells", "meant"),
    [
        (",", ["1", "2.5", str(2**70 + 1), "n/a"], [1, 2.5, 2**70 + 1, None]),
        (",", ["1,234", "5"], [1234, 5]),
        (";", ["1,234", "5"], [1.234, 5]),
        (",", ["1.234,5", "-2,25"], [1234.5, -2.25]),
        (";", ["1\u00a0234,5", "#DIV/0!"], [1234.5, None]),
        (",", ["TRUE", "false"], [True, False]),
        (",", ["007", "12"], ["007", "12"]),
        (",", ["None", "admin"], ["None", "admin"]),
    ],
)
def test_a_column_of_values_is_typed_as_a_whole(delimiter, cells, meant):
    text = "case,event,v\n".replace(",", delimiter)
    text += "".join(f'1{delimiter}a{delimiter}"{cell}"\n' for cell in cells)
    assert repr([values["v"] for values in read(text, values=True)[0].values]) == repr(meant)
    assert read(text)[0].values is None


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("case,event,when\n1,a,2024-01-02\n", "'when'.*--time-column"),
        ("case,event,v\n1,a,1\n1,a,2\n1,a,about 3\n", "'about 3' in 'v' is not a number"),
        ("case,event\n1,open\n2,Open\n", "'open' and 'Open'"),
        ("case,event,v\n1,a,1\n1,b\n", "missing in 1 row, the first on line 3"),
    ],
)
def test_what_is_doubtful_is_mentioned(text, notice):
    with pytest.warns(CallshapeWarning, match=notice):
        read(text, values=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,event,activity\n1,a,b\n", "'event', 'activity' could be the event.*--event-column"),
        ("order,event\n1,a\n", "--trace-column"),
        ("1,a\n2,b\n", "--event-column"),
        ("case,event,event\n1,a,b\n", "two columns"),
        ("case,event\n", "no rows"),
        ("case,event\n1,a\nTotal,1\n", "csv:3: the last row seems to hold totals"),
        ("case,event\n1,a\n,b\n", "csv:3: 'case' is empty"),
        ("case,event\n1,a,b\n", "csv:2: the row has 3 cells"),
        ('case,event\n1,"a\n2,b\n', "csv:2: a quote"),
        ("case,event,time\n1,a,1 May 2024\n1,b,soon\n", "csv:3: cannot read 'soon'.*--time-column"),
        ("case,event,time\n1,a,23:59\n1,b,00:01\n", "before or after.*--time-column none"),
        ("case,event,time\n1,a,Dec 31 10:00\n1,b,Jan 1 10:00\n", "before or after"),
        ("case,event,time\n1,a,1\n1,b,\n", "csv:3: there is no time"),
        ("case,event,time\n1,a,2024-01-01T10:00Z\n1,b,2024-01-01T10:00\n", "cannot compare"),
    ],
)
def test_an_ambiguous_or_damaged_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(CallshapeError, match=cause):
        read(text, "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        "order,what,when\n1,a,2024-01-01\n",
        "Title\n\nid;event\n1;a\n",
        "Vorgang;Schritt\n1;neu anlegen\n1;zahlen\n",
        "order\tstep\n1\topen\n2\topen\n",
        "1\ta\t2024-01-01\n2\tb\t2024-01-02\n",
    ],
)
def test_a_table_with_unknown_columns_is_not_taken_for_text(text):
    with pytest.raises(CallshapeError, match="-column NAME"):
        read(text)


def test_times_that_were_packed_away_still_order_their_events_and_show_in_errors(monkeypatch):
    monkeypatch.setattr(times, "_RECENT", 3)
    days = random.Random(1).choices(range(1, 29), k=99)
    text = "case,event,time\n" + "".join(f"1,e{day},{day} May 2024\n" for day in days)
    assert events(text) == [[f"e{day}" for day in sorted(days)]]
    with pytest.raises(CallshapeError, match=f"101: .* times '{days[0]} May 2024' and '10:00'"):
        read(text + "1,e,10:00\n")


def test_events_in_json_may_each_have_other_keys_in_another_order():
    text = '{"case": 1, "event": 7, "ts": 2, "n": 1}\n["x"]\n{"ts": 1, "event": "a", "case": "1"}\n'
    assert [(t.events, t.values) for t in read(text, values=True)] == [
        (("x",), None),
        (("a", "7"), ({}, {"n": 1})),
    ]
    with pytest.raises(CallshapeError, match="input:4: 'case' is empty or missing"):
        read(text + '{"event": "b", "ts": 3}')
