"""`analyze rules`."""

from pathlib import Path

import click
from msgspec.structs import replace

from callshape.analyzer.cli.mining import length_option, support_option
from callshape.analyzer.cli.output import print_data, refuse_to_overwrite
from callshape.analyzer.cli.reading import reading_options, scheduler_option
from callshape.analyzer.core import files
from callshape.analyzer.mining.options import SUPPORT
from callshape.analyzer.mining.rules import mine_rules
from callshape.analyzer.reports import rule_lists
from callshape.analyzer.sources import Source, gather


@click.command("rules")
@click.argument("traces", nargs=-1, required=True)
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write here, not to the screen.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@support_option
@click.option(
    "--confidence",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    show_default=True,
    metavar="SHARE",
    help="How often a rule must hold. Only 1 can steer.",
)
@length_option
@scheduler_option
@reading_options
def command(
    traces: tuple[str, ...],
    output: Path | None,
    form: str,
    support: float | None,
    confidence: float,
    max_rule_length: int,
    reading: Source,
) -> None:
    """Mine temporal rules. Edit the result, and pass it to `analyze mine --rules`.

    \b
    Example:
      analyze rules traces.txt -o rules.txt
    """
    refuse_to_overwrite(output)
    support = SUPPORT if support is None else support
    rules = {
        each.subject.name: mine_rules(each, support, confidence, max_rule_length)
        for each in gather(replace(reading, paths=traces))
    }
    text = rule_lists.as_json(rules) if form == "json" else rule_lists.as_text(rules)
    if output:
        files.write(output, text)
    else:
        print_data(text)
