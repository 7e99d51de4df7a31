"""The FTP library that the client is built on."""

BINARY = "I"


class Connection:
    def __init__(self):
        self.session = None

    def connect(self, server):
        self.session = server.accept()

    def login(self, user, password):
        self.session.send("USER", user, password)

    def set_file_type(self, code):
        self.session.send("TYPE", code)

    def change_directory(self, name):
        self.session.send("CWD", name)

    def list_names(self):
        return self.session.send("NLST")

    def retrieve_file(self, name):
        return self.session.send("RETR", name)

    def store_file(self, name, data):
        self.session.send("STOR", name, data)

    def append_file(self, name, data):
        self.session.send("APPE", name, data)

    def delete_file(self, name):
        self.session.send("DELE", name)

    def logout(self):
        self.session.send("QUIT")

    def disconnect(self):
        self.session.send("CLOSE")
        self.session = None
