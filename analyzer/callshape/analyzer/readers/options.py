"""What a user can say about input that does not speak for itself."""

from typing import Literal

from msgspec import Struct

from callshape.analyzer.core.choices import require_choice

InputFormat = Literal["text", "events", "abbadingo", "stamina", "mint", "table", "json", "xes"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class ReadOptions(Struct, frozen=True):
    pattern: str | None = None  # for text logs: a regular expression with `event` and `trace`
    values: bool = False  # whether the values of events are wanted
    input_format: InputFormat | None = None
    trace_column: str | None = None  # these three also name JSON keys and XES attributes
    event_column: str | None = None
    time_column: str | None = None
    date_order: DateOrder | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        for name, kind in ("input_format", InputFormat), ("date_order", DateOrder):
            if (value := getattr(self, name)) is not None:
                require_choice(name, value, kind)
