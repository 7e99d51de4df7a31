"""A CVS-style client that keeps a project's files on an FTP server."""
