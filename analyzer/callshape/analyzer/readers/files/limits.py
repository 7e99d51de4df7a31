"""The sizes past which input is refused. They lie well above real use."""

LINE = 128 * 2**20  # characters in a line, a JSON record or an XML tag
DEPTH = 500  # levels of nesting in JSON or XML
PIPED = 4 * 2**30  # bytes from a pipe, which go to a temporary file

# A gzip file may unpack to the greater of these.
UNPACKED = 256 * 2**20  # bytes
UNPACKED_RATIO = 200  # times its own size
