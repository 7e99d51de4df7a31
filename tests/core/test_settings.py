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


@pytest.mark.parametrize(
    "text",
    ['tool = "callshape"', "[[tool]]\ncallshape = 1", "tool.callshape = 3", "[[tool.callshape]]"],
)
def test_settings_that_are_no_table_are_refused(analyze, text):
    Path("pyproject.toml").write_text(text)
    Path("t.txt").write_text("a b\n")
    assert "[tool.callshape] must be a table" in analyze("rules", "t.txt").refusal
