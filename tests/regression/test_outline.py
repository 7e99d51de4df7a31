from textwrap import dedent

from callshape.analyzer.regression.outline import outline

SOURCE = """
LIMIT = 3
class A:
    def f(self, x, *, y=None):
        z: int = 0
        for item in x:
            if item > LIMIT:
                print(f"{item:>{z}} and {y!r}", b"\\xff", "\\ud800")
        return lambda: [z]
"""


def digests(tmp_path, text):
    (tmp_path / "m.py").write_text(text)
    return {unit: code.text for unit, code in outline({"m": "m.py"}, tmp_path).items()}


def test_digests_are_the_same_in_every_python(tmp_path):
    assert digests(tmp_path, SOURCE) == {"m:A.f": "8979501a", "m:<module>": "7768d82a"}


def test_each_kind_of_statement_has_the_same_digest_in_every_python(tmp_path):
    text = """
        async def f(a, /, *b, **c):
            import os.path as p; from . import x
            global g
            async with a as (d, e):
                async for i in [j async for j in b if not j]: del c[1:2]; yield await i
            try: assert (k := {**c, 1: {*b}}), -a @ a
            except* OSError as error: raise error from None
            while a or b:
                match a:
                    case [1, *_] | {"k": None} | A(b, c=d) if e: a += 1; break
                    case _: continue
            class B(A, metaclass=M): pass
            return {i: i for i in a}, {i for i in a}, (i for i in a) if a else ...
    """
    assert digests(tmp_path, dedent(text))["m:f"] == "a3af12ff"


def test_layout_comments_docstrings_annotations_and_imports_are_no_edit(tmp_path):
    text = SOURCE.replace(
        "x, *, y=None):", 'x: list,\n *, y=(None),) -> int:  # hm\n        "Doc."'
    )
    text = "import os\n" + text.replace("z: int", "z")
    assert digests(tmp_path, text) == digests(tmp_path, SOURCE)


def test_an_edit_changes_only_its_own_unit(tmp_path):
    before = digests(tmp_path, SOURCE)
    for old, new, unit in [
        ("= 3", "= 4", "m:<module>"),
        ("item >", "item >=", "m:A.f"),
        ("        return", "            return", "m:A.f"),
    ]:
        after = digests(tmp_path, SOURCE.replace(old, new))
        assert [name for name in before if before[name] != after[name]] == [unit]
