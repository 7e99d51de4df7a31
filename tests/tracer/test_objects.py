import random
import weakref

import pytest

SECRET = "hunter2-do-not-keep"


@pytest.mark.parametrize(
    "definition",
    [
        "class Item:",
        "class Item(Base):\n  __slots__ = ()\n  def __init__(self): super().__init__()",
        "@dataclasses.dataclass(slots=True)\nclass Item:",
    ],
)
def test_short_lived_objects_at_one_address_are_told_apart(project, definition):
    project.record(
        "import dataclasses\nclass Base:\n  __slots__ = ()\n  def __init__(self): pass\n"
        f"{definition}\n  def use(self): pass\n"
        "def once():\n  item = Item(); item.use(); item.use()\n"
        "def main():\n  for _ in range(200): once()"
    )
    uses = [call.receiver for call in project.calls if call.function.name == "shop:Item.use"]
    assert uses[::2] == uses[1::2]
    assert len({call.receiver for call in project.calls} - {None}) == len(set(uses)) == 200
    assert uses[0].type == "shop:Item"


def test_only_instances_are_receivers_and_they_keep_their_identity_across_runs(project):
    shop = project.load("""
        import functools
        class Cart:
            def odd(this): pass
            @staticmethod
            def static(cart): pass
            @classmethod
            def make(cls): pass
            @functools.cached_property
            def total(self): pass
            def _get(self): pass
            size = property(_get)
        def free(cart): pass
    """)
    cart = type("Basket", (shop.Cart,), {})()
    with project.recording() as recording:
        cart.odd(), cart.static(cart), cart.make(), shop.free(cart)
        recording.mark("later")
        assert cart.total is cart.size
    calls = project.calls
    basket = calls[0].receiver
    assert basket.type.endswith(":Basket")
    assert [call.receiver for call in calls] == [basket, None, None, None, basket, basket]
    assert [call.function.kind for call in calls[-2:]] == ["property", "property"]


def test_one_place_that_calls_many_things_on_many_objects_tells_them_all_apart(project):
    shop = project.load("""
        class Cart:
            def add(self): pass
            def pay(self): pass
        def drive(steps):
            for method, cart in steps:
                method(cart)
        def once(make):
            Cart.add(make())
    """)
    chance, carts = random.Random(1), [shop.Cart() for _ in range(3)]
    methods = shop.Cart.add, shop.Cart.pay
    steps = [(chance.choice(methods), chance.choice(carts)) for _ in range(60)]
    with project.recording() as recording:
        for run in "one", "two":
            recording.mark(run)
            shop.drive(steps)
        recording.mark("gone")
        shop.once(shop.Cart), shop.once(type(None))
    *runs, gone = ([c for c in calls if c.receiver] for calls in project.runs.values())
    for calls in runs:
        assert [c.function.name[-3:] for c in calls] == [m.__name__ for m, _ in steps]
        pairs = {(call.receiver, cart) for call, (_, cart) in zip(calls, steps, strict=True)}
        assert len(pairs) == len(dict(pairs)) == 3
    assert [call.receiver.type for call in gone] == ["shop:Cart", "builtins:NoneType"]


def test_no_code_of_the_program_is_run_to_look_at_a_value(project):
    spy = project.load(
        """
        woken = []
        def watch(name):
            def method(*arguments):
                woken.append(name)
                raise AttributeError(name)
            return method
        names = "getattribute repr str eq hash bool len iter instancecheck subclasscheck".split()
        traps = {f"__{name}__": watch(name) for name in names}
        Meta = type("Meta", (type,), traps)
        Spy = Meta("Spy", (), traps | {"__call__": lambda self: self})
        Text, Items = Meta("Text", (str,), traps), Meta("Items", (list,), traps)
        """,
        "spy",
    )
    shop = project.load("""
        class Shop:
            def take(self, *values):
                self()
                list.append(values[1], type(self)())
                list.copy.__get__(values[1])()
                return self
    """)
    arguments = spy.Spy(), spy.Text(), spy.Items()
    with project.recording(values=["*"]):
        shop.Shop.take(*arguments)
    assert spy.woken == []
    assert project.trees == ["Shop.take(callback list.append)"]


def test_nothing_is_kept_alive(project):
    shop = project.load("""
        import weakref
        class Thing:
            def drop(self, thing):
                watch = weakref.ref(thing)
                del thing
                return watch() is None
            def numbers(self):
                yield self
        def main():
            return Thing().drop(Thing())
    """)
    with project.recording(values=["*"]):
        assert shop.main()
        watch = weakref.ref(next(shop.Thing().numbers()))
        assert watch() is None


def test_locals_are_as_they_would_be(project):
    shop = project.load("class A:\n  def f(self, a):\n    a = b = 2\n    return locals()")
    with project.recording():
        found = shop.A().f(1)
    assert list(found.items())[1:] == [("a", 2), ("b", 2)]


def test_no_value_reaches_the_log_unless_it_is_asked_for(project):
    project.record(f"""
        def login(password):
            try:
                raise ValueError(password)
            except ValueError:
                return password
        def add(count): return count
        def main():
            login({SECRET!r}), add(2)
    """, values=["add"])  # fmt: skip
    assert [call.values for call in project.calls] == [None, None, {"count": 2, "return": 2}]
    assert not any(SECRET.encode() in file.read_bytes() for file in project.folder.iterdir())


def test_values_are_plain_and_small(project):
    project.record(r"""
        class Cart:
            def add(self, text, items, huge, other, *rest, price=1.5, **more): return True
        def main():
            Cart().add("\ud800" + "x" * 999, [1, 2], 10**99, object(), 1, a=1, b=2)
    """, values=["shop.Cart.*"])  # fmt: skip
    assert project.calls[1].values == {
        "text": "?" + "x" * 199,
        "len(items)": 2,
        "len(rest)": 1,
        "price": 1.5,
        "len(more)": 2,
        "return": True,
    }
