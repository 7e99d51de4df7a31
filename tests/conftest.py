import json
from typing import NamedTuple

import pytest

from callshape.analyzer.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a command that could not do its job."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


@pytest.fixture
def analyze(tmp_path, monkeypatch, capfd):
    """Run the `analyze` command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Outcome(stop.value.code, *capfd.readouterr())

    return run
