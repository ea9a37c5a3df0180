"""deps.dev and OSV on loopback, and bumps to ask them about.

benchmarks/release_descriptions.py checks both stand-ins against the services' published descriptions.
"""

import json
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from packageurl import PackageURL

DAY = 86400
HANG = "hang"
SYSTEMS = {"GO", "RUBYGEMS", "NPM", "CARGO", "MAVEN", "PYPI", "NUGET"}
ECOSYSTEMS = {"npm", "PyPI", "Go", "RubyGems", "Maven", "NuGet", "Packagist", "Pub", "SwiftURL"}


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class Exchange(NamedTuple):
    path: str
    headers: dict
    body: object
    reply: object


class StandIn:
    """`faults` are met first, one by each request: a status, a reply of any shape, or HANG."""

    def __init__(self):
        self.exchanges, self.faults, self.latency = [], [], 0
        self.stopped = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.service, self.server.handle_error = self, lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.stopped.set()
        self.server.shutdown()
        self.server.server_close()

    def receive(self, path, headers, body):
        self.stopped.wait(self.latency)
        fault = self.faults.pop(0) if self.faults else None
        if fault == HANG:
            self.stopped.wait()
        if isinstance(fault, int):
            status, reply = fault, {"code": 14, "message": "the stand-in says no"}
        else:
            status, reply = self.answer(path, body) if fault is None else (200, fault)
        self.exchanges.append(Exchange(path, headers, body, reply))
        return status, reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.server.service.receive(self.path, dict(self.headers), json.loads(sent))
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


class DepsDev(StandIn):
    def __init__(self):
        super().__init__()
        # Seconds since 1970, by (name, version). `otherwise` is for the rest, and None means unknown.
        self.published, self.otherwise, self.page_size = {}, time.time() - 30 * DAY, 100

    def answer(self, path, body):
        if path != "/v3alpha/versionbatch":
            return 404, {"code": 5, "message": "Not Found"}
        requests, start = body["requests"], int(body.get("pageToken") or 0)
        if len(requests) > 5000 or any(each["versionKey"]["system"] not in SYSTEMS for each in requests):
            return 400, {"code": 3, "message": "invalid request"}
        end = start + self.page_size
        responses = [
            {"request": request, **self._version(request["versionKey"])} for request in requests[start:end]
        ]
        return 200, {"responses": responses, **({"nextPageToken": str(end)} if end < len(requests) else {})}

    def _version(self, key):
        when = self.published.get((key["name"], key["version"]), self.otherwise)
        return {} if when is None else {"version": {"versionKey": key, "publishedAt": iso(when)}}


class Osv(StandIn):
    def __init__(self):
        super().__init__()
        # Ids by (name, version).
        self.advisories, self.page_size = {}, 1000

    def answer(self, path, body):
        if path != "/v1/querybatch":
            return 404, {"code": 5, "message": "Not Found"}
        queries = body["queries"]
        known = (
            "purl" in query["package"] or query["package"]["ecosystem"] in ECOSYSTEMS for query in queries
        )
        if len(queries) > 1000 or not all(known):
            return 400, {"code": 3, "message": "invalid query"}
        return 200, {"results": [self._result(query) for query in queries]}

    def _result(self, query):
        package = query["package"]
        purl = "purl" in package and PackageURL.from_string(package["purl"])
        ids = self.advisories.get(
            (purl.name, purl.version) if purl else (package["name"], query["version"]), []
        )
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        result = {"vulns": [{"id": name, "modified": iso(0)} for name in ids[start:end]]} if ids else {}
        return result | ({"next_page_token": str(end)} if end < len(ids) else {})


class Services:
    def __init__(self):
        self.deps, self.osv = DepsDev(), Osv()
        self.env = {"PRJUDGE_DEPS_URL": self.deps.url, "PRJUDGE_OSV_URL": self.osv.url}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.deps.close()
        self.osv.close()

    @property
    def exchanges(self):
        return self.deps.exchanges + self.osv.exchanges


@pytest.fixture
def services():
    with Services() as both:
        yield both


def npm_project(kite="2.3.0", others=("1.0.0",), name="kite", **entry):
    """One direct package, which needs reed0, reed1 and so on, at the versions in `others`."""
    manifest = {"name": "site", "dependencies": {name: "^2.3.0"}}
    reeds = {f"reed{number}": version for number, version in enumerate(others)}
    packages = {f"node_modules/{reed}": {"version": version} for reed, version in reeds.items()}
    packages[f"node_modules/{name}"] = {"version": kite, "dependencies": dict.fromkeys(reeds, "*"), **entry}
    lock = {"name": "site", "lockfileVersion": 3, "packages": {"": manifest, **packages}}
    return {"package.json": json.dumps(manifest, indent=2), "package-lock.json": json.dumps(lock, indent=2)}


class Case(NamedTuple):
    """A bump of kite to 2.3.1 and of its reeds to 1.0.1, and what the services say of it."""

    # Empty if the change goes on to the model. "our-clock" stands for what an unknown age leads to.
    rule: str
    # Days since each was published, or None for unknown.
    ages: tuple = ()
    advisories: tuple = ()
    deps_faults: tuple = ()
    osv_faults: tuple = ()
    reeds: int = 1
    page_size: int | None = None

    def sides(self):
        return npm_project("2.3.0", ["1.0.0"] * self.reeds), npm_project("2.3.1", ["1.0.1"] * self.reeds)

    def arrange(self, services):
        for name, version, days in self.ages:
            services.deps.published[name, version] = None if days is None else time.time() - days * DAY
        for name, version, ids in self.advisories:
            services.osv.advisories[name, version] = ids.split()
        services.deps.faults, services.osv.faults = list(self.deps_faults), list(self.osv_faults)
        if self.page_size:
            services.deps.page_size = services.osv.page_size = self.page_size


OLD, NEW, REED = ("kite", "2.3.0"), ("kite", "2.3.1"), ("reed0", "1.0.1")
CASES = {
    "old": Case("", ages=[(*NEW, 3.1)]),
    "young": Case("dependency-young", ages=[(*NEW, 2.9)]),
    "unknown": Case("our-clock", ages=[(*NEW, None)]),
    "young indirect": Case("dependency-young", ages=[(*REED, 1)]),
    "malicious": Case("dependency-advisory", ages=[(*NEW, 1)], advisories=[(*NEW, "MAL-1")]),
    "malicious before too": Case("dependency-advisory", advisories=[(*OLD, "MAL-1"), (*NEW, "MAL-1")]),
    "new advisory": Case("dependency-advisory", advisories=[(*OLD, "GHSA-1"), (*NEW, "GHSA-1 GHSA-2")]),
    "indirect advisory": Case("dependency-advisory", advisories=[(*REED, "GHSA-1")]),
    "advisory of both": Case("", advisories=[(*OLD, "GHSA-1"), (*NEW, "GHSA-1")]),
    "5,000 packages": Case("dependency-advisory", advisories=[("reed999", "1.0.1", "MAL-1")], reeds=4999),
    "ages in pages": Case("dependency-young", ages=[(*REED, 1)], page_size=1),
    "advisories in pages": Case(
        "dependency-advisory", advisories=[(*OLD, "A B"), (*NEW, "A B C")], page_size=1
    ),
    "429 and 503 pass": Case("", deps_faults=[429, 503], osv_faults=[503, 429]),
    "OSV 429": Case("lookup-failed", osv_faults=[429] * 3),
    "OSV 500": Case("lookup-failed", osv_faults=[500] * 3),
    "OSV 404": Case("lookup-failed", osv_faults=[404]),
    "OSV hangs": Case("lookup-failed", osv_faults=[HANG, 500, 500]),
    "OSV sends nothing": Case("lookup-failed", osv_faults=[{}]),
    "OSV sends too few": Case("lookup-failed", osv_faults=[{"results": [{}]}]),
    "OSV sends other keys": Case("lookup-failed", osv_faults=[{"results": [{"error": "busy"}] * 4}]),
    "OSV sends no list": Case("lookup-failed", osv_faults=[{"results": [{"vulns": {}}] * 4}]),
    "deps.dev 429": Case("our-clock", deps_faults=[429] * 3),
    "deps.dev 500": Case("our-clock", deps_faults=[500] * 3),
    "deps.dev hangs": Case("our-clock", deps_faults=[HANG, 500, 500]),
    "deps.dev sends a list": Case("our-clock", deps_faults=[[1]]),
    "deps.dev sends too few": Case("our-clock", deps_faults=[{"responses": []}]),
}
