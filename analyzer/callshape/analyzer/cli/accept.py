"""`analyze accept`"""

from pathlib import Path

import click

from callshape.analyzer.core.names import printable
from callshape.analyzer.core.settings import load_settings
from callshape.analyzer.regression import baseline
from callshape.analyzer.regression.check import Project


@click.command()
@click.argument("findings", nargs=-1, metavar="[FINDING]...")
def command(findings: tuple[str, ...]) -> None:
    """Take findings of the last test run into the baseline, without running the tests again.

    Give the ids that the report shows, or their first characters. With none, every finding is
    taken, and so are new and edited tests.

    \b
    Example:
      pytest --callshape
      analyze accept 3f2a
    """
    root = baseline.find_root(Path.cwd())
    for line in Project(root, load_settings(root)).accept(findings):
        click.echo(printable(line))
