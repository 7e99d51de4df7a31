"""Reports for machines and CI. Each format is the `render` of the module with its name."""

from importlib import import_module
from typing import Literal

from callshape.analyzer.core.report import Report

Format = Literal["json", "markdown", "github", "sarif"]


def render(report: Report, name: Format) -> str:
    text: str = import_module(f"{__name__}.{name}").render(report)
    return text
