"""The options of every command that learns models."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from callshape.analyzer.cli.reading import scheduler_option
from callshape.analyzer.mining.options import Classifier, Learner, MineOptions
lazy from callshape.analyzer.mining.rules.given import read_rules

support_option = click.option(
    "--support",
    type=click.FloatRange(min=0),
    metavar="SHARE",
    help="How often a rule's premise must occur, per trace: 0.2, or 0.01 for auto and efsm.",
)
length_option = click.option(
    "--max-rule-length",
    type=click.IntRange(min=2),
    default=MineOptions().max_rule_length,
    show_default=True,
    metavar="N",
    help="The most events in a rule.",
)


def mining_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command `options`, a MineOptions."""

    @click.option(
        "--learner",
        type=click.Choice(get_args(Learner)),
        help="auto (the default), kTail, or automata with guards.",
    )
    @click.option("-k", type=click.IntRange(min=0), metavar="N", help="kTail's depth; 2 if unset.")
    @click.option("--no-steering", is_flag=True, help="Let merges break rules.")
    @click.option("--approximate", is_flag=True, help="Steer with the paper's inexact check.")
    @click.option("--rules", "rule_file", metavar="FILE", help="Steer by these, not mined rules.")
    @support_option
    @length_option
    @click.option(
        "--classifier",
        type=click.Choice(get_args(Classifier)),
        help="What efsm learns guards with; tree if unset.",
    )
    @scheduler_option
    @wraps(command)
    def with_options(
        no_steering: bool, approximate: bool, rule_file: str | None, **rest: Any
    ) -> Any:
        names = "learner", "k", "support", "max_rule_length", "classifier"
        choices = {name: value for name in names if (value := rest.pop(name)) is not None}
        if no_steering and (approximate or rule_file):
            raise click.UsageError("--no-steering goes with neither --approximate nor --rules")
        if rule_file:
            choices["rules"] = read_rules(rule_file)
        choices["steering"] = "off" if no_steering else "approximate" if approximate else "exact"
        return command(options=MineOptions.of(**choices), **rest)

    return with_options
