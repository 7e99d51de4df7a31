"""The pytest plugin. Every pytest run imports this module, so it holds only the options."""

import pytest

MARKER = "no_callshape"
FORMATS = {
    "json": "the findings as JSON",
    "markdown": "the findings as Markdown, after what the file holds already",
    "sarif": "the findings as SARIF",
    "html": "the findings and the models as one page",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("callshape", "callshape (each option implies --callshape)").addoption
    add("--callshape", action="store_true", help="Record calls, and check them with the baseline.")
    add(
        "--callshape-package",
        action="append",
        metavar="PKG",
        help="Record this package. Repeatable. Default: `packages` in [tool.callshape].",
    )
    add("--callshape-update", action="store_true", help="Write callshape-baseline/.")
    add("--callshape-strict", action="store_true", help="Fail on notes too.")
    add("--callshape-against", metavar="REF", help="Check with a git revision, not the baseline.")
    add("--callshape-shard", metavar="FILE", help="Only save the run, for `analyze combine`.")
    add("--callshape-github", action="store_true", help="Print GitHub annotations.")
    for name, what in FORMATS.items():
        add(f"--callshape-{name}", metavar="FILE", help=f"Write {what}.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}: leave this test out of callshape's check")
    options = (value for name, value in vars(config.option).items() if name.startswith("callshape"))
    if any(value not in (None, False) for value in options) and not config.option.help:
        from callshape.analyzer.pytest_plugin.session import Session

        config.pluginmanager.register(Session(config), "callshape-session")
