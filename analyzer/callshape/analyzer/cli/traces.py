"""`analyze traces`: show what was read, or convert it."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer.cli.output import format_of, refuse_to_overwrite
from callshape.analyzer.cli.reading import reading_options
from callshape.analyzer.core.files import replacing
from callshape.analyzer.reports.conversions import WRITERS, summary
from callshape.analyzer.sources import Source, gather, no_traces

_SUFFIXES = {".json": "json", ".txt": "text", ".dat": "abbadingo", ".csv": "csv", ".xes": "xes"}


@click.command("traces")
@click.argument("paths", metavar="TRACES...", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["summary", *WRITERS]),
    help="What to write.  [default: by the ending of -o, or else summary]",
)
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write to a file.")
@click.option("--values", is_flag=True, help="Also write the values of events.")
@reading_options
def command(
    paths: tuple[str, ...], form: str | None, output: Path | None, values: bool, reading: Source
) -> int:
    """Show what was read, or convert it.

    TRACES are files or folders in any format that callshape knows, or - for standard input.

    \b
    Example:
      analyze traces spans.json --view scenario
      analyze traces orders.csv -o orders.xes
    """
    refuse_to_overwrite(output)
    source = replace(reading, paths=paths, options=replace(reading.options, values=values))
    form = form or (format_of(output, _SUFFIXES) if output else "summary")
    pieces = (piece.encode(errors="backslashreplace") for piece in _written(source, form))
    if output is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return 0
    with replacing(output) as file:
        file.writelines(pieces)
    return 0


def _written(source: Source, form: str) -> Iterator[str]:
    if form == "summary":
        return summary(gather(source))
    # All is read first, so that an error leaves no half output.
    traces = [t if source.options.values else replace(t, values=None) for t in source]
    if not traces:
        raise no_traces(source)
    return WRITERS[form](traces)
