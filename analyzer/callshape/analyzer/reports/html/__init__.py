"""A report as one HTML page that needs no other file and no network.

The template lays out the findings and the list of models. The scripts draw the rest from JSON,
setting users' text only as text, and the page's policy lets no other script run.
"""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import jinja2
import msgspec

from callshape.analyzer.core.findings import failing
from callshape.analyzer.core.names import counted, printable
from callshape.analyzer.core.report import Report
from callshape.analyzer.reports import wording
from callshape.analyzer.reports.html.content import content_of

# They share one scope, and each uses only those before it.
SCRIPTS = "dom layout viewport neighbourhood drawing picture map inspector model page"
STYLES = "theme page findings stage picture narrow"


def render(report: Report) -> str:
    content = content_of(report)
    script = "\n".join(_read(f"scripts/{name}.js") for name in SCRIPTS.split())
    viz = files(__name__).joinpath("vendor/viz-global.js.gz").read_bytes()
    return _template().render(
        report=report,
        content=content,
        # Inside a script element, only `<` can end the data or change how it is read.
        data=msgspec.json.encode(content).decode().replace("<", "\\u003c"),
        style="\n".join(_read(f"styles/{name}.css") for name in STYLES.split()),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        worker=_read("scripts/worker.js"),
        viz=b64encode(viz).decode(),
        notices=_read("vendor/NOTICES.txt"),
    )


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.globals.update(wording=wording, counted=counted, failing=failing)
    templates.filters["printable"] = printable
    return templates.from_string(_read("page.html"))
