"""The calls on the operating system that the tracer makes while a program runs.

Tests replace `os`, `open` and `time`, and some tools do so in every module that has imported
them. None looks inside a class, so the originals are kept there.
"""

import mmap
import os
import time


class Real:
    open = os.open
    close = os.close
    dup = os.dup
    write = os.write
    fstat = os.fstat
    access = os.access
    truncate = os.truncate
    getpid = os.getpid
    join = os.path.join
    split = os.path.split
    normpath = os.path.normpath
    mmap = mmap.mmap
    time_ns = time.time_ns


def append_to_file(path: str, data: bytes, create: bool = True) -> None:
    flags = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0) | (os.O_CREAT if create else 0)
    file = Real.open(path, flags, 0o666)
    try:
        while data:
            data = data[Real.write(file, data) :]
    finally:
        Real.close(file)
