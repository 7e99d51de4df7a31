import shutil
import subprocess
from pathlib import Path

import pytest

from brute_force import claims
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.regression import baseline, snapshot
from callshape.analyzer.regression.check import diff_baselines

SAMPLES = Path(__file__).parent / "samples"
STORE, CART = "shop/store.py", "shop/cart.py"
FLUSH, APPEND = "        self.file.flush()\n", "        self.items.append(item)\n"


@pytest.fixture
def analyze(analyze, shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    return analyze


def git(*args):
    user = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *user, *args], check=True, capture_output=True)


def test_a_baseline_has_a_readable_file_for_each_component_and_no_data(shop):
    files = shop.update()
    assert sorted(name for name in files if name.endswith(".txt") and "/" not in name) == [
        "shop.cart.Cart.txt",
        "shop.store.Store.txt",
        "shop.store.txt",
    ]
    assert b"function shop.store:Store.close\n  step file.close\n" in files["shop.store.Store.txt"]
    for private in (bytes(shop.root), b"gift", b"paid"):
        assert private not in b"".join(files.values())


def test_the_stored_models_accept_what_the_tests_did(shop):
    shop.update()
    models = {m.title: m for m in baseline.load_models(shop.root / baseline.FOLDER)}
    assert models["table"].automaton.accepts(["dict.update"])
    assert models["table"].automaton.accepts([])
    assert not models["Store.close"].automaton.accepts([])
    assert ("future", ("file.write",), ("file.flush",)) in claims(models["Store.save"].rules)


def test_only_an_update_writes_the_baseline(shop):
    assert "no baseline" in shop.run().out
    assert shop.baseline == {}
    before = shop.update()
    shop.edit(STORE, FLUSH, "")
    assert (shop.run().status, shop.baseline) == (1, before)
    changed = {name for name, text in shop.update().items() if text != before[name]}
    assert changed == {"shop.store.Store.txt", "index/shop.store.Store.txt"}
    assert shop.run("--callshape-strict").said == []


@pytest.mark.parametrize(
    "args", [["-k", "gift"], ["tests/test_cart.py"], ["tests/test_store.py::test_open"]]
)
def test_a_partial_update_drops_nothing(shop, args):
    before = shop.update()
    assert shop.update(*args) == before


@pytest.mark.parametrize(
    "start", ["raise KeyboardInterrupt", "raise OSError", "__import__('pytest').skip()"]
)
def test_an_interrupted_failed_or_skipped_test_keeps_its_place(shop, start):
    before = shop.update()
    shop.edit("tests/test_store.py", "    Cart().checkout", f"    {start}\n    Cart().checkout")
    shop.run("--callshape-update", apart="Interrupt" in start)
    assert shop.baseline == before


def test_after_a_partial_update_the_other_tests_are_still_judged(shop):
    shop.update()
    shop.edit(STORE, FLUSH, "")
    shop.update("-k", "word")
    assert shop.run().said == ["fail: Store.save no longer calls file.flush"]


def test_deleted_tests_go_and_so_do_the_models_that_only_they_had(shop):
    shop.update()
    (shop.root / "tests/test_cart.py").unlink()
    shop.edit("tests/test_store.py", "def test_checkout", "def checkout")
    outcome = shop.run()
    assert (outcome.said, "Models gone" in outcome.out) == ([], True)
    files = shop.update()
    assert "shop.cart.Cart.txt" not in files
    assert b"fsync" not in files["shop.store.Store.txt"]


def test_work_that_is_done_once_stays_when_the_test_that_did_it_goes(shop):
    shop.write("tests/test_a.py", "from shop.store import table\ndef test_first():\n    table()")
    shop.update()
    (shop.root / "tests/test_a.py").unlink()
    assert b"dict.update" in shop.update()["shop.store.txt"]


def test_ids_that_hold_addresses_or_temporary_paths_do_not_churn(shop):
    test = """
    import tempfile, uuid
    FLEETING = [repr(object()), repr(Cart()), tempfile.mktemp(), str(uuid.uuid4())]
    @pytest.mark.parametrize("x", FLEETING)
    def test_fleeting(x):
        Cart()
    """
    shop.append("tests/test_cart.py", test)
    assert shop.update() == shop.update()


def test_branches_that_touch_different_components_merge(shop):
    shop.update()
    git("init", "-b", "main")
    git("add", "shop", "tests", baseline.FOLDER)
    git("commit", "-m", "base")
    for branch, file, line, test in ("a", STORE, FLUSH, "store"), ("b", CART, APPEND, "cart"):
        git("checkout", "-b", branch, "main")
        shop.edit(file, line, "")
        body = "import shop.store\n    shop.store.validate(1)"
        shop.append(f"tests/test_{test}.py", f"def test_{branch}():\n    {body}")
        shop.update()
        git("commit", "-am", branch)
    git("merge", "a", "-m", "merge")
    outcome = shop.run("--callshape-strict")
    assert (outcome.said, "Judged 8 tests." in outcome.out) == ([], True)


def test_a_checkout_with_windows_line_ends_is_the_same_baseline(shop):
    for name, text in shop.update().items():
        (shop.root / baseline.FOLDER / name).write_bytes(text.replace(b"\n", b"\r\n"))
    before = shop.baseline
    assert shop.update() == before


def test_an_update_repairs_a_model_file_with_a_conflict_and_keeps_foreign_files(shop):
    before = shop.update()
    shop.append("callshape-baseline/shop.store.txt", "<<<<<<< HEAD")
    shop.write("callshape-baseline/notes.txt", "ours")
    assert shop.update() == before | {"notes.txt": b"ours"}


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("baseline 1", "baseline 2", "upgrade"), ("takes", "<<<<", "damaged")]
)
def test_a_newer_or_damaged_baseline_stops_the_run_with_one_line(shop, old, new, cause):
    shop.update()
    shop.edit("callshape-baseline/index/shop.store.txt", old, new)
    outcome = shop.run()
    assert (outcome.status, cause in outcome.err, "passed" in outcome.out) == (2, True, False)


def test_accept_takes_one_finding_or_all(shop, analyze):
    shop.update()
    shop.run()
    assert "no finding" in analyze("accept", "abc").refusal
    shop.edit(STORE, FLUSH, "")
    shop.edit(CART, APPEND, "")
    first, second = shop.run().findings
    assert first["message"] in analyze("accept", first["id"][:4]).out
    assert shop.run().findings == [second]
    assert analyze("accept").status == 0
    assert shop.run("--callshape-strict").said == []


def test_accept_takes_nothing_that_the_run_did_not_show(shop, analyze):
    before = shop.update()
    shop.edit(STORE, FLUSH, "")
    shop.update()
    shop.run()
    for name, text in before.items():
        shop.write(f"{baseline.FOLDER}/{name}", text.decode())
    assert "run the tests again" in analyze("accept").refusal


def test_recording_fewer_packages_than_the_baseline_has_is_refused(shop):
    before = shop.update()
    outcome = shop.run("--callshape-update", "--callshape-package=shop.cart")
    assert (outcome.status, "also covers shop" in outcome.err, shop.baseline) == (2, True, before)


def test_accept_needs_a_run(analyze):
    assert "pytest --callshape" in analyze("accept").refusal


def test_shards_are_judged_as_one_run(shop, analyze):
    def shards():
        for name in "store", "cart":
            assert shop.run(f"tests/test_{name}.py", f"--callshape-shard=s/{name}.json").status == 0

    shards()
    assert analyze("combine", "s", "-o", baseline.FOLDER).status == 0
    assert "Judged 6 tests." in shop.run().out
    before = shop.baseline
    shop.edit(STORE, FLUSH, "")
    shards()
    outcome = analyze("combine", "s/store.json", "s/cart.json", "-o", "next", "--format", "json")
    assert (outcome.status, [f["kind"] for f in outcome.json["findings"]]) == (1, ["lost"])
    assert shop.baseline == before
    (finding,) = diff_baselines(Path(baseline.FOLDER), Path("next")).findings
    assert finding.message == "Store.save no longer calls file.flush"


def test_baselines_of_parts_of_a_suite_combine(shop, analyze):
    for name in "store", "cart":
        shop.update(f"tests/test_{name}.py")
        shutil.move(baseline.FOLDER, name)
    assert analyze("combine", "store", "cart", "-o", baseline.FOLDER).status == 0
    assert "Judged 6 tests." in shop.run().out


def test_foreign_or_mismatched_shards_are_refused(shop, analyze):
    shop.run("--callshape-shard=a.json")
    shop.edit(STORE, FLUSH, "")
    shop.run("--callshape-shard=b.json")
    Path("cut.json").write_bytes(Path("a.json").read_bytes()[:300])
    assert "different versions" in analyze("combine", "a.json", "b.json").refusal
    assert "damaged" in analyze("combine", "cut.json").refusal
    assert "not a test run" in analyze("combine", "pytest.ini").refusal
    assert "no shards" in analyze("combine", "tests").refusal
    assert "missing.json" in analyze("combine", "missing.json").refusal


def test_against_compares_with_a_git_revision_and_needs_no_baseline(shop):
    assert shop.run("--callshape-against=HEAD").status == 2
    git("init")
    git("add", ".")
    git("commit", "-m", "base")
    assert "no revision 'nope'" in shop.run("--callshape-against=nope").err
    shop.edit(STORE, FLUSH, "")
    shop.write("tests/test_new.py", "def test_new():\n    pass")
    outcome = shop.run("--callshape-against=HEAD", "tests/test_store.py", "tests/test_new.py")
    assert outcome.said == ["fail: Store.save no longer calls file.flush"]
    assert (outcome.status, shop.baseline, "accept" in outcome.out) == (1, {}, False)


def test_samples_of_version_1_open():
    assert [model.title for model in baseline.load_models(SAMPLES / "baseline")] == ["save"]
    stored, run = baseline.load(SAMPLES / "baseline"), snapshot.load_run(SAMPLES / "run.json")
    assert list(stored.paths["notes:save"]) == ["open file.write file.close =None"]
    assert (stored.paths, stored.tests) == (run.paths, run.tests)
    with pytest.raises(CallshapeError, match="upgrade"):
        newer = (SAMPLES / "run.json").read_bytes().replace(b'"version":1', b'"version":2')
        snapshot.decode(newer, "run.json")
