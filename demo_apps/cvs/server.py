"""An FTP-like server that runs in the client's process and keeps its files in a folder."""

from pathlib import Path


class Refused(Exception):
    """The server will not do what it was asked."""


class Server:
    def __init__(self, root, passwords):
        self.root, self.passwords = Path(root).resolve(), passwords
        self.sessions = []

    def accept(self):
        self.sessions.append(Session(self))
        return self.sessions[-1]


class Session:
    """One client's state. As in FTP, transfers are text until the client says otherwise."""

    def __init__(self, server):
        self.server, self.folder = server, server.root
        self.user, self.binary = None, False

    def send(self, verb, *arguments):
        if self.user is None and verb not in ("USER", "QUIT", "CLOSE"):
            raise Refused("530 not logged in")
        return getattr(self, f"_{verb.lower()}")(*arguments)

    def _user(self, user, password):
        if self.server.passwords.get(user) != password:
            raise Refused("530 wrong user or password")
        self.user = user

    def _quit(self):
        self.user = None

    def _close(self):
        self.server.sessions.remove(self)

    def _type(self, code):
        self.binary = code == "I"

    def _cwd(self, name):
        self.folder = self._path(name)

    def _nlst(self):
        return sorted(path.name for path in self.folder.glob("*") if path.is_file())

    def _retr(self, name):
        return self._convert(self._path(name).read_bytes())

    def _stor(self, name, data, mode="wb"):
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(self._convert(data))

    def _appe(self, name, data):
        self._stor(name, data, "ab")

    def _dele(self, name):
        self._path(name).unlink()

    def _convert(self, data):
        return data if self.binary else data.replace(b"\r\n", b"\n")

    def _path(self, name):
        path = (self.folder / name).resolve()
        if not path.is_relative_to(self.server.root):
            raise Refused(f"550 {name} is outside the repository")
        return path
