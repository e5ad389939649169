"""A webhook on this machine."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "T0KEN-of-the-hook"


@contextmanager
def webhook(*answers, address="127.0.0.1"):
    """Yields its address, and the posts so far. After the given statuses it answers 204."""
    posts, statuses = [], list(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            posts.append(body | {"path": self.path, "login": self.headers["Authorization"]})
            self.send_response(statuses.pop(0) if statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer((address, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{address}:{server.server_port}/{SECRET}", posts
        finally:
            server.shutdown()
