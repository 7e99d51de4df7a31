"""The files of a recording, which the analyzer reads too."""
