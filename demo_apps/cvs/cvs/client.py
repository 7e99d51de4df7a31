"""The client's commands. Each one logs in, does its work and leaves."""

from contextlib import contextmanager
from typing import NamedTuple

from cvs.ftp import BINARY, Connection


class Remote(NamedTuple):
    server: object
    user: str
    password: str
    project: str


def upload(remote, name, data):
    """Store a file, and note that in the project's history."""
    with _logged_in(remote) as ftp:
        ftp.set_file_type(BINARY)
        ftp.store_file(f"{remote.project}/{name}", data)
        ftp.append_file(f"{remote.project}.history", f"{remote.user} {name}\n".encode())


def delete(remote, name):
    with _logged_in(remote) as ftp:
        ftp.change_directory(remote.project)
        if name not in ftp.list_names():
            raise FileNotFoundError(f"{remote.project} has no file {name}")
        ftp.delete_file(name)


def checkout(remote):
    """The content of each of the project's files."""
    with _logged_in(remote) as ftp:
        ftp.set_file_type(BINARY)
        ftp.change_directory(remote.project)
        return {name: ftp.retrieve_file(name) for name in ftp.list_names()}


@contextmanager
def _logged_in(remote):
    ftp = Connection()
    ftp.connect(remote.server)
    try:
        ftp.login(remote.user, remote.password)
        yield ftp
    finally:
        ftp.logout()
        ftp.disconnect()
