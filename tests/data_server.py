"""A server on loopback that hands out a folder as the providers do, and fails on request."""

import hashlib
import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

TOKEN = "s3cret-token"


class DataServer(ThreadingHTTPServer):
    """Files in a subfolder named after a catalogue's short name need `TOKEN`; those at the top are public."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.faults = defaultdict(
            list
        )  # by file name: a status, "cut", "stall" or "login" for each next request
        self.requests = []  # (file name, first byte)
        self.stalling, self.closing = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server, path = self.server, Path(urlsplit(self.path).path.lstrip("/"))
        fault = server.faults[path.name].pop(0) if server.faults[path.name] else None
        is_protected = path.parts[0].isupper() and len(path.parts) > 1
        if isinstance(fault, int):
            self.send_error(fault)
        elif path.parts[0] == "catalogue":
            names = sorted((file.name for file in (server.folder / path.name).glob("*")), reverse=True)
            self.reply(json.dumps([f"{server.url}/{path.name}/{name}" for name in names]).encode(), fault)
        elif fault == "login" or (is_protected and self.headers["Authorization"] != f"Bearer {TOKEN}"):
            self.reply(b"<!DOCTYPE html><title>Earthdata Login</title>")
        elif (server.folder / path).is_file():
            self.reply((server.folder / path).read_bytes(), fault, path.name)
        else:
            self.send_error(404)

    do_POST = do_GET

    def reply(self, body, fault=None, name=None):
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        first = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == tag else 0
        if name:
            self.server.requests.append((name, first))
        self.send_response(206 if first else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body) - first))
        self.end_headers()
        self.wfile.write(body[first : len(body) // 2] if fault else body[first:])
        if fault == "stall":
            self.server.stalling.set()
            self.server.closing.wait(60)
