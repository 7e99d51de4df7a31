import asyncio
import copy
import gc
import inspect
import pickle
import sys
import traceback
import warnings

import pytest

from callshape.tracer import TracerError, instrument, traced

SHOP = '''
    import asyncio, dataclasses, functools, warnings
    from callshape.tracer import traced

    @traced
    def price(item: str, count: int = 1) -> int:
        """In cents."""
        return 5 * count

    @traced
    async def fetch(pause=0):
        await asyncio.sleep(pause)
        return price("a")

    @traced
    def numbers():
        return (yield 1)

    @traced
    async def stream():
        try:
            yield 1
        finally:
            await asyncio.sleep(0)

    @traced
    @dataclasses.dataclass
    class Cart:
        count: int = 0
        children = []
        def __init_subclass__(cls): cls.children.append(cls)
        def __class_getitem__(cls, item): return cls
        def total(self): return price("a", self.count)
        @property
        def empty(self): return not self.count
        @empty.setter
        def empty(self, value): self.count = 0
        @functools.cached_property
        def label(self): return "cart"
        @classmethod
        def make(cls): return cls(2)
        @staticmethod
        def tax(amount): return amount

    @traced
    def old():
        warnings.warn("old", stacklevel=2)
        raise KeyError

    @traced
    def dive(depth):
        return depth and 1 + dive(depth - 1)
'''


@pytest.fixture
def shop(plain):
    return plain.load(SHOP)


def test_decorated_functions_and_classes_are_recorded_with_no_hook(plain, shop):
    shop.price("before")
    with plain.recording([]):
        assert sys.getprofile() is None
        cart = shop.Cart.make()
        assert (cart.total(), shop.Cart.total(cart), cart.tax(3), cart.label) == (10, 10, 3, "cart")
        cart.empty = cart.empty
    assert plain.trees == [
        "Cart.make",
        *["Cart.total(price)"] * 2,
        *["Cart.tax", "Cart.label", "Cart.empty=False", "Cart.empty"],
    ]
    calls = plain.calls
    assert {call.receiver for call in calls} == {None, calls[1].receiver}
    assert [call.function.kind for call in calls[-4:]] == ["function"] + ["property"] * 3
    assert calls[2].site == ("shop.py", 32)


def test_they_keep_their_signature_and_their_nature(shop):
    assert str(inspect.signature(shop.price)) == "(item: str, count: int = 1) -> int"
    assert (shop.price.__doc__, shop.price.__module__) == ("In cents.", "shop")
    assert inspect.isfunction(shop.price)
    assert inspect.ismethod(shop.Cart().total)
    assert inspect.iscoroutinefunction(shop.fetch)
    assert inspect.isgeneratorfunction(shop.numbers)
    assert inspect.isasyncgenfunction(shop.stream)

    class Basket(shop.Cart[int]):
        pass

    assert shop.Cart.children == [Basket]
    assert type(Basket.make()) is Basket


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_they_pickle_and_copy(shop, clone):
    cart = shop.Cart(3)
    assert clone(shop.price) is shop.price
    assert (clone(shop.Cart), clone(cart)) == (shop.Cart, cart)
    assert clone(cart.total)() == clone(shop.Cart.total)(cart) == 15
    assert (clone(shop.Cart.make)(), clone(shop.Cart.tax)(1)) == (shop.Cart(2), 1)


def test_with_no_recording_no_wrapper_runs(shop):
    frames = []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    shop.price("a")
    sys.setprofile(None)
    assert frames == ["price"]


def test_warnings_and_tracebacks_point_at_the_caller(plain, shop):
    with plain.recording([]), pytest.warns() as warned, pytest.raises(KeyError) as raised:
        shop.old()
    assert warned[0].filename == __file__
    assert [frame.filename for frame in traceback.extract_tb(raised.tb)] == [
        __file__,
        shop.__file__,
    ]
    assert plain.calls[0].error == "KeyError"


def test_wrappers_leave_the_program_its_depth(plain, shop):
    limit = sys.getrecursionlimit()
    with plain.recording([]):
        assert shop.dive(limit - 150) == limit - 150
    assert (len(plain.calls), plain.complete) == (limit - 149, True)
    with plain.recording([]), pytest.raises(RecursionError):
        shop.dive(limit)
    assert sys.getrecursionlimit() == limit


def test_coroutines_and_generators_behave_as_before(plain, shop):
    async def main():
        (unstarted := asyncio.create_task(shop.fetch())).cancel()
        kept.append(left_open := shop.stream())
        await asyncio.wait([unstarted])
        return await shop.fetch(), await anext(left_open)

    kept = []
    with plain.recording([]), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        assert asyncio.run(main()) == (5, 1)
        with pytest.raises(TypeError):
            shop.fetch(1, 2)
        generator = shop.numbers()
        assert (generator.__name__, next(generator)) == ("numbers", 1)
        with pytest.raises(StopIteration, match="7"):
            generator.send(7)
        gc.collect()
    assert warned == []
    assert plain.trees == ["fetch(price)", "stream=unfinished", "numbers"]


def test_a_function_that_the_hook_also_sees_is_recorded_once(project):
    shop = project.load(SHOP)
    other = project.load("import shop\n@shop.traced\ndef buy(cart): cart.total()", "other")
    with project.recording():
        other.buy(shop.Cart())
    assert project.trees == ["buy(Cart.total(price))"]


def test_values_are_kept_for_the_functions_that_ask(plain):
    @traced(values=True)
    def add(a, b=2, *rest, c=3, **more):
        return a + b

    with plain.recording([]):
        add(1, c=4, d=5)
    expected = {"a": 1, "b": 2, "c": 4, "len(rest)": 0, "len(more)": 1, "return": 3}
    assert plain.calls[0].values == expected


def test_instrument_reaches_names_that_were_already_imported(plain):
    till = plain.load("from os.path import join\ndef ring(): join('a')\ndef sell(): ring()", "till")
    user = plain.load("from till import sell", "user")
    instrument(till)
    instrument("till")
    with plain.recording([]):
        user.sell()
    assert plain.trees == ["sell(ring)"]


def test_instrument_waits_for_a_module_to_be_imported(plain):
    plain.write("late.py", "import functools\n@functools.cache\ndef ring(): pass")
    plain.write("app.py", """
        import sys
        from callshape.tracer import instrument, recording
        instrument("late")
        assert "late" not in sys.modules
        with recording("recording"):
            from late import ring
            ring(), ring.cache_clear()
    """)  # fmt: skip
    assert plain.python("app.py").stderr == ""
    assert plain.trees == ["ring"]


def test_what_cannot_be_traced_is_refused():
    with pytest.raises(TracerError, match="not str"):
        traced("shop.cart")
