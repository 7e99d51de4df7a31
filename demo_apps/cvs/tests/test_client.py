import pytest
from cvs import client
from server import Refused, Server


@pytest.fixture
def remote(tmp_path):
    return client.Remote(Server(tmp_path, {"dev": "secret"}), "dev", "secret", "site")


def test_uploaded_files_can_be_checked_out(remote):
    client.upload(remote, "a.txt", b"one\n")
    client.upload(remote, "b.txt", b"two\n")
    assert client.checkout(remote) == {"a.txt": b"one\n", "b.txt": b"two\n"}


def test_a_second_upload_replaces_the_file_and_extends_the_history(remote, tmp_path):
    client.upload(remote, "a.txt", b"one\n")
    client.upload(remote, "a.txt", b"two\n")
    assert client.checkout(remote) == {"a.txt": b"two\n"}
    assert (tmp_path / "site.history").read_text() == "dev a.txt\ndev a.txt\n"


def test_a_deleted_file_is_gone(remote):
    client.upload(remote, "a.txt", b"one\n")
    client.delete(remote, "a.txt")
    assert client.checkout(remote) == {}


def test_deleting_an_unknown_file_is_an_error(remote):
    with pytest.raises(FileNotFoundError):
        client.delete(remote, "a.txt")


def test_a_wrong_password_is_refused_and_leaves_no_session_open(remote):
    with pytest.raises(Refused):
        client.checkout(remote._replace(password="guess"))
    assert remote.server.sessions == []
