import json

import pytest


@pytest.fixture
def write(tmp_path):
    """`write(name, objects)` makes a file of JSON lines."""

    def write(name, objects):
        (tmp_path / name).write_text("".join(f"{json.dumps(item)}\n" for item in objects))
        return tmp_path / name

    return write
