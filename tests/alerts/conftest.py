import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def hook(monkeypatch):
    """A webhook on this machine. It answers with `statuses` in turn, and then with 200.

    A status may be a pair with headers. Waits are noted in `waits`, and take no time.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.statuses.pop(0) if server.statuses else 200
            status, headers = status if isinstance(status, tuple) else (status, {})
            if status == 200:
                server.received.append(body)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            """As a login page would."""
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.statuses, server.received, server.waits = [], [], []
    server.url = f"http://127.0.0.1:{server.server_port}/private-path"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TEAM_HOOK", server.url)
    monkeypatch.setattr("netlift.notify.webhook.time", SimpleNamespace(sleep=server.waits.append))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
