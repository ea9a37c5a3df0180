"""Run real workflows and the real action.yml under act, against the stand-ins."""

import json
import shutil
import socket
import subprocess
from pathlib import Path

from support.repos import Repo
from support.tools import ROOT, fresh_machine, tool

ACTION = f"acme/prjudge@{'1234567890' * 4}"
UPLOAD = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f"
# Keeps what the workflow would archive where a test can read it.
_UPLOAD_STAND_IN = """
name: upload
description: Stands in for the artifact store.
inputs: {name: {description: n}, path: {description: p}}
runs:
  using: composite
  steps: [{shell: bash, env: {RECORD: "${{ inputs.path }}"}, run: 'cat "$RECORD" >> "$ARCHIVE"'}]
"""


class Act:
    def __init__(self, folder, hub, model):
        # act looks up a route to the internet as it starts.
        assert [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"], (
            "run this through bin/test"
        )
        self.folder, self.hub, self.model = Path(folder), hub, model
        self.repo = Repo(self.folder / "workspace")
        self.repo.commit("main", {"README.md": "A project.\n"})
        self.repo.checkout()
        self.variables = {}
        self.archive = self.folder / "archive.jsonl"
        for name in ("bin", "policies", "requirements", "src"):
            shutil.copytree(
                ROOT / name, self.folder / "action" / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copy(ROOT / "action.yml", self.folder / "action")
        (self.folder / "upload").mkdir()
        (self.folder / "upload/action.yml").write_text(_UPLOAD_STAND_IN)

    def write(self, path, text):
        (self.repo.path / path).parent.mkdir(parents=True, exist_ok=True)
        (self.repo.path / path).write_text(text)

    def send(self, event, token=None, key=True):
        name, payload = event
        (self.folder / "event.json").write_text(json.dumps(payload))
        model = self.model.env()
        secrets = {
            "GITHUB_TOKEN": self.hub.env(token)["GITHUB_TOKEN"],
            "ANTHROPIC_API_KEY": model.pop("ANTHROPIC_API_KEY"),
        }
        if not key:
            del secrets["ANTHROPIC_API_KEY"]
        variables = {
            "GITHUB_REPOSITORY": self.hub.name,
            "GITHUB_SERVER_URL": self.hub.url,
            "GITHUB_API_URL": self.hub.api_url,
            "GITHUB_GRAPHQL_URL": f"{self.hub.url}/api/graphql",
            "ARCHIVE": self.archive,
            **model,
            **self.variables,
        }
        command = [
            *(tool("act"), name, "-e", self.folder / "event.json", "-P", "ubuntu-latest=-self-hosted"),
            *("--no-cache-server", "--container-daemon-socket", "-"),
            *_each("--local-repository", {ACTION: self.folder / "action", UPLOAD: self.folder / "upload"}),
            *_each("-s", secrets),
            *_each("--env", variables),
        ]
        environment = {"HOME": str(self.folder), "ACT_DISABLE_VERSION_CHECK": "1", **fresh_machine()}
        return subprocess.run(
            command,
            cwd=self.repo.path,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=180,
        )

    @property
    def records(self):
        return [json.loads(line) for line in self.archive.read_text().splitlines()]


def _is_up(interface):
    shown = subprocess.run(
        ["ip", "-brief", "link", "show", "up", "dev", interface], capture_output=True, text=True
    )
    return bool(shown.stdout.strip())


def _each(flag, values):
    return [word for name, value in values.items() for word in (flag, f"{name}={value}")]
