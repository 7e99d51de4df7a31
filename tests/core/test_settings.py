from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('pakages = ["shop"]', "no setting 'pakages'; did you mean 'packages'?"),
        ("zzz = 1", "there are: packages"),
        ('packages = "shop"', "Expected `array`, got `str` - at `$.packages`"),
        ("packages = [", "pyproject.toml"),
    ],
)
def test_a_wrong_setting_is_an_error_that_helps(analyze, table, cause):
    Path("pyproject.toml").write_text(f"[tool.callshape]\n{table}\n")
    Path("t.txt").write_text("a b\n")
    assert cause in analyze("rules", "t.txt").refusal
