"""`analyze record`: run a command and record the Python processes that it starts."""

import os
import shlex
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.files import output_folder
from callshape.analyzer.core.settings import load_settings, project_root
from callshape.tracer import TracerError, children
from callshape.tracer.storage import folder

_SIGNALLED = 128


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "-p",
    "--package",
    "packages",
    multiple=True,
    metavar="PKG",
    help="A package or module to record; repeatable.  [default: the setting `packages`, "
    "or else all of the project's own code]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Where to record. A recording there is replaced.  [default: .callshape/recording]",
)
@click.option("--append", is_flag=True, help="Add to the recording that is there.")
@click.option("--hook", type=click.Choice(folder.HOOKS), default="auto", help="How to see calls.")
@click.option(
    "--values",
    multiple=True,
    metavar="PATTERN",
    help="Keep the arguments and results of these functions, such as 'Cart.*'; repeatable.",
)
@click.option("--times", is_flag=True, help="Keep the time of each call, to export it as a span.")
@click.argument("program", nargs=-1, required=True, metavar="-- COMMAND...")
def command(
    packages: tuple[str, ...],
    output: Path | None,
    append: bool,
    hook: str,
    values: tuple[str, ...],
    times: bool,
    program: tuple[str, ...],
) -> int:
    """Run a command and record the calls of every Python process that it starts.

    Under pytest, each test is a run of its own. The exit status is that of the command, or 2
    if nothing was recorded.

    \b
    Example:
      analyze record -p shop -o run -- python app.py
    """
    root, settings = project_root(Path.cwd()), load_settings(Path.cwd())
    packages = packages or settings.packages
    plan = folder.Plan(
        root=str(root),
        run=_name_of(program),
        packages=packages,
        project=not packages,
        exclude=("conftest.py",),
        values=values or settings.values,
        times=times,
        hook=hook,
        per_test=True,
    )
    try:
        folder.check(plan)
        return _record(
            program, plan, output or output_folder(root) / "recording", append, not output
        )
    except TracerError as error:
        raise CallshapeError(str(error)) from error


def _record(
    program: tuple[str, ...], plan: folder.Plan, output: Path, append: bool, tell: bool
) -> int:
    with _session(output, plan, append) as session:
        status = _run(program, os.environ | children.variables(session, "", os.environ))
        survey = folder.survey(session)
        if not survey.has_calls:
            raise CallshapeError(_why_nothing(plan, survey, status))
    if unmatched := [package for package in plan.packages if package not in survey.matched]:
        raise CallshapeError(f"no code of the package {unmatched[0]} ran; the rest is in {output}")
    for problem in survey.problems:
        click.echo(f"analyze: the recording is incomplete: {problem}", err=True)
    if tell:
        place = Path(os.path.relpath(output)).as_posix()
        click.echo(f"Recorded. See it with: analyze {shlex.quote(place)}", err=True)
    return status


@contextmanager
def _session(output: Path, plan: folder.Plan, append: bool) -> Iterator[str]:
    """A session whose files replace the older ones only if the block ends well."""
    was_there, was_recording = output.exists(), (output / folder.MANIFEST).exists()
    folder.claim(str(output), "append")
    older = [] if append else [output / name for name in folder.replaceable(str(output))]
    aside = [file.rename(f"{file}.old") for file in older]
    session = folder.begin_session(str(output), plan)
    try:
        yield session
    except BaseException:
        for file in output.glob(f"{Path(session).name}[-.]*"):
            file.unlink()
        for file in aside:
            file.rename(file.with_suffix(""))
        if not was_recording:
            (output / folder.MANIFEST).unlink(missing_ok=True)
        if not was_there and output.exists() and not any(output.iterdir()):
            output.rmdir()
        raise
    folder.end_session(session)
    for file in aside:
        file.unlink()


def _run(program: tuple[str, ...], environment: dict[str, str]) -> int:
    """Ctrl-C reaches the command by itself, and a request to end is passed on to it."""
    try:
        child = subprocess.Popen(program, env=environment, close_fds=False)
    except OSError as error:
        raise CallshapeError(f"cannot run {program[0]}: {error.strerror}") from error
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    on_terminate = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    try:
        status = child.wait()
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_terminate)
    return status if status >= 0 else _SIGNALLED - status


def _name_of(program: tuple[str, ...]) -> str:
    """The script or module that is run. Other arguments may hold secrets."""
    name, *arguments = program
    if Path(name).name.startswith("python"):
        if arguments[:1] == ["-m"] and arguments[1:]:
            return arguments[1]
        name = next((a for a in arguments if a.endswith(".py") and os.path.isfile(a)), name)
    return Path(name).name.encode(errors="replace").decode()


def _why_nothing(plan: folder.Plan, survey: folder.Survey, status: int) -> str:
    unmatched = [package for package in plan.packages if package not in survey.matched]
    if survey.problems:
        cause = survey.problems[0]
    elif unmatched:
        cause = f"no code of the package {unmatched[0]} ran"
    else:
        cause = f"no function of {', '.join(plan.packages) or plan.root} was called"
    return f"nothing was recorded: {cause}" + (f" (the command exited {status})" if status else "")
