import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def hook(monkeypatch):
    """A webhook on this machine. It answers with `statuses` in turn, and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.statuses.pop(0) if server.statuses else 200
            if status == 200:
                server.received.append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.statuses, server.received = [], []
    server.url = f"http://127.0.0.1:{server.server_port}/private-path"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TEAM_HOOK", server.url)
    monkeypatch.setattr(
        "slack_sdk.http_retry.handler.default_interval_calculator.calculate_sleep_duration",
        lambda _attempt: 0,
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
