"""`analyze export`"""

from pathlib import Path

import click

from callshape.analyzer.core import files, model_file
from callshape.analyzer.reports import exports


@click.command("export")
@click.argument("source", metavar="MODEL")
@click.option(
    "--format",
    "chosen",
    type=click.Choice(list(exports.FORMATS)),
    default="json",
    help="What to write: json by default.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file.")
def command(source: str, chosen: str, output: Path | None) -> None:
    """Write models as JSON, DOT, Mermaid or GraphML.

    \b
    Example:
      analyze export model.json --format dot -o model.dot
    """
    text = exports.FORMATS[chosen](model_file.load(source))
    if output:
        files.write(output, text)
    else:
        click.echo(text.encode(), nl=False)
