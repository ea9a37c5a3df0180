"""Check our requests to deps.dev and OSV, and the stand-ins' replies, against the services' own descriptions.

    .venv/bin/python benchmarks/release_descriptions.py DEPS_DEV_CLONE OSV_DEV_CLONE

The arguments are git clones of google/deps.dev and google/osv.dev, which no package registry serves whole.
OSV's messages are validated against its Swagger, with unknown keys refused. deps.dev's go through buf, to its
proto's wire format and back, and must come out the same. Run bin/test first, which installs buf.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from jsonschema import Draft4Validator

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from prjudge.releases import deps_dev, osv
from prjudge.releases.service import Version
from support.releases import Services
from support.tools import tool

TYPES = ("npm", "pypi", "golang", "cargo", "gem", "maven", "nuget", "composer", "pub", "swift")


def show(clone, path):
    return subprocess.check_output(["git", "-C", clone, "show", f"HEAD:{path}"], text=True)


def check_osv(exchanges, swagger):
    for definition in swagger["definitions"].values():
        definition.setdefault("additionalProperties", "properties" not in definition)
    for path, _, body, reply in exchanges:
        operation = swagger["paths"][path]["post"]
        pairs = [(operation["responses"]["200"]["schema"], reply)]
        pairs += [(each["schema"], body) for each in operation["parameters"] if each["in"] == "body"]
        for schema, message in pairs:
            Draft4Validator({**schema, "definitions": swagger["definitions"]}).validate(message)


def check_deps_dev(exchanges, proto, folder):
    route = re.search(r'rpc GetVersionBatch\((\w+)\) returns \((\w+)\) \{[^}]*post: "(.*?)"', proto)
    package = re.search(r"(?m)^package (.*);", proto)[1]
    # The routes' options need Google's annotations, and the messages do not.
    messages = re.sub(r'(?ms)^service .*?^\}|^import "google/api/.*?;', "", proto)
    (folder / "api.proto").write_text(messages)
    for path, _, body, reply in exchanges:
        assert path == route[3], path
        for name, message in ((route[1], body), (route[2], reply)):
            data = json.dumps(message).encode()
            for source, target in (("json", "binpb"), ("binpb", "json")):
                command = [tool("buf"), "convert", "api.proto", "--type", f"{package}.{name}"]
                command += ["--from", f"-#format={source}", "--to", f"-#format={target}"]
                data = subprocess.check_output(command, input=data, cwd=folder, env={"HOME": str(folder)})
            assert json.loads(data) == message, message


def main(deps_clone, osv_clone):
    versions = [Version(kind, "kite", version) for kind in TYPES for version in ("1.0.0", "1.1.0")]
    with Services() as services, tempfile.TemporaryDirectory() as folder:
        services.deps.page_size, services.osv.page_size = 5, 1
        services.deps.published["kite", "1.1.0"] = None
        services.osv.advisories["kite", "1.1.0"] = ["GHSA-1", "MAL-2"]
        deps_dev.published(versions, services.env)
        osv.advisories(versions, services.env)
        check_osv(services.osv.exchanges, json.loads(show(osv_clone, "docs/osv_service_v1.swagger.json")))
        check_deps_dev(
            services.deps.exchanges, show(deps_clone, "api/v3alpha/apiv3alpha.proto"), Path(folder)
        )
        print(f"{len(services.osv.exchanges)} with OSV and {len(services.deps.exchanges)} with deps.dev fit")


if __name__ == "__main__":
    main(*sys.argv[1:])
