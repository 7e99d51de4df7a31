"""The page, in a real browser."""

import gzip
import random
import shutil
from importlib.resources import files

import pytest
from msgspec.structs import replace

from callshape.analyzer import api
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.report import Report, Verdict
from callshape.analyzer.core.traces import Subject, Trace
from callshape.analyzer.reports import exports, html
from report_samples import AWKWARD, TEST, awkward, chain, function, guarded, lost_call

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

LABELS = "#picture .label text"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all tests, since a new one costs more than most of them."""
    page, troubles, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    return page, troubles, requests


@pytest.fixture
def visit(tab, tmp_path):
    """Open a report offline. Any error, or any request for another file, fails the test."""
    (page, troubles, requests), path = tab, tmp_path / "report.html"
    del troubles[:], requests[:]
    page.set_viewport_size({"width": 1400, "height": 850})
    page.emulate_media(color_scheme="light")

    def open_report(report, place=""):
        path.write_text(html.render(report), "utf-8")
        page.goto(path.as_uri() + place)
        expect(page.locator("#picture")).to_have_attribute("aria-busy", "false")
        return page

    yield open_report
    assert troubles == []
    assert [url for url in requests if not url.startswith((path.as_uri(), "blob:"))] == []


def label(page, text):
    return page.locator("#picture .label", has_text=text)


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def novel(model, path, departure):
    finding = Finding("novel", "fail", "", "leaves", model.name, path=path, departure=departure)
    return Report("", [model], [finding])


def tangle(states, transitions):
    pick = random.Random(1).randrange
    edges = [(n, f"step{n}", n + 1, 1) for n in range(states)]
    edges += [(pick(states), f"jump{n}", pick(states), 1) for n in range(transitions - states)]
    return Model(Subject(), Automaton.build(0, {states: 1}, edges))


def test_it_opens_on_the_first_finding_with_the_change_in_one_picture(visit):
    page = visit(lost_call())
    expect(page.locator(".finding [aria-current]")).to_contain_text("no longer calls os.fsync")
    expect(page.locator(".finding mark")).to_have_text(["fsync"])
    expect(page.locator("#path .departs")).to_have_text("os.fsync")
    expect(page.locator("#picture .label.departs text")).to_have_text("\N{MINUS SIGN} os.fsync")
    expect(page.locator("#picture .label.new text")).to_have_text("+ file.close")
    expect(page.locator("#picture .label.lit")).to_have_count(4)
    assert style(page.locator("#picture .wire.old .line").first, "strokeDasharray") != "none"
    assert style(page.locator("#picture .wire.new .line"), "strokeDasharray") == "none"
    page.get_by_role("switch", name="Changes").click()
    expect(page.locator(LABELS)).to_have_text(["file.write", "file.flush", "file.close"])


def test_a_transition_shows_its_source_line_and_tests_and_rules_are_sentences(visit):
    page = visit(lost_call())
    label(page, "file.flush").click()
    expect(page.locator("#selection code")).to_have_text(["file.flush", "shop/store.py:12", TEST])
    expect(page.locator("#rules li")).to_have_text(
        "file.write is always followed by file.flush and file.closeseen 77 times"
    )


def test_guards_are_shown_and_busy_edges_are_thicker(visit):
    page = visit(Report("", [guarded()]))
    label(page, "withdraw [amount > 500]").click()
    expect(page.locator("#selection")).to_contain_text("only ifamount > 500taken1 time")
    widths = []
    for event in "pay", "refuse":
        label(page, event).click()
        widths.append(float(page.locator(".wire.selected .line").get_attribute("stroke-width")))
    assert widths[0] > 2 * widths[1]


@pytest.mark.parametrize(
    ("path", "departure", "detour", "lit"),
    [("abxcd", 2, ["✕ x"], "abcd"), ("ab", 2, ["✕ ends here"], "ab")],
)
def test_a_finding_shows_where_its_trace_leaves_the_model(visit, path, departure, detour, lit):
    page = visit(novel(chain(Subject(), "abcd"), tuple(path), departure))
    expect(page.locator("#picture .label.detour text")).to_have_text(detour)
    expect(page.locator("#picture .label.lit text")).to_have_text(list(lit))


def test_an_early_end_is_marked_even_where_the_model_allows_it(visit):
    page = visit(novel(chain(Subject(), "ab"), ("a", "b"), 2))
    expect(page.locator("#picture .node.stops text")).to_have_text("✕")


def test_a_very_long_path_is_cut_around_its_departure(visit):
    loop = Model(Subject(), Automaton.build(0, {0: 1}, [(0, "a", 0, 1)]))
    page = visit(novel(loop, ("a",) * 20_000 + ("x",) * 20_000, 20_000))
    expect(page.locator("#path .gap")).to_have_text(["19,985 earlier", "19,985 later"])
    expect(page.locator("#picture .label.detour text").last).to_have_text("(19,997 more)")


def test_a_switch_shows_what_steering_kept_out(visit):
    runs = ["read seek x y close_read", "write seek x y close_write"]
    (model,) = api.mine([Trace(run, tuple(run.split())) for run in runs], learner="ktail", k=1)
    page = visit(Report("", [model]))
    expect(page.locator("#picture .detour")).to_have_count(0)
    page.get_by_role("switch", name="What steering kept out").click()
    expect(page.locator("#picture .label.detour").first).to_contain_text("✕ close_")
    expect(page.locator("#rules")).to_contain_text("is always")


def test_the_map_shows_who_calls_whom_and_leads_to_the_models(visit):
    page = visit(replace(lost_call(), findings=[]))
    expect(page.locator("#picture .node text")).to_have_text(["file", "Cart", "Store"])
    page.locator("#picture .node", has_text="Store").click()
    expect(page.locator("#rules li span")).to_have_text(["Store calls file", "Cart calls Store"])
    page.locator("#selection a").click()
    expect(page.locator("#heading h2")).to_have_text("Store.write")
    page.go_back()
    expect(page.locator("#heading h2")).to_have_text("Store")


def test_it_works_by_keyboard(visit):
    page = visit(lost_call())
    page.keyboard.press("j")
    expect(page.locator(LABELS)).to_have_text(["Store.write", "list.clear"])
    sheet, views = page.locator("#picture > svg > g"), []
    for key in "p", "ArrowLeft", "+", "0":
        page.keyboard.press(key)
        views.append(sheet.get_attribute("transform"))
    assert len(set(views)) == 3
    assert views[0] == views[-1]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#selection")).to_contain_text("Store.writetaken5 times")
    page.keyboard.type("/flush\n")
    expect(page.locator("#heading h2")).to_have_text("Store.write")


def test_dragging_pans_without_choosing_and_the_wheel_zooms(visit):
    page = visit(lost_call())
    flush = label(page, "file.flush")
    before = flush.bounding_box()
    page.mouse.move(before["x"] + 9, before["y"] + 9)
    page.mouse.down()
    page.mouse.move(before["x"] + 59, before["y"] + 9, steps=4)
    page.mouse.up()
    assert flush.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=2)
    expect(page.locator("#picture .selected")).to_have_count(0)
    page.dispatch_event("#picture > svg", "wheel", {"deltaY": -300})
    assert flush.bounding_box()["width"] > 1.5 * before["width"]


def test_a_large_model_offers_the_neighbourhood_of_an_event(visit):
    page = visit(Report("", [tangle(1000, 3000)]))
    expect(label(page, "step0")).to_have_count(1)
    assert page.locator(LABELS).count() < 40
    page.get_by_label("Around").select_option("step777")
    expect(label(page, "step777")).to_be_in_viewport()
    page.locator("#picture .stub").last.press("Enter")
    expect(page.locator("#picture .label.selected")).to_have_count(0)
    expect(page.locator("#picture .stub").first).to_be_attached()


def test_the_page_answers_during_a_slow_drawing_and_drops_it_for_the_next(visit):
    page = visit(Report("", [tangle(300, 990), function("app:Small.f", ["only"])]), "#model-0")
    page.get_by_role("switch", name="Whole model").click()
    expect(page.locator("#picture .status")).to_have_text("Drawing…")
    page.locator("#models a", has_text="Small.f").click()
    expect(page.locator(LABELS)).to_have_text(["only"])


def test_five_hundred_models_can_be_searched_by_name_or_event(visit):
    def name(n):
        return f"app:C{n % 100}.f{n % 500}"

    models = [function(name(n), [name(n + 1), name(n * 7), f"os.call{n}x"]) for n in range(500)]
    page = visit(Report("", models))
    expect(page.locator("#models a")).to_have_count(500)
    page.get_by_label("Search models").fill("CALL123X")
    expect(page.locator("#models a span")).to_have_text(["C23.f123"])
    page.get_by_label("Search models").fill("f499")
    expect(page.locator("#models a span")).to_have_text(["C99.f499", "C57.f357", "C98.f498"])


def test_names_are_text_everywhere(visit):
    page, shown = visit(awkward()), list(AWKWARD.values())
    for texts in LABELS, "#path li", ".message", "#models a span", "footer span":
        expect(page.locator(texts)).to_have_text(shown)
    page.locator("#path button").first.click()
    expect(page.locator("#selection code").first).to_have_text(f"{shown[0]}:1")
    page.keyboard.press("m")
    expect(page.locator("#selection a")).to_have_count(len(shown))
    assert page.locator("script").count() == 4
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


def test_each_pair_of_was_and_now_has_its_difference_marked(visit):
    rows = ("was", "pay to 5"), ("now", "pay to 8"), ("was", "hold from 6"), ("now", "hold from 9")
    page = visit(Report("", findings=[Finding("guard", "fail", "", "moved", details=rows)]))
    expect(page.locator(".finding mark")).to_have_text(["5", "8", "6", "9"])


def test_it_follows_light_and_dark_and_can_be_switched(visit):
    page = visit(lost_call())
    light = style(page.locator("body"), "backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert style(page.locator("body"), "backgroundColor") != light
    page.get_by_label("Switch between light and dark").click()
    assert style(page.locator("body"), "backgroundColor") == light


def test_nothing_sticks_out_at_phone_width(visit):
    page = visit(awkward())
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Show it in the model").click()
    expect(page.locator("#picture .label").first).to_be_in_viewport()


def test_a_report_without_models_still_shows_what_it_has(visit):
    top = [Verdict("odd", True, surprise=9), Verdict("usual", False, surprise=1)]
    page = visit(Report("", findings=lost_call().findings, surprising=top), "#model-9")
    expect(page.locator(".finding")).to_have_count(2)
    expect(page.locator(".surprises tr")).to_have_text(["9.0oddflagged", "1.0usual"])


def test_graphviz_reads_exported_dot_with_names_as_text(browser, tmp_path):
    viz = files(html).joinpath("vendor/viz-global.js.gz").read_bytes()
    page = browser.new_page(offline=True)
    (blank := tmp_path / "blank.html").touch()
    page.goto(blank.as_uri())
    page.add_script_tag(content=gzip.decompress(viz).decode())
    labels = page.evaluate(
        """async (dot) => {
            const drawing = (await Viz.instance()).renderSVGElement(dot);
            return [...drawing.querySelectorAll(".edge text")].map((text) => text.textContent);
        }""",
        exports.dot(awkward().models[:2]),
    )
    assert sorted(labels) == sorted([*AWKWARD.values()] * 2)
