"""Styled lines that fit a width. Users' text only ever enters as `Text`, never as markup."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from rich.console import Console
from rich.text import Text

from callshape.analyzer.core.names import counted, printable

ASIDE_COLUMN = 58

Lines = Iterator[Text]
_MEASURE = Console()


def styled(words: str, style: str = "") -> Text:
    return Text.assemble((printable(words), style))


def by_turns(parts: Sequence[str], *styles: str) -> Text:
    return Text.assemble(*zip(parts, cycle(styles)))


class Page:
    def __init__(self, width: int | None) -> None:
        self.width = width

    def fits(self, used: int, aside: str) -> bool:
        return not self.width or used + 2 + styled(aside).cell_len <= self.width

    def row(self, lead: Text, body: Text, aside: str = "", fold: bool = True) -> Lines:
        """`body` hangs beside `lead`. The aside follows where it fits, or else goes below."""
        indent = " " * lead.cell_len
        parts = [body]
        if self.width and fold and lead.cell_len + body.cell_len > self.width:
            parts = list(body.wrap(_MEASURE, max(20, self.width - lead.cell_len)))
        lines = [Text.assemble(indent if n else lead, part) for n, part in enumerate(parts)]
        for line in lines:
            line.rstrip()
        if aside:
            note, used = styled(aside, "dim"), lines[-1].cell_len
            column = min(ASIDE_COLUMN, self.width - note.cell_len) if self.width else ASIDE_COLUMN
            if not self.fits(used, aside):
                lines += self.row(Text(indent), note)
            else:
                lines[-1] = Text.assemble(lines[-1], " " * max(2, column - used), note)
        yield from lines

    def line(self, words: str, style: str = "", indent: int = 0) -> Lines:
        return self.row(Text(" " * indent), styled(words, style))

    def more(self, count: int, noun: str, indent: int) -> Lines:
        if count > 0:
            yield from self.line(f"... and {counted(count, noun)}", "dim", indent)
