"""A live `coqtop`, seen as a list of sentences that it has accepted."""

import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from callshape.analyzer.core.errors import CallshapeError

_PROMPT = re.compile(rb"<prompt>(\S+) < (\d+) \|[^<]*< </prompt>\Z")
_MARKUP = re.compile(r"</?(?:infomsg|warning)>")


class Reply(NamedTuple):
    accepted: bool
    output: str

    @property
    def messages(self) -> list[str]:
        found = re.findall(r"<infomsg>(.*?)</infomsg>", self.output, re.DOTALL)
        return [" ".join(message.split()) for message in found]

    @property
    def text(self) -> str:
        return _MARKUP.sub("", self.output)

    @property
    def error(self) -> str:
        return " ".join(self.text.rpartition("Error:")[2].split())


class Coqtop:
    def __init__(self, command: Sequence[str], folder: str) -> None:
        self._command, self._folder = command, folder
        self._process: subprocess.Popen[bytes] | None = None
        self._states: list[int] = []  # Coq's number for the state before and after each sentence
        self.accepted: list[str] = []
        self.proof = ""  # the name of the proof that is open

    def reach(self, sentences: Sequence[str], seconds: float | None = None) -> Reply:
        """Go to the state after `sentences`, or as far as Coq accepts them."""
        pairs = enumerate(zip(self.accepted, sentences, strict=False))
        shared = min(len(self.accepted), len(sentences))
        self.rewind(next((n for n, (old, new) in pairs if old != new), shared))
        reply = Reply(True, "")
        for sentence in sentences[len(self.accepted) :]:
            if not (reply := self.run(sentence, seconds)).accepted:
                break
        return reply

    def rewind(self, count: int) -> None:
        """Undo all but the first `count` sentences."""
        if count < len(self.accepted):
            del self.accepted[count:], self._states[count + 1 :]
            if self._process:
                self._exchange(f"BackTo {self._states[-1]}.")

    def run(self, sentence: str, seconds: float | None = None) -> Reply:
        """Run one more sentence. If Coq hangs or dies, it counts as refused."""
        if not self._process:
            self._start()
        state, output = self._exchange(sentence, seconds)
        if state is None or state == self._states[-1]:
            return Reply(False, output)
        self.accepted.append(sentence)
        self._states.append(state)
        return Reply(True, output)

    def ask(self, sentence: str, seconds: float | None = None) -> Reply:
        """Run a sentence for its output alone."""
        count = len(self.accepted)
        reply = self.run(sentence, seconds)
        self.rewind(count)
        return reply

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass

    def _start(self) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, cwd=self._folder
        )
        state, output = self._exchange(None)
        if state is None:
            raise CallshapeError(f"coqtop does not start: {Reply(False, output).error}")
        earlier, self.accepted, self._states = self.accepted, [], [state]
        if not (reply := self.reach(earlier)).accepted:
            raise CallshapeError(f"coqtop stopped and cannot resume: {reply.error}")

    def _exchange(self, line: str | None, seconds: float | None = None) -> tuple[int | None, str]:
        """Send a line, and read up to the next prompt. Without one, there is no state."""
        assert self._process and self._process.stdin and self._process.stdout
        if line is not None:
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{line}\n".encode(errors="surrogateescape"))
                self._process.stdin.flush()
        output = bytearray()
        for chunk in _chunks(self._process.stdout.fileno(), seconds):
            output += chunk
            if output.endswith(b"</prompt>"):
                start = output.rfind(b"<prompt>")
                if prompt := _PROMPT.match(output, start):
                    self.proof = prompt[1].decode()
                    return int(prompt[2]), output[:start].decode(errors="replace")
        self.stop()
        return None, output.decode(errors="replace") or "coqtop stopped"


def _chunks(pipe: int, seconds: float | None) -> Iterator[bytes]:
    deadline = time.monotonic() + (seconds or 0)
    while seconds is None or (left := deadline - time.monotonic()) > 0:
        ready, _, _ = select.select([pipe], [], [], None if seconds is None else left)
        if not ready or not (chunk := os.read(pipe, 1 << 16)):
            return
        yield chunk


@contextmanager
def coqtop_for(path: Path) -> Iterator[Coqtop]:
    """Coq as it would compile this file, but in a scratch folder: tactics write caches."""
    if not (program := shutil.which("coqtop")):
        raise CallshapeError(
            "proving needs Coq, and coqtop is not on PATH; install it with "
            "`apt-get install coq`, `brew install coq` or `opam install coq`"
        )
    path = path.absolute()
    command = [os.path.abspath(program), "-q", "-emacs", "-quiet", *_project_options(path.parent)]
    if re.fullmatch(r"[^\W\d][\w']*\.v", path.name):  # other names are no module's
        command += "-topfile", str(path)
    with tempfile.TemporaryDirectory(prefix="callshape-") as scratch:
        coq = Coqtop(command, scratch)
        try:
            yield coq
        finally:
            coq.stop()


def _project_options(folder: Path) -> list[str]:
    """The load paths and arguments of the nearest `_CoqProject`, or else the folder itself."""
    projects = (parent / "_CoqProject" for parent in (folder, *folder.parents))
    if not (project := next(filter(Path.is_file, projects), None)):
        return ["-Q", str(folder), ""] if any(folder.glob("*.vo")) else []
    try:
        words = shlex.split(project.read_text("utf-8-sig", errors="replace"), comments=True)
        options = []
        for index, word in enumerate(words):
            if word in ("-Q", "-R", "-I"):
                options += [word, str(project.parent / words[index + 1])]
                options += [] if word == "-I" else [words[index + 2]]
            elif word == "-arg":
                options += shlex.split(words[index + 1])
    except (ValueError, IndexError) as error:
        raise CallshapeError(f"{project} has an unfinished option or quote") from error
    return options
