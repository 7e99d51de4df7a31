import json
import re
from urllib.parse import unquote

from markdown_it import MarkdownIt
from msgspec.structs import replace

from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.core.traces import Site
from callshape.analyzer.reports.formats import render
from report_samples import AWKWARD, TEST, awkward, lost_call


def sarif_results(*findings):
    return json.loads(render(Report("", findings=findings), "sarif"))["runs"][0]["results"]


def test_json_has_the_findings_in_order_with_their_place():
    document = json.loads(render(lost_call(), "json"))
    lost, note = document["findings"]
    assert (lost["kind"], lost["severity"], lost["subject"]) == ("lost", "fail", "Store.write")
    assert lost["message"] == "Store.write no longer calls os.fsync"
    assert lost["id"] == lost_call().findings[0].id
    assert (lost["site"], note["site"]) == ({"file": "shop/store.py", "line": 10}, None)
    assert "traces" not in document


def test_json_has_one_entry_for_each_checked_trace():
    report = Report("", verdicts=[Verdict("b", True), Verdict("a", False), Verdict("a", False)])
    traces = json.loads(render(report, "json"))["traces"]
    assert [(t["id"], t["flagged"]) for t in traces] == [("b", True), ("a", False), ("a", False)]


def test_json_keeps_names_exactly():
    assert [f["message"] for f in json.loads(render(awkward(), "json"))["findings"]] == [*AWKWARD]


def test_annotations_name_the_line_and_the_level():
    error, notice = render(lost_call(), "github").splitlines()
    assert error.startswith(
        "::error file=shop/store.py,line=10,title=callshape lost%3A Store.write::"
        "Store.write no longer calls os.fsync (in 77 tests)%0Awas: write flush fsync close%0A"
    )
    assert notice.startswith("::notice title=")


def test_no_name_can_end_an_annotation_or_add_a_property():
    lines = render(awkward(), "github").splitlines()
    for line, shown in zip(lines, AWKWARD.values(), strict=True):
        _, head, message = line.split("::", 2)
        properties = dict(pair.split("=", 1) for pair in head.removeprefix("error ").split(","))
        assert list(properties) == ["file", "line", "title"]
        assert unquote(properties["file"]) == shown
        assert unquote(message).split("\n")[0] == shown


def test_sarif_results_have_a_rule_a_level_and_a_location():
    document = json.loads(render(lost_call(), "sarif"))
    (run,) = document["runs"]
    assert document["version"] == "2.1.0"
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {"lost", "changed"}
    assert [(r["ruleId"], r["level"]) for r in run["results"]] == [
        ("lost", "error"),
        ("changed", "note"),
    ]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "shop/store.py"},
        "region": {"startLine": 10},
    }


def test_sarif_escapes_placeholders_links_and_paths():
    lost = lost_call().findings[0]
    (result,) = sarif_results(replace(lost, message="a[1](2) {0}", site=Site("my app/a#.py", 0)))
    assert result["message"]["text"].startswith(r"a\[1\](2) {{0}}")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/a%23.py"},
        "region": {"startLine": 1},
    }


def test_sarif_points_at_the_trace_when_there_is_no_source_line():
    lost = replace(lost_call().findings[0], site=None)
    results = sarif_results(*(replace(lost, traces=(trace,)) for trace in ("runs.txt:7", TEST)))
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert [(p["artifactLocation"]["uri"], p["region"]["startLine"]) for p in places] == [
        ("runs.txt", 7),
        ("tests/test_store.py", 1),
    ]


def test_markdown_says_the_result_first():
    text = render(lost_call(), "markdown")
    assert text.startswith("## callshape: 1 failure, 1 note\n")
    assert "write flush fsync close" in text
    assert "3 tests were left out" in text


def test_markdown_holds_names_only_as_code():
    blocks = MarkdownIt("commonmark").parse(render(awkward(), "markdown"))
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert {span.content for span in spans if span.type == "text"} == {
        f"callshape: {len(AWKWARD)} failures",
        "Failure, novel: ",
    }
    assert {span.content for span in spans} >= set(AWKWARD.values())
    assert not any(block.type == "html_block" for block in blocks)


def test_markdown_stays_within_the_size_of_a_step_summary():
    long = replace(lost_call().findings[0], message="é" * 20_000)
    text = render(Report("", findings=[long] * 40), "markdown")
    assert len(text.encode()) < 2**20
    left_out = int(re.search(r"Left out for size: (\d+) findings", text)[1])
    assert text.count("### Failure") + left_out == 40
