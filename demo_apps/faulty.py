"""Make the second version of a demo app: `python faulty.py APP FOLDER`.

The app is copied to FOLDER, unless that exists, and its fault.patch is applied there.
"""

import re
import shutil
import sys
from pathlib import Path

APPS = Path(__file__).resolve().parent


def copy(app, folder):
    shutil.copytree(APPS / app, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))


def add_fault(app, folder):
    """Apply a unified diff of one file, so that the demo needs neither git nor patch."""
    header, *hunks = re.split(r"(?m)^@@.*\n", (APPS / app / "fault.patch").read_text())
    path = Path(folder, re.search(r"(?m)^\+\+\+ b/(\S+)", header)[1])
    text = path.read_text()
    for hunk in hunks:
        before, after = _without("+", hunk), _without("-", hunk)
        if text.count(before) != 1:
            raise SystemExit(f"{app}/fault.patch does not apply to {path}")
        text = text.replace(before, after)
    path.write_text(text)
    # Python would not notice an edit that keeps the size and comes within the same second.
    shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)


def _without(sign, hunk):
    return "".join(line[1:] + "\n" for line in hunk.splitlines() if not line.startswith(sign))


if __name__ == "__main__":
    if len(sys.argv) != 3 or not (APPS / sys.argv[1] / "fault.patch").is_file():
        raise SystemExit(__doc__)
    app, folder = sys.argv[1:]
    if not Path(folder).exists():
        copy(app, folder)
    add_fault(app, folder)
