import pytest

from callshape.analyzer.checking.models.renames import findings, match


def program(text):
    """`f>g,h; g>` as the steps of each function."""
    lines = (line.strip().split(">") for line in text.split(";"))
    return {name: set(filter(None, steps.split(","))) for name, steps in lines}


@pytest.mark.parametrize(
    ("old", "new", "messages"),
    [
        ("a:f>a:g; a:g>", "a:f>a:h; a:h>", ["g is now h"]),
        ("a:f>a:g; a:g>", "a:f>b:g; b:g>os.stat", ["g moved from a to b"]),
        ("a:f>a:g; a:g>os.stat", "a:f>b:h; b:h>os.stat", ["g is now b:h"]),
        ("a:f>a:f,a:g; a:g>", "a:p>a:p,a:q; a:q>", ["f is now p", "g is now q"]),
        ("a:A.x>; a:A.y>os.stat", "a:B.x>; a:B.y>os.read", ["A is now B"]),
        ("a:A.x>; a:A.y>; a:f>", "b:A.x>; b:A.y>; b:f>", ["A and f moved from a to b"]),
        ("a:getX>; a:getY>", "a:get_x>; a:get_y>", ["getX is now get_x", "getY is now get_y"]),
        ("a:f>os.fsync", "a:f>os.fdatasync", []),
        ("a:f>a:g; a:g>os.stat", "a:f>a:h; a:h>os.read", []),
        ("a:f>a:g,a:h; a:g>; a:h>", "a:f>a:p,a:q; a:p>; a:q>", []),
        ("a:f>a:A.__lt__; a:A.__lt__>", "a:f>a:A.__gt__; a:A.__gt__>", []),
        ("a:f>a:A.x; a:A.x>; a:A.y>", "a:f>a:B.x; a:B.x>; a:A.y>", []),
    ],
)
def test_a_rename_is_matched_only_where_the_calls_leave_no_doubt(old, new, messages):
    assert [f.message for f in findings(match(program(old), program(new)))] == messages


def test_the_caller_can_rule_pairs_out_and_so_settle_a_tie():
    old, new = program("a:f>a:g1,a:g2; a:g1>; a:g2>"), program("a:f>a:h1,a:h2; a:h1>; a:h2>")
    assert match(old, new, lambda a, b: a[-1] == b[-1]) == {"a:g1": "a:h1", "a:g2": "a:h2"}
    assert match(old, new, lambda a, b: False) == {}
