"""The two windows, and what their buttons do."""

from callshape.tracer import traced


class Deck:
    def __init__(self, selector, library, playlist):
        self.selector, self.library, self.playlist = selector, library, playlist

    @traced
    def eject(self):
        """Replace the playlist with one song or a saved playlist."""
        path = self.selector.select("Song or playlist")
        if path.suffix == ".m3u":
            self.library.load_playlist(path)
        else:
            self.playlist.clear()
            self.playlist.append(path)
            self.playlist.cue_next()

    def skip(self):
        self.playlist.skip()


class MainWindow:
    BUTTONS = ("eject", "skip")

    def __init__(self, deck):
        self.deck = deck

    @traced
    def press(self, button):
        if button == "eject":
            self.deck.eject()
        else:
            self.deck.skip()


class PlaylistWindow:
    def __init__(self, selector, library):
        self.selector, self.library = selector, library

    @traced
    def press(self, button):
        if button == "add file":
            self.library.add_file(self.selector.select("Song"))
        elif button == "add dir":
            self.library.add_dir(self.selector.select("Folder"))
        else:
            raise ValueError(f"there is no button {button!r}")
