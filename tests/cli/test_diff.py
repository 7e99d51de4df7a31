import sys
from pathlib import Path

PROGRAM = """
import sys

def load(): pass
def save(): pass

def main():
    load()
    if len(sys.argv) > 1:
        sys.setprofile(None)
    save()
"""


def test_calls_that_were_not_recorded_are_not_judged_as_lost(analyze):
    Path("app.py").write_text(PROGRAM)
    record = "record", "-p", "app", "--hook", "profile", "-o"
    command = "--", sys.executable, "-c", "import app; app.main()"
    analyze(*record, "whole", *command)
    analyze(*record, "cut", *command, "take the hook")
    for sides in ("whole", "cut"), ("cut", "whole"):
        compared = analyze("diff", *sides)
        assert compared.status == 0
        assert "save" in compared.out
        assert "was not fully recorded" in compared.out
