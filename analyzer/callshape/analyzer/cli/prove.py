"""`analyze prove`."""

from contextlib import nullcontext
from math import isnan
from pathlib import Path

import click

from callshape.analyzer.cli.mining import mining_options
from callshape.analyzer.cli.output import print_data, refuse_to_overwrite
from callshape.analyzer.core import files
from callshape.analyzer.core.names import matches, printable
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.proofs.prover import load, prove
from callshape.analyzer.reports import proofs as reports
from callshape.analyzer.reports.terminal import progress

LONGEST = 86_400


@click.command("prove")
@click.argument("source", metavar="FILE.v", type=Path)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a copy that has the found proofs.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, LONGEST, min_open=True),
    default=3.0,
    show_default=True,
    metavar="N",
    help="How long to search for each lemma.",
)
@click.option(
    "--only",
    metavar="PATTERN",
    multiple=True,
    help="Search only for lemmas with a name such as 'app_*'. Can be repeated.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@mining_options
def command(
    source: Path,
    output: Path | None,
    seconds: float,
    only: tuple[str, ...],
    form: str,
    options: MineOptions,
) -> None:
    """Search for a proof of each lemma, with a model mined from the file's other proofs.

    It needs Coq's `coqtop`. Admitted lemmas are searched for too. FILE.v stays as it is.

    \b
    Example:
      analyze prove List.v -o Proved.v --seconds 3
    """
    if isnan(seconds):
        raise click.UsageError("--seconds needs a number")
    refuse_to_overwrite(output)
    script = load(source)

    def wanted(name: str) -> bool:
        return not only or any(matches(name, pattern) for pattern in only)

    # The copy is opened first, so that no long search ends on a place that cannot be written.
    with files.replacing(output) if output else nullcontext() as copy:
        result = prove(script, seconds, options, wanted, progress)
        if copy:
            copy.write(result.source)
    render = reports.outcomes_as_json if form == "json" else reports.outcomes_as_text
    print_data(render(result.lemmas))
    if output:
        click.echo(f"Wrote {printable(str(output))}", err=True)
