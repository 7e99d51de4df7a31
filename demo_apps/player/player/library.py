"""Brings what is on disk into the playlist."""

from callshape.tracer import traced

SONGS = (".mp3", ".ogg", ".wav")


class Library:
    def __init__(self, playlist):
        self.playlist = playlist

    @traced
    def load_playlist(self, path):
        self.playlist.load(path)

    @traced
    def add_file(self, song):
        self.playlist.append(song)
        self.playlist.cue_next()

    @traced
    def add_dir(self, folder):
        songs = sorted(path for path in folder.iterdir() if path.suffix in SONGS)
        if not songs:
            raise ValueError(f"there are no songs in {folder}")
        for song in songs:
            self.playlist.append(song)
        self.playlist.cue_next()
