"""Models, described in styled lines."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from rich.text import Text

from callshape.analyzer.checking.models.guards import describe
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted
from callshape.analyzer.reports import wording
from callshape.analyzer.reports.terminal.page import Lines, Page, by_turns, styled

MOST_MODELS = 15
MOST_DESCRIBED = 3  # with more models than this, each gets one row
MOST_SENTENCES = 12
MOST_TRACES = 5


class ModelsPage(Page):
    def models(self, models: Sequence[Model], title: str) -> Iterator[Lines]:
        yield self.line(title, "bold")
        if len(models) > MOST_DESCRIBED:
            yield self.table(models)
            yield self.guards([model.about(s) for model in models for s in describe(model)])
        else:
            yield from map(self.model, models)

    def table(self, models: Sequence[Model]) -> Lines:
        shown = nlargest(MOST_MODELS, models, key=lambda m: len(m.automaton.transitions))
        yield styled("   traces  states  transitions  rules  model", "dim")
        for model in shown:
            size = f"{model.automaton.size:6,}  {len(model.automaton.transitions):11,}"
            traces = f"{model.traces:,}" if model.traces else "-"  # a baseline has no counts
            figures = Text(f"{traces:>9}  {size}  {len(model.rules):5,}  ")
            yield from self.row(figures, styled(model.title, "bold"))
        yield from self.more(len(models) - len(shown), "smaller model", 2)

    def model(self, model: Model) -> Lines:
        automaton = model.automaton
        size = f"{counted(automaton.size, 'state')}, "
        size += f"{counted(len(automaton.transitions), 'transition')}"
        size += f", from {counted(model.traces, 'trace')}" if model.traces else ""
        yield from self.row(styled(model.title, "bold") + "  ", styled(size, "dim"))
        common = nlargest(MOST_TRACES, model.examples, key=lambda example: example.count)
        traces = [(example.count, styled(model.spell(example.events))) for example in common]
        yield from self.counts("Example traces", traces)
        yield from self.guards(describe(model))
        yield from self.rules(model)

    def guards(self, sentences: Sequence[str]) -> Lines:
        yield from self.counts("Guards", [(0, styled(s)) for s in sentences[:MOST_SENTENCES]])
        yield from self.more(len(sentences) - MOST_SENTENCES, "more guard", 4)

    def rules(self, model: Model) -> Lines:
        sentences = wording.sentences(model, MOST_SENTENCES)
        rules = [(s.support, by_turns(s.parts, "dim", "")) for s in sentences]
        yield from self.counts("Rules, by support", rules)
        yield from self.more(len(model.rules) - sum(s.rules for s in sentences), "more rule", 4)

    def counts(self, heading: str, rows: Sequence[tuple[int, Text]]) -> Lines:
        """Rows that each start with a count, the largest first. A count of 0 is unknown."""
        if rows:
            yield styled(f"  {heading}", "blue")
        for count, body in rows:
            times = f"{count:,}x  ".rjust(len(f"{rows[0][0]:,}x  ")) if count else ""
            yield from self.row(styled(f"    {times}", "dim"), body)
