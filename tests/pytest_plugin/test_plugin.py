import json

import pytest

from callshape.analyzer.core import model_file

FLUSH = "        self.file.flush()\n"
IMPORTS = """
import sys
def pytest_unconfigure():
    print("imported:", *sorted(sys.modules))
"""


def imported(out):
    return set(out.partition("imported:")[2].split())


def test_without_a_flag_nothing_is_imported_or_written(shop):
    shop.write("conftest.py", IMPORTS)
    modules = imported(shop.pytester.runpytest_subprocess().stdout.str())
    assert {name for name in modules if name.startswith(("callshape", "msgspec", "rich"))} == {
        "callshape",
        "callshape.analyzer",
        "callshape.analyzer.pytest_plugin",
    }
    assert not (shop.root / ".callshape").exists()


def test_a_first_run_mines_and_never_imports_click(shop):
    shop.write("conftest.py", IMPORTS)
    outcome = shop.run("--callshape-html=page.html", apart=True)
    assert (outcome.status, "Learned 10 models" in outcome.out) == (0, True)
    assert "msgspec" in imported(outcome.out)
    assert "click" not in imported(outcome.out)
    models = {m.title: m for m in model_file.load(shop.root / ".callshape/models.json")}
    assert models["Cart.add"].traces == 3


def test_a_test_that_looks_through_all_modules_as_freezegun_does_imports_nothing(shop):
    shop.write("tests/test_look.py", """
        import sys
        def test_look():
            before = set(sys.modules)
            for module in [sys.modules[name] for name in before if name.startswith("callshape")]:
                for name in dir(module):
                    getattr(module, name)
            assert set(sys.modules) == before
    """)  # fmt: skip
    assert shop.run("--callshape", apart=True).status == 0


def test_a_finding_can_be_acted_on_and_the_run_does_not_end_on_passed(shop):
    shop.update()
    shop.edit("shop/store.py", FLUSH, "")
    shop.write("summary.md", "Earlier\n")
    outcome = shop.run(
        "--callshape-github",
        "--callshape-markdown=summary.md",
        "--callshape-sarif=out/found.sarif",
        "--callshape-html=page.html",
    )
    for part in ("shop/store.py:", ", edited", "pytest tests/test_store.py::", "analyze accept "):
        assert part in outcome.out
    assert "\n::error " in outcome.out
    assert outcome.out.splitlines()[-1] == "callshape fails this run: 1 change of behaviour"
    summary = (shop.root / "summary.md").read_text()
    assert summary.startswith("Earlier\n") and "flush" in summary
    assert len(json.loads((shop.root / "out/found.sarif").read_text())["runs"][0]["results"]) == 1
    assert "no longer calls" in (shop.root / "page.html").read_text("utf-8")


def test_xdist_workers_make_one_result(shop):
    before = shop.update()
    workers = ("-p", "xdist.plugin", "-n", "2")
    assert shop.update(*workers, apart=True) == before
    shop.edit("shop/store.py", FLUSH, "")
    outcome = shop.run(*workers, apart=True)
    assert (outcome.status, outcome.said) == (1, ["fail: Store.save no longer calls file.flush"])


@pytest.mark.parametrize(
    ("settings", "args", "cause"),
    [
        ("", [], "name the package"),
        ("", ["--callshape-package=shoop"], "shoop"),
        ("[tool.callshape]\npackage = []", [], "did you mean 'packages'"),
        ("", ["--callshape-package=shop", "--callshape-sarif=shop"], "cannot write"),
    ],
)
def test_bad_input_is_one_line_and_status_2(shop, settings, args, cause):
    shop.write("pyproject.toml", settings)
    outcome = shop.run(*args)
    assert (outcome.status, cause in outcome.err, outcome.err.count("\n")) == (2, True, 0), outcome


def test_tests_inside_the_package_are_not_traced(shop):
    shop.write("shop/tests/__init__.py", "")
    shop.write("shop/tests/helpers.py", "def make():\n    pass")
    shop.write("shop/tests/test_it.py", "from .helpers import make\ndef test_it():\n    make()")
    assert b"shop.tests" not in b"".join(shop.update().values())
    shop.edit("shop/tests/helpers.py", "pass", "return 1")
    assert "left out 1: 1 edited." in shop.run().out


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ('"data")', '"other")', "Judged 5 tests; left out 3: 3 edited."),
        ("def test_open(store):", "def test_open(\n    store,  # it\n):", "Judged 8 tests."),
        ("return 1", "return 2", "Judged 6 tests; left out 2: 2 edited."),
        ("assert self.one()", "assert not self.one() - 1", "Judged 7 tests; left out 1: 1 edited."),
    ],
)
def test_a_test_is_edited_when_it_or_what_it_uses_is(shop, old, new, summary):
    cases = """
    class Base:
        def one(self):
            return 1
        def test_a(self):
            assert self.one()
    class TestIt(Base):
        def test_b(self):
            pass
    """
    shop.append("tests/test_store.py", cases)
    shop.update()
    shop.edit("tests/test_store.py", old, new)
    assert summary in shop.run().out


def test_a_test_is_the_same_whichever_others_are_collected(shop):
    for name in "ab":
        fixture = f"import pytest\n@pytest.fixture\ndef word():\n    return {name!r}"
        test = (
            "@pytest.mark.parametrize('url', ['/a/b', '/c/d'])\ndef test_it(word, url):\n    pass"
        )
        shop.write(f"tests/{name}/conftest.py", fixture)
        shop.write(f"tests/{name}/test_{name}.py", f"import pytest\n{test}")
    before = shop.update()
    assert "Judged 1 test;" in shop.run("tests/a/test_a.py::test_it[/c/d]").out
    assert shop.update("tests/a") == before


def test_traced_code_outside_the_packages_may_be_in_the_baseline(shop):
    shop.write("extra.py", "from callshape.tracer import traced\n@traced\ndef go():\n    pass")
    shop.append("tests/test_cart.py", "def test_go():\n    import extra\n    extra.go()")
    assert "extra.txt" in shop.update(apart=True)
    assert "Judged 7 tests." in shop.run().out


def test_doctests_are_judged_too(shop):
    shop.append("shop/cart.py", 'def demo():\n    ">>> demo()"\n    validate(1)')
    shop.update("--doctest-modules")
    shop.edit("shop/cart.py", "    validate(1)", "")
    assert shop.run("--doctest-modules").said == ["fail: demo no longer calls validate"]
    before = shop.baseline
    assert shop.update() == before


def test_collecting_alone_records_nothing(shop):
    assert (shop.run("--callshape-update", "--collect-only").status, shop.baseline) == (0, {})


def test_what_is_kept_of_a_test_file_hides_no_edit_and_may_be_damaged(shop):
    shop.update()
    assert "left out" not in shop.run().out
    shop.edit("tests/test_store.py", 'WORD = "v"', 'WORD = "w"')
    assert "left out 1: 1 edited" in shop.run().out
    kept = list((shop.root / ".callshape/definitions").iterdir())
    assert len(kept) == 2
    for file in kept:
        file.write_bytes(b'{"key": \xff')
    assert "left out 1: 1 edited" in shop.run().out
