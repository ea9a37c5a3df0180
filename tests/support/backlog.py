"""A Backlog space on loopback.

prjudge speaks to Backlog only over HTTPS on port 443, so the stand-in is a proxy that ends every tunnel
itself. It sees each host that a client asks for, and connects to none.
"""

import datetime
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST, OTHER_HOST = "space.example.com", "other.example.com"
KEY = "backlog" + "TestKey" * 8
USER = {"id": 7, "userId": "writer", "name": "Writer", "mailAddress": "writer@example.com"}
STALL = "stall"


class Request(NamedTuple):
    host: str
    method: str
    target: str
    key: str | None


class Reply(NamedTuple):
    status: int
    body: object = None
    headers: tuple = ()


def url(key="SHOP-1"):
    return f"https://{HOST}/view/{key}"


class BacklogStandIn:
    """`faults` maps "issue", or the source of a warning, to a Reply or STALL."""

    def __init__(self, folder):
        self.issues, self.comments, self.related, self.faults, self.requests = {}, {}, {}, {}, []
        # Backlog's documentation does not say which.
        self.max_id_is_inclusive = False
        self.stopped = threading.Event()
        self.certificate = str(folder / "backlog.pem")
        self.tls = _tls_context(self.certificate)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.space = self
        self.server.handle_error = lambda *_: None
        self.proxy = f"http://127.0.0.1:{self.server.server_port}"
        self.settings = {"BACKLOG_BASE_URL": f"https://{HOST}", "BACKLOG_API_KEY": KEY}
        # For another process, into which no session can be put.
        self.environ = self.settings | {"HTTPS_PROXY": self.proxy, "REQUESTS_CA_BUNDLE": self.certificate}

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.server.shutdown()
        self.server.server_close()

    def session(self):
        session = requests.Session()
        session.trust_env, session.proxies, session.verify = False, {"all": self.proxy}, self.certificate
        return session

    def add(self, number, summary="Limit coupons", description="", comments=(), parent=None, related=()):
        key = f"SHOP-{number}"
        self.issues[key] = {
            "id": 1000 + number,
            "projectId": 5,
            "issueKey": key,
            "summary": summary,
            "description": description,
            "issueType": {"id": 1, "name": "Task"},
            "priority": {"id": 3, "name": "Normal"},
            "status": {"id": 2, "name": "In Progress"},
            "assignee": USER,
            "category": [{"id": 1, "name": "Checkout"}],
            "versions": [],
            "milestone": [{"id": 2, "name": "Spring"}],
            "parentIssueId": parent and 1000 + parent,
            "customFields": [
                {"id": 9, "fieldTypeId": 6, "name": "Apps", "value": [{"id": 1, "name": "iOS"}]}
            ],
            "createdUser": USER,
            "created": "2026-01-05T01:00:00Z",
            "updated": "2026-01-06T01:00:00Z",
        }
        stamps = {"createdUser": USER, "created": "2026-01-06T01:00:00Z", "updated": "2026-01-06T02:00:00Z"}
        self.comments[key] = [
            {"id": 3 * index, "content": None, "changeLog": None, **stamps}
            | ({"content": comment} if isinstance(comment, str) else {"changeLog": [comment]})
            for index, comment in enumerate(comments, 1)
        ]
        self.related[key] = [f"SHOP-{other}" for other in related]
        return self.issues[key]

    def answer(self, request):
        address = urlsplit(request.target)
        query = dict(parse_qsl(address.query))
        name, _, tail = address.path.removeprefix("/api/v2/issues").strip("/").partition("/")
        main = "parent_issue" if name.isdigit() else "issue" if name else "child_issues"
        part = {"comments": "comments", "relatedIssues": "related_issues"}.get(tail, main)
        count, offset = int(query.get("count", 20)), int(query.get("offset", 0))
        if request.key != KEY:
            return Reply(401, {"errors": [{"message": "Authentication failure.", "code": 11}]})
        if part in self.faults:
            return self.faults[part]
        if not 1 <= count <= 100:
            return Reply(400, {"errors": [{"message": "error.invalid : count", "code": 7}]})
        if part == "child_issues":
            parent = int(query["parentIssueId[]"])
            return Reply(
                200, [i for i in self.issues.values() if i["parentIssueId"] == parent][offset:][:count]
            )
        issue = next((i for i in self.issues.values() if name in (i["issueKey"], str(i["id"]))), None)
        if not issue:
            return Reply(404, {"errors": [{"message": "No issue.", "code": 6}]})
        if part == "comments":
            below = int(query.get("maxId", 2**31)) + self.max_id_is_inclusive
            comments = [comment for comment in self.comments[name] if comment["id"] < below]
            return Reply(200, (comments if query.get("order") == "asc" else comments[::-1])[:count])
        if part == "related_issues":
            return Reply(200, [self.issues[key] | {"type": "RELATES"} for key in self.related[name]])
        return Reply(200, issue)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.server.space.requests.append(Request(self.path.removesuffix(":443"), "CONNECT", "", None))
        self.send_response(200)
        self.end_headers()
        self.request = self.server.space.tls.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def do_GET(self):
        space = self.server.space
        request = Request(self.headers["Host"], self.command, self.path, self.headers["Backlog-API-Key"])
        space.requests.append(request)
        reply = space.answer(request)
        if reply == STALL:
            space.stopped.wait()
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for header in ({"Content-Length": str(len(body))} | dict(reply.headers)).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def finish(self):
        super().finish()
        self.request.close()

    def log_message(self, *_):
        pass


def _tls_context(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST), x509.DNSName(OTHER_HOST)]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    with open(path, "wb") as file:
        file.write(certificate.public_bytes(pem))
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
