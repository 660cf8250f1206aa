"""An OpenAI-compatible server on loopback, whose answers a test decides."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response other than a chat completion."""

    status: int
    body: str = "{}"
    headers: dict = field(default_factory=dict)


class JudgeServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.tokens = [], [], 100
        # From an exchange to the answer's text, or to a `Raw`.
        self.answer = lambda exchange: '{"intent": "confirm"}'

    @property
    def exchanges(self):
        return [json.loads(request["messages"][-1]["content"]) for request in self.requests]

    def settings(self, more="", model="arbiter-7b"):
        return f'[judge]\nurl = "{self.url}"\nmodel = "{model}"\n{more}\n'


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(str(self.headers))
        answer = self.server.answer(json.loads(request["messages"][-1]["content"]))
        if self.path != "/v1/chat/completions":
            answer = Raw(404)
        if not isinstance(answer, Raw):
            completion = {
                "choices": [{"index": 0, "message": {"role": "assistant", "content": answer}}],
                "usage": {"total_tokens": self.server.tokens},
            }
            answer = Raw(200, json.dumps(completion))
        with suppress(ConnectionError):  # The client may have timed out.
            self.send_response(answer.status)
            for name, value in {"Content-Type": "application/json", **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with JudgeServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
