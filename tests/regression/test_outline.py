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
