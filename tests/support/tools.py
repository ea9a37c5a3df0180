"""The outside programs that tests drive. bin/test installs them; a missing one fails the test."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("PRJUDGE_TEST_TOOLS", ROOT / ".tools"))
NODE_MODULES = TOOLS / "npm" / "node_modules"


def tool(name):
    """The full path of act, actionlint, buf, gitea or gemini."""
    path = NODE_MODULES / ".bin" / name if name == "gemini" else TOOLS / "conda" / "bin" / name
    assert path.exists(), f"{path} is missing: run bin/test, which installs it"
    return str(path)
