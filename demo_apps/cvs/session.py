"""A short working session with the client, in a scratch repository: `python session.py`."""

from tempfile import TemporaryDirectory

from cvs import client
from server import Server

with TemporaryDirectory() as repository:
    remote = client.Remote(Server(repository, {"dev": "secret"}), "dev", "secret", "site")
    for name in "index.html", "style.css", "draft.txt", "notes.txt":
        client.upload(remote, name, f"the text of {name}\n".encode())
    client.checkout(remote)
    client.delete(remote, "draft.txt")
    client.upload(remote, "index.html", b"<h1>Welcome</h1>\n")
    client.delete(remote, "notes.txt")
    print("checked out", *client.checkout(remote))
