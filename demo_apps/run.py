"""Break each demo app, and watch callshape find what its tests miss: `python run.py [APP...]`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

import faulty

from callshape.analyzer.core.files import output_folder

OUTPUT = Path(".callshape/demo")


class Step(NamedTuple):
    command: str
    finds: str = ""  # words of the finding that must make the command fail


class Demo(NamedTuple):
    title: str
    before: list[Step]
    after: list[Step]


DEMOS = {
    "cvs": Demo(
        "A CVS client, recorded with no change to its source",
        [
            Step("pytest -q --callshape-update"),
            Step("analyze record -o before -- python session.py"),
        ],
        [
            Step("pytest -q"),
            Step("pytest -q --callshape", "upload no longer calls Connection.set_file_type"),
            Step("analyze record -o after -- python session.py"),
            Step(
                "analyze diff before after --html ../cvs.html",
                "upload no longer calls Connection.set_file_type",
            ),
        ],
    ),
    "player": Demo(
        "A playlist player, recorded with decorators",
        [
            Step("python sessions.py before"),
            Step("analyze mine before --view scenario --learner ktail -o model.json"),
            Step("analyze evaluate model.json --reference specification.dot"),
        ],
        [
            Step("pytest -q"),
            Step("python sessions.py after"),
            Step(
                "analyze check model.json after --html ../player.html",
                "Playlist.append comes after Playlist.cue_next",
            ),
        ],
    ),
    "bank": Demo(
        "A bank counter, whose fault shows only in the values",
        [Step("analyze record -o before -- python day.py")],
        [
            Step("pytest -q"),
            Step("analyze record -o after -- python day.py"),
            Step("analyze diff before after --learner efsm --html ../bank.html", "limit moved"),
        ],
    ),
}


def say(text):
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def run(step, folder):
    """Show a command and its output, and stop the demo unless it ends as it should."""
    say(f"$ {step.command}")
    program, *arguments = shlex.split(step.command)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    colour = {"FORCE_COLOR": "1"} if sys.stdout.isatty() else {}
    done = subprocess.run(
        [shutil.which(program, path=path) or program, *arguments],
        cwd=folder,
        env=os.environ | colour | {"PATH": path, "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    print(done.stdout, end="", flush=True)
    words = " ".join(re.sub(r"\033\[[\d;]*m", "", done.stdout).split())
    if step.finds and (done.returncode != 1 or step.finds not in words):
        raise SystemExit(f"The fault was NOT found: expected a failure with {step.finds!r}")
    if not step.finds and done.returncode:
        raise SystemExit(f"`{step.command}` ended with status {done.returncode}")


def show(app):
    demo, folder = DEMOS[app], OUTPUT / app
    shutil.rmtree(folder, ignore_errors=True)
    faulty.copy(app, folder)
    say(f"==== {demo.title} (in {folder})")
    for step in demo.before:
        run(step, folder)
    say("Now a change that the tests do not notice.")
    print((folder / "fault.patch").read_text(), end="")
    faulty.add_fault(app, folder)
    for step in demo.after:
        run(step, folder)


def main(apps):
    if unknown := [app for app in apps if app not in DEMOS]:
        raise SystemExit(f"there is no demo {unknown[0]!r}; choose from {', '.join(DEMOS)}")
    output_folder(Path.cwd())
    for app in apps:
        show(app)
    say("==== The tests passed on every faulty version, and callshape found each fault")
    for app in apps:
        print(f"{app:8}{OUTPUT / app}.html")


if __name__ == "__main__":
    main(sys.argv[1:] or list(DEMOS))
