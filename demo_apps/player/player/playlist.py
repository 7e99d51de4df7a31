"""The list of songs, and the cursor on the one that plays."""

from callshape.tracer import traced


class Playlist:
    def __init__(self):
        self.songs = []
        self.cursor = 0
        self.first_new = 0

    @property
    def current(self):
        return self.songs[self.cursor] if self.cursor < len(self.songs) else None

    @traced
    def append(self, song):
        self.songs.append(song)

    @traced
    def clear(self):
        self.songs.clear()
        self.cursor = self.first_new = 0

    @traced
    def cue_next(self):
        """Put the cursor on the first of the songs that came since the last cue."""
        self.cursor, self.first_new = self.first_new, len(self.songs)

    @traced
    def load(self, path):
        """Take the songs of an M3U file in place of the present ones."""
        lines = path.read_text("utf-8-sig").splitlines()
        self.clear()
        for line in lines:
            if line and not line.startswith("#"):
                self.append(path.parent / line)
        self.cue_next()

    def skip(self):
        if self.songs:
            self.cursor = (self.cursor + 1) % len(self.songs)
