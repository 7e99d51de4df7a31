"""Reports and progress for people at a terminal. rich is imported only when it has work."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from callshape.analyzer.core.names import printable
from callshape.analyzer.core.report import Report
from callshape.analyzer.reports.wording import outside_ci_syntax

QUIET_SECONDS = 0.5  # work that ends sooner shows no progress


def render(
    report: Report, width: int | None = None, colour: bool = False, *, models: bool = False
) -> str:
    """Lay out a report, describing its models too if asked. With no width, no line is folded."""
    from rich.console import Console

    from callshape.analyzer.reports.terminal.layout import lay_out

    lines = lay_out(report, width, models)
    if not colour:
        return outside_ci_syntax("".join(f"{line.plain}\n" for line in lines))
    console = Console(force_terminal=True, color_system="standard")
    with console.capture() as captured:
        for line in lines:
            console.print(line, soft_wrap=True)
    return outside_ci_syntax(captured.get())


def show(report: Report, *, models: bool = False) -> None:
    """Print a report to standard output."""
    from rich.console import Console

    console = Console()
    width = console.width if console.is_terminal else None
    colour = console.color_system is not None and not console.no_color
    text = render(report, width, colour, models=models)
    sys.stdout.write(text.encode(console.encoding, "backslashreplace").decode(console.encoding))
    sys.stdout.flush()


@contextmanager
def progress(description: str) -> Iterator[None]:
    """Show a spinner and a clock on standard error while long work runs at a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    spinner = threading.Thread(target=_spin, args=(description, done), daemon=True)
    spinner.start()
    try:
        yield
    finally:
        done.set()
        spinner.join()


def _spin(description: str, done: threading.Event) -> None:
    if done.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        display.add_task(printable(description), total=None)
        done.wait()
