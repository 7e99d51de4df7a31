"""A report as one HTML page that needs no other file and no network."""

import jinja2

from callshape.analyzer.core.report import Report
from callshape.analyzer.reports import wording


def render(report: Report) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, ""), autoescape=True)
    return templates.get_template("page.html").render(report=report, wording=wording)
