"""A playlist player. `@traced` marks the thirteen methods that take part in adding songs."""

from player.files import Config, Dialog, FileSelector
from player.library import Library
from player.playlist import Playlist
from player.windows import Deck, MainWindow, PlaylistWindow


class Player:
    """The parts, wired together. `prompt` asks the user a question, as `input` does."""

    def __init__(self, music, prompt=input):
        self.config = Config(music)
        self.playlist = Playlist()
        selector = FileSelector(Dialog(prompt), self.config)
        library = Library(self.playlist)
        self.main_window = MainWindow(Deck(selector, library, self.playlist))
        self.playlist_window = PlaylistWindow(selector, library)

    def press(self, button):
        window = self.main_window if button in MainWindow.BUTTONS else self.playlist_window
        window.press(button)
