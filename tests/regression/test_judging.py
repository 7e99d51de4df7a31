import pytest

STORE, CART = "shop/store.py", "shop/cart.py"
SYNC = "            os.fsync(self.file.fileno())\n"
WRITE, FLUSH = "        self.file.write(value)\n", "        self.file.flush()\n"
BRANCHES = """if item == "gift":
            self.wrap()
        else:
            self.price()"""
INVERTED = """if item != "gift":
            self.price()
        else:
            self.wrap()"""
HELPER = "        self._put(key, value, sync)\n\n    def _put(self, key, value, sync):\n"
REVERSE = "def pytest_collection_modifyitems(items):\n    items.reverse()\n"


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (STORE, FLUSH, "", "fail: Store.save no longer calls file.flush"),
        (STORE, FLUSH, FLUSH + "        print()\n", "fail: Store.save now calls print"),
        (STORE, WRITE + FLUSH, FLUSH + WRITE, "fail: Store.save now calls file.flush before file."),
        (STORE, "        validate(value)\n", "", "fail: Store.save now calls validate less often"),
        (STORE, WRITE, WRITE * 2, "fail: Store.save now repeats file.write"),
        (STORE, FLUSH, FLUSH * 2, "note: Store.save now repeats file.flush"),
        (STORE, "self._touch()\n" + WRITE, WRITE.lstrip(), "fail: Store.save"),
        (CART, 'item == "gift"', 'item != "gift"', "fail: Cart.add takes another path"),
        (CART, '"paid")', '"paid", False)', "fail: Store.save no longer calls os.fsync and file."),
        (STORE, "DURABLE = True", "DURABLE = False", "fail: Store.save no longer calls os."),
        (STORE, "self.dirty = True", "self.saved.clear()", "fail: Store.close now calls list.cle"),
    ],
)
def test_an_edit_that_changes_behaviour_is_one_finding(shop, file, old, new, said):
    shop.update()
    shop.edit(file, old, new)
    outcome = shop.run()
    assert [line[: len(said)] for line in outcome.said] == [said]
    assert outcome.status == said.startswith("fail")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (STORE, "_touch", "_soil"),
        (STORE, WRITE, HELPER + WRITE),
        (STORE, "self._touch()\n" + WRITE, "self.dirty = True\n" + WRITE),
        (STORE, "def validate(value):", 'def validate(value: object) -> None:\n    "Check."  # it'),
        (STORE, "self.saved.append(key)", "self.saved += [key]"),
        (CART, BRANCHES, INVERTED),
    ],
)  # fmt: skip
def test_a_refactoring_never_fails_in_any_order(shop, file, old, new):
    shop.update()
    shop.edit(file, old, new)
    shop.write("conftest.py", REVERSE)
    outcome = shop.run()
    assert (outcome.status, outcome.out.count("Judged 6 tests.")) == (0, 1), outcome.said


def test_a_private_refactoring_is_quiet_even_when_strict_and_leaves_the_baseline_alone(shop):
    before = shop.update()
    shop.edit(STORE, "_touch", "_soil")
    shop.edit(STORE, SYNC, "            self._sync()\n")
    shop.append(STORE, "class _Unused:\n    pass")
    shop.edit(STORE, "    def close", f"    def _sync(self):\n{SYNC[4:]}\n    def close")
    assert shop.run("--callshape-strict").said == []
    assert shop.update() == before


def test_a_helper_that_makes_a_path_long_enough_to_be_folded_is_quiet(shop):
    loop = "def tally(cart):\n    for _ in range(20):\n        cart.price()"
    shop.append(CART, loop)
    shop.append("tests/test_cart.py", "from shop.cart import *\ndef test_it():\n    tally(Cart())")
    shop.update()
    shop.edit(CART, "cart.price()", "_ask(cart)\ndef _ask(cart):\n    cart.price()")
    assert shop.run("--callshape-strict").said == []


def test_code_that_moves_into_a_new_public_function_does_not_fail(shop):
    shop.update()
    shop.edit(STORE, SYNC, "            sync_file(self.file)\n")
    shop.append(STORE, "def sync_file(file):\n    os.fsync(file.fileno())")
    assert shop.run().said == ["note: sync_file is now called"]


def test_work_that_a_cache_moves_between_tests_is_no_finding(shop):
    before = shop.update()
    assert shop.run("--callshape-strict", "-k", "pen").said == []
    shop.write("conftest.py", REVERSE)
    assert shop.run("--callshape-strict").said == []
    assert shop.update() == before


def test_without_an_edit_nothing_fails_unless_strict(shop, monkeypatch):
    shop.edit(STORE, FLUSH, '        if not os.environ.get("LAZY"):\n    ' + FLUSH)
    shop.update()
    monkeypatch.setenv("LAZY", "1")
    assert shop.run().said == ["note: Store.save no longer calls file.flush"]
    assert shop.run("--callshape-strict").status == 1


@pytest.mark.parametrize("sway", ["time.time()", "threading.Thread(target=table).start()"])
def test_a_step_that_timing_can_explain_is_no_finding_beside_an_edit(shop, monkeypatch, sway):
    shop.edit(CART, "from shop", "import os, threading, time\nfrom shop")
    late = f'{sway}\n        if os.environ.get("LATE"):\n            print()\n        store.save'
    shop.edit(CART, "store.save", late)
    shop.edit("tests/test_store.py", "checkout(store)\n", "checkout(store)\n    settle()\n")
    shop.append(
        "tests/test_store.py",
        """
        def settle():
            import threading
            [t.join() for t in threading.enumerate() if t.name.endswith("(table)")]
        """,
    )
    before = shop.update()
    monkeypatch.setenv("LATE", "1")
    shop.edit(CART, '"paid"', 'str("settled")')
    outcome = shop.run("--callshape-strict")
    assert outcome.said == []
    assert "Varied" in outcome.out
    assert shop.update() == before


@pytest.mark.parametrize("call", ["Cart()", "Cart.__init__(self)", "validate(1)"])
def test_one_unsteady_test_is_enough_where_the_edit_names_the_step(shop, call):
    shop.edit(CART, "store.save", f"import time; time.time()\n        {call}\n        store.save")
    shop.update()
    shop.edit(CART, call, "")
    assert shop.run().said[0].startswith("fail: Cart.checkout no longer calls")


def test_finalizers_and_abandoned_generators_are_not_judged(shop):
    shop.append(
        STORE,
        """
        class Lease:
            def __del__(self):
                print()

            def renewals(self):
                try:
                    yield
                finally:
                    print()
        """,
    )
    shop.append(
        "tests/test_cart.py",
        """
        def test_lease():
            import os, shop.store
            lease = shop.store.Lease()
            renewals = lease.renewals()
            next(renewals)
            test_lease.kept = os.environ.get("KEEP") and renewals
        """,
    )
    shop.update()
    shop.edit(STORE, "DURABLE = True", "DURABLE = 1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KEEP", "1")
        assert shop.run("--callshape-strict").said == []


def test_a_difference_between_python_versions_is_quiet(shop, monkeypatch):
    shop.edit(STORE, FLUSH, '        if not os.environ.get("NEWER"):\n    ' + FLUSH)
    shop.update()
    monkeypatch.setenv("NEWER", "1")
    monkeypatch.setattr("callshape.analyzer.pytest_plugin.identity.PLATFORM", "linux-4.0")
    shop.edit(CART, '"paid"', '"settled"')
    assert shop.run("--callshape-strict").said == []


def test_a_renamed_or_moved_function_is_one_line(shop):
    shop.update()
    shop.edit(CART, "price", "cost")
    check = "def validate(value):\n    if value is None:\n        raise ValueError(value)"
    shop.edit(STORE, check, "from shop.checks import validate")
    shop.write("shop/checks.py", check)
    assert shop.run().said == [
        "note: Cart.price is now Cart.cost",
        "note: validate moved from shop.store to shop.checks",
    ]
    shop.update()
    assert shop.run().said == []


def test_calling_another_function_that_still_exists_is_no_rename(shop):
    shop.edit(CART, "    def price", "    def fee(self):\n        return 1\n\n    def price")
    shop.update()
    shop.edit(CART, "self.price()", "self.fee()")
    outcome = shop.run()
    assert outcome.said == ["fail: Cart.add no longer calls Cart.price, and now calls Cart.fee"]
    assert "vanished" in outcome.out


def test_an_override_that_hides_a_method_fails(shop):
    shop.edit(CART, "class Cart:", "class Base:")
    shop.append(CART, "class Cart(Base):\n    pass")
    shop.update()
    shop.edit(CART, "    pass", "    def price(self):\n        return 2")
    assert shop.run().said == [
        "fail: Base.add no longer calls Base.price, and now calls Cart.price"
    ]


def test_an_edit_that_only_new_tests_show_is_a_note_even_when_strict(shop):
    shop.update()
    shop.edit(CART, "table()\n", "table()\n        if not item:\n            print()\n")
    shop.append("tests/test_cart.py", "def test_nothing():\n    Cart().add('')")
    assert shop.run("--callshape-strict").said == ["note: Cart.add now calls print"]


def test_what_follows_from_an_edit_is_told_under_it(shop):
    shop.update()
    shop.edit(CART, 'store.save("cart", "paid")', "pass")
    outcome = shop.run()
    assert outcome.said == ["fail: Cart.checkout no longer calls Store.save"]
    assert "Store.save no longer calls os.fsync and file.fileno" in outcome.out


def test_ignored_functions_and_events_are_not_judged_and_an_idle_pattern_is_told(shop):
    shop.update()
    shop.append("pyproject.toml", 'ignore = ["file.flush", "Cart.*", "Store._touch", "Nope.*"]')
    shop.edit(STORE, FLUSH, "")
    shop.edit(CART, "        self.items.append(item)\n", "")
    assert shop.run().said == ["note: the ignore pattern 'Nope.*' matches no function and no event"]


def test_new_edited_skipped_failed_marked_and_deselected_tests_are_left_out(shop):
    shop.update()
    shop.edit(STORE, FLUSH, "")
    shop.edit("tests/test_store.py", 'WORD = "v"', 'WORD = "w"')
    shop.edit("tests/test_store.py", "def test_checkout", "@pytest.mark.skip\ndef test_checkout")
    shop.edit("tests/test_store.py", "def test_open", "@pytest.mark.no_callshape\ndef test_open")
    shop.append("tests/test_cart.py", "def test_new():\n    pass\ndef test_bad():\n    1 / 0")
    outcome = shop.run("-k", "not book")
    assert outcome.said == []
    assert (
        "Judged 2 tests; left out 6: 1 new, 1 edited, 1 failed, 1 marked no_callshape,"
        " 1 skipped, 1 not run." in outcome.out
    )
