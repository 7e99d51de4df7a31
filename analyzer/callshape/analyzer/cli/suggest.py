"""`analyze suggest`."""

import click

from callshape.analyzer import api
from callshape.analyzer.cli.output import print_data
from callshape.analyzer.core.model import named
from callshape.analyzer.proofs.suggestions import suggest
from callshape.analyzer.reports import proofs as reports


@click.command("suggest")
@click.argument("model")
@click.argument("events", metavar="[EVENT [NAME=VALUE]...]...", nargs=-1)
@click.option("--only", metavar="PATTERN", help="The models with a name such as 'Cart.*'.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    metavar="N",
    help="How many steps to show as text.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def command(model: str, events: tuple[str, ...], only: str | None, top: int, form: str) -> None:
    """Rank the steps that follow some events, with their usual parameters.

    MODEL is a model file, a baseline, or traces to mine. Events go by their short names too,
    and Coq steps can be written as in a proof.

    \b
    Example:
      analyze suggest model.json connect login
      analyze suggest List.v intros 'induction l'
    """
    models = api.models_from(api.read(model))
    chosen = named(models, only) if only else models
    advice = suggest(chosen, [event.encode(errors="replace").decode() for event in events])
    if form == "json":
        print_data(reports.advice_as_json(advice))
    else:
        print_data(reports.advice_as_text(advice, top, titles=len(models) > 1))
