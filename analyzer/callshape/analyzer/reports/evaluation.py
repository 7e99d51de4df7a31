"""The results of `analyze evaluate`, as text or JSON."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted, printable
from callshape.analyzer.evaluation.accuracy import Accuracy
from callshape.analyzer.evaluation.experiments import Table
from callshape.analyzer.evaluation.folds import Share, Validation
from callshape.analyzer.reports.formats.json import dumps
from callshape.analyzer.reports.wording import outside_ci_syntax


def accuracies(models: Sequence[Model], results: Mapping[str, Accuracy], json: bool) -> str:
    measured = [(model, results[model.name]) for model in models if model.name in results]
    if json:
        keys = "precision", "recall", "f1", "spurious", "missing"
        entries = [{"name": m.name} | {key: getattr(a, key) for key in keys} for m, a in measured]
        return dumps({"models": entries})
    rows = [[m.title, *map(_figure, (a.precision, a.recall, a.f1))] for m, a in measured]
    lines = list(_columns([["model", "precision", "recall", "F1"], *rows]))
    for model, accuracy in measured:
        for verb, events in ("wrongly accepts", accuracy.spurious), ("lacks", accuracy.missing):
            if events is not None:
                lines.append(printable(f"{model.title} {verb}: {model.spell(events)}"))
    if left_out := len(models) - len(measured):
        lines.append(f"{counted(left_out, 'model')} had no reference")
    return _text(lines)


def validations(results: Mapping[str, Validation], folds: int, json: bool) -> str:
    """One column for each learner. The first is the one that was asked for."""
    if json:
        learners = [{"learner": name} | _described(result) for name, result in results.items()]
        return dumps({"folds": folds, **learners[0], "compared": learners[1:]})
    each = list(results.values())

    def row(name: str, shares: Sequence[Share]) -> list[str]:
        return [name, f"{shares[0].total:,}", *(_figure(share.value) for share in shares)]

    rows = [
        [f"{folds} folds", "traces", *results],
        row("sensitivity", [result.sensitivity for result in each]),
        row("specificity", [result.specificity for result in each]),
        *(
            row(f"  {kind}", [r.specificities[kind] for r in each])
            for kind in each[0].specificities
        ),
        ["mean of the two", "", *(_figure(result.mean) for result in each)],
    ]
    return _text(list(_columns(rows)))


def experiments(tables: Sequence[Table], seed: int, json: bool) -> str:
    if json:
        return dumps({"seed": seed, "tables": [_listed(table) for table in tables]})
    lines = []
    for table in tables:
        rows = [["model", "learner", "runs", "events", "precision", "recall", "seconds"]]
        for row in table.rows:
            for index, (learner, score) in enumerate(row.scores.items()):
                name, *size = ("", "", "") if index else (row.name, row.runs, round(row.events))
                rows.append([str(name), learner, *map(str, size), *map(_figure, score)])
        lines += [f"Table {table.number}: {table.title}", *_columns(rows, names=2), ""]
    return _text(lines[:-1])


def _listed(table: Table) -> dict[str, Any]:
    rows = [
        {"model": row.name, "learner": learner, "runs": row.runs, "events": row.events}
        | score._asdict()
        for row in table.rows
        for learner, score in row.scores.items()
    ]
    return {"table": table.number, "title": table.title, "rows": rows}


def _described(result: Validation) -> dict[str, Any]:
    return {
        "traces": result.sensitivity.total,
        "sensitivity": result.sensitivity.value,
        "specificity": result.specificity.value,
        "mean": result.mean,
        "negatives": {
            kind: {"traces": share.total, "specificity": share.value}
            for kind, share in result.specificities.items()
        },
    }


def _figure(number: float) -> str:
    return f"{number:.3f}"


def _columns(rows: Sequence[Sequence[str]], names: int = 1) -> Iterator[str]:
    """Names line up on the left, and the figures after them on the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(
            cell.ljust(width) if index < names else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )


def _text(lines: Sequence[str]) -> str:
    return outside_ci_syntax("\n".join(lines) + "\n")
