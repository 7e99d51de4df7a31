import pytest
from player import Player


@pytest.fixture
def answers():
    return []


@pytest.fixture
def player(tmp_path, answers):
    (tmp_path / "album").mkdir()
    for name in "intro.mp3", "album/one.mp3", "album/two.ogg", "album/cover.jpg":
        (tmp_path / name).touch()
    (tmp_path / "mix.m3u").write_text("#EXTM3U\nalbum/two.ogg\nintro.mp3\n")
    return Player(tmp_path, prompt=lambda question: answers.pop(0))


def titles(player):
    return [song.stem for song in player.playlist.songs]


def test_ejecting_to_a_song_replaces_the_playlist(player, answers):
    answers += ["album", "intro.mp3"]
    player.press("add dir")
    player.press("eject")
    assert titles(player) == ["intro"]
    assert player.playlist.current.stem == "intro"


def test_ejecting_to_a_saved_playlist_loads_it(player, answers):
    answers += ["intro.mp3", "mix.m3u"]
    player.press("add file")
    player.press("eject")
    assert titles(player) == ["two", "intro"]


def test_an_added_song_goes_last_and_is_cued(player, answers):
    answers += ["intro.mp3", "album/one.mp3"]
    player.press("add file")
    player.press("add file")
    assert titles(player) == ["intro", "one"]
    assert player.playlist.current.stem == "one"


def test_adding_a_folder_adds_its_songs_in_order(player, answers):
    answers += ["album"]
    player.press("add dir")
    assert titles(player) == ["one", "two"]


def test_the_dialog_opens_where_the_last_song_was(player, answers):
    answers += ["album/one.mp3", "two.ogg"]
    player.press("add file")
    player.press("add file")
    assert titles(player) == ["one", "two"]


def test_skipping_past_the_last_song_starts_over(player, answers):
    answers += ["mix.m3u"]
    for button in "eject", "skip", "skip":
        player.press(button)
    assert player.playlist.current.stem == "two"


def test_a_missing_song_leaves_the_playlist_alone(player, answers):
    answers += ["intro.mp3", "outro.mp3"]
    player.press("add file")
    with pytest.raises(FileNotFoundError):
        player.press("eject")
    assert titles(player) == ["intro"]
