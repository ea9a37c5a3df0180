"""The stand-in's HTTP side: requests, replies, and the ways that they go wrong."""

import contextlib
import gzip
import json
import selectors
import socket
import ssl
import sys
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

# "-after" means that the request took effect first. A hang lasts until the client gives up. "cut" stops
# halfway through the body, and "short" is a well-formed reply whose list has lost its last item.
FAULTS = ("500", "500-after", "429", "hang", "hang-after", "drop", "drop-after", "cut", "short")


@dataclass
class Request:
    method: str
    # Without /api/v3 and the query. GraphQL is /graphql.
    path: str
    query: dict
    headers: dict
    raw: bytes = field(repr=False)
    # Its place in `hub.requests`.
    index: int = 0
    token: object = None
    # The OpenAPI path that it matched, the fault that it met, and what it was answered.
    route: str | None = None
    repo: str | None = None
    fault: object = None
    reply: object = field(default=None, repr=False)

    @property
    def json(self):
        return json.loads(self.raw) if self.raw and not self.git else None

    @property
    def git(self):
        return ".git/" in self.path

    @property
    def write(self):
        return self.method != "GET" and self.path != "/graphql" and not self.git

    def __str__(self):
        """What `hub.fail` and `hub.before` search."""
        return f"{self.method} {self.path}" + (f" {self.json['query']}" if self.path == "/graphql" else "")


@dataclass
class Reply:
    status: int
    # Bytes go as they are, and anything else as JSON.
    body: object = None
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    """Raise it in a route to answer with GitHub's error body."""

    def __init__(self, status, message, **more):
        self.reply = Reply(status, {"message": message, "documentation_url": "https://example.com", **more})


def shorten(body):
    """Drop the last item of the outermost list that has one."""
    level = [body]
    while level:
        for value in level:
            if isinstance(value, list) and value:
                value.pop()
                return
        level = [inner for value in level if isinstance(value, dict) for inner in value.values()]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        else:
            raw = b""
            while size := int(self.rfile.readline(), 16):
                raw += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        return gzip.decompress(raw) if self.headers.get("Content-Encoding") == "gzip" else raw

    def serve(self):
        hub, address = self.server.hub, urlsplit(self.path)
        path = "/graphql" if address.path == "/api/graphql" else address.path.removeprefix("/api/v3")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, path, dict(parse_qsl(address.query)), headers, self._read_body())
        fault = request.fault = hub.receive(request)
        time.sleep(hub.latency)
        if isinstance(fault, Reply):
            return self._send(fault)
        if fault not in ("500", "429", "hang", "drop"):
            request.reply = hub.answer(request)
        kind = fault and fault.removesuffix("-after")
        if kind == "hang":
            with selectors.DefaultSelector() as selector:
                selector.register(self.connection, selectors.EVENT_READ)
                selector.select(hub.longest_hang)
        if kind in ("hang", "drop"):
            self.close_connection = True
            return None
        if kind in ("500", "429"):
            # No wait is asked for, so that tests in another process are quick too.
            message = "Server Error" if kind == "500" else "You have exceeded a secondary rate limit"
            return self._send(Reply(int(kind), {"message": message}, {"Retry-After": "0"}))
        if kind == "short":
            shorten(request.reply.body)
        return self._send(request.reply, cut=kind == "cut")

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def _send(self, reply, cut=False):
        body = reply.body
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        lines = [f"HTTP/1.1 {reply.status} {self.responses[reply.status][0]}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        self.server.hub.bytes_sent += len(data)
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + (data[: len(data) // 2] if cut else data))
        self.close_connection |= cut


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, hub, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub, self.stopping = hub, False
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def run(self):
        """Unlike `serve_forever`, it stops at once and does not poll."""
        while not self.stopping:
            self.handle_request()
        self.server_close()

    def stop(self):
        self.stopping = True
        with contextlib.suppress(ConnectionError):
            socket.create_connection(self.server_address).close()

    def handle_error(self, request, client_address):
        if not isinstance(error := sys.exception(), ConnectionError | ssl.SSLError):
            self.hub.errors.append(error)
