import json

import pytest

from prjudge.cli import main


@pytest.fixture
def write(tmp_path):
    """`write(name, objects)` makes a file of JSON lines."""

    def write(name, objects):
        (tmp_path / name).write_text("".join(f"{json.dumps(item)}\n" for item in objects))
        return tmp_path / name

    return write


@pytest.fixture
def report(write, capsys):
    """The terminal's text, with each run of white space as one space."""

    def report(records, *arguments, code=0):
        assert main(["report", str(write("in.jsonl", records)), *map(str, arguments)]) == code
        printed = capsys.readouterr()
        return " ".join((printed.err if code else printed.out).split())

    return report
