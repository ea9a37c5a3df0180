"""The outside programs that tests drive. bin/test installs them; a missing one fails the test."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("PRJUDGE_TEST_TOOLS", ROOT / ".tools"))
NODE_MODULES = TOOLS / "npm" / "node_modules"


def tool(name):
    """The full path of act, actionlint, buf, gitea or gemini."""
    path = NODE_MODULES / ".bin" / name if name == "gemini" else TOOLS / "conda" / "bin" / name
    assert path.exists(), f"{path} is missing: run bin/test, which installs it"
    return str(path)


def fresh_machine():
    """An environment with this Python and pip but no uv, which installs from what bin/test downloaded."""
    wheels = str((TOOLS / "wheels").resolve())
    assert os.path.isdir(wheels), f"{wheels} is missing: run bin/test, which downloads it"
    pythons = (Path(sys.executable).parent, Path(sys.executable).resolve().parent)
    path = os.pathsep.join((*map(str, pythons), "/usr/bin", "/bin"))
    return {
        "PATH": path,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": wheels,
        "UV_CONFIG_FILE": f"{wheels}/uv.toml",
    }
