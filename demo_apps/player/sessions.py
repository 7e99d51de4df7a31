"""Record 15 runs of the player, each adding songs in one way: `python sessions.py FOLDER`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from player import Player

from callshape.tracer import recording

ALBUMS = {"single": 1, "split": 2, "demo": 3, "live": 5, "debut": 8}
SESSIONS = [
    *(("eject", f"{album}/1.mp3") for album in ("single", "live", "debut")),
    *(("eject", f"{album}.m3u") for album in ("single", "split", "live", "debut")),
    *(("add file", f"{album}/2.mp3") for album in ("split", "demo", "live")),
    *(("add dir", album) for album in ALBUMS),
]


def make_collection(music):
    for album, length in ALBUMS.items():
        songs = [f"{album}/{track + 1}.mp3" for track in range(length)]
        (music / album).mkdir()
        (music / f"{album}.m3u").write_text("\n".join(songs))
        for song in songs:
            (music / song).touch()


def main(output):
    with TemporaryDirectory() as music, recording(output, existing="replace") as recorded:
        make_collection(Path(music))
        for button, answer in SESSIONS:
            player = Player(Path(music), prompt=lambda question, answer=answer: answer)
            recorded.mark(f"{button} {answer}")
            player.press(button)


if __name__ == "__main__":
    main(sys.argv[1])
