"""Use the player from a terminal: `python -m player`."""

from contextlib import suppress
from pathlib import Path

from player import Player

player = Player(Path.cwd())
with suppress(EOFError):
    while button := input("eject, skip, add file or add dir? "):
        try:
            player.press(button)
        except (OSError, ValueError) as error:
            print(error)
        for song in player.playlist.songs:
            print(">" if song is player.playlist.current else " ", song.stem)
