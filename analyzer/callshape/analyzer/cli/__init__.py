"""The `analyze` command. Each subcommand is the `command` of the module with its name."""

import sys
import warnings
from importlib import import_module

import click

from callshape.analyzer.core.errors import CallshapeError, CallshapeWarning
from callshape.analyzer.core.names import printable
from callshape.analyzer.core.workers import collect_rarely, on_local_cores

COULD_NOT = 2
INTERRUPTED = 130

# The summaries stand here so that `--help` imports no command.
COMMANDS = {
    "record": "Run a command and record its calls.",
    "traces": "Show what was read, or convert it.",
    "rules": "Mine temporal rules, in a form that you can edit.",
    "mine": "Learn models and save them.",
    "check": "Flag the traces that leave a model.",
    "diff": "Compare two models, baselines or recordings.",
    "accept": "Take findings of the last test run into the baseline.",
    "combine": "Join the results of sharded test runs.",
    "report": "Show models, mining them first if given traces.",
    "export": "Write models as JSON, DOT, Mermaid or GraphML.",
    "evaluate": "Measure how true learned models are.",
    "suggest": "Rank the next steps after some events.",
    "prove": "Search for Coq proofs with a model of the others.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*COMMANDS, "--version", *ctx.help_option_names):
            args = ["report", *args]
        return super().parse_args(ctx, args or ["--help"])


@click.group(
    cls=_Commands,
    subcommand_metavar="TRACES... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="callshape")
def analyze() -> None:
    """Learn state machines from traces, and flag spurious, novel or changed behaviour.

    Given only traces, it mines them and prints a report. The exit status is 0 when all is
    well, 1 for findings that fail, and 2 when the job could not be done.

    \b
    Example:
      analyze record -p shop -o run -- python app.py
      analyze run
    """


def main(args: list[str] | None = None) -> None:
    """Run a command, which may return its exit status. Every error ends here, as one line."""
    collect_rarely()
    try:
        with warnings.catch_warnings(action="default", category=CallshapeWarning), on_local_cores():
            warnings.showwarning = _say
            sys.exit(analyze.main(args, "analyze", standalone_mode=False) or 0)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except click.ClickException as error:
        _say(" ".join(error.format_message().split()))
    except CallshapeError as error:
        _say(error)
    except OSError as error:
        _say(f"{error.filename}: {error.strerror}" if error.filename else error)
    sys.exit(COULD_NOT)


def _say(message: object, *_: object, **__: object) -> None:
    click.echo(f"analyze: {printable(str(message))}", err=True)
