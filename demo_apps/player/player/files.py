"""Asking the user for a file."""

from callshape.tracer import traced


class Config:
    def __init__(self, last_dir):
        self.last_dir = last_dir

    @traced
    def set_last_dir(self, folder):
        self.last_dir = folder


class Dialog:
    def __init__(self, prompt):
        self.prompt = prompt

    @traced
    def ask(self, title, folder):
        path = (folder / self.prompt(f"{title} in {folder}: ")).resolve()
        if not path.exists():
            raise FileNotFoundError(f"there is no {path}")
        return path


class FileSelector:
    """Opens the dialog in the folder where the user last chose something."""

    def __init__(self, dialog, config):
        self.dialog, self.config = dialog, config

    @traced
    def select(self, title):
        path = self.dialog.ask(title, self.config.last_dir)
        self.config.set_last_dir(path.parent)
        return path
