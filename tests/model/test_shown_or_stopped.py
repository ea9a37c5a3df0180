"""Change any token of a file, and either the change stops or the prompt changes."""

import base64
import random
import re

import pytest

from prjudge.credentials import MASK
from prjudge.judge import plan
from prjudge.model.material import build_material
from support.repos import Repo

RANDOM = random.Random(11)
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
KEY = [base64.b64encode(RANDOM.randbytes(48)).decode() for _ in range(9)]
BEGIN, END = (f"-----{word} RSA " + "PRIVATE KEY-----" for word in ("BEGIN", "END"))
CODE = "".join(f"def step_{n}(rows):\n    return rows[{n}] + 1  # One more.\n" for n in range(12))
SECRETS = "\n".join(
    [
        f"TOKEN={TOKEN}",
        "SAMPLE=ghp_" + "x" * 36,
        "LOCAL=redis://app:tr0mb0ne7@localhost/0 NEAR=redis://app:word@cache",
        "FAR=redis://app:" + "hunter22@cache.acme.io",
        "Private-Lines: 1",
        KEY[0],
        BEGIN,
        *KEY[1:],
        END,
        "",
    ]
)
PNG = b"\x89PNG\r\n\x1a\n\0 one two three IEND\xaeB`\x82"
# The file's name before and after, and what it held.
FILES = {
    "ordinary": ("app.py", "app.py", CODE),
    "prose": ("guide.md", "guide.md", "# Guide\n\nRun it twice, then\r\nread the log.\n"),
    "new": (None, "app.py", CODE),
    "generated": ("gen/small.py", "gen/small.py", CODE),
    "generated past the limit": (None, "gen/big.py", CODE * 40),
    "moved": ("app.py", "lib/app.py", CODE),
    "moved into code": ("notes.txt", "json.py", CODE),
    "masked": ("run.sh", "run.sh", SECRETS),
    "image": ("logo.png", "logo.png", PNG),
}
POLICY = "limits: {diff_bytes: 20000}\nassets: ['*.png']"


def variants(text, count):
    """Pairs of texts in which the same token is changed, each time in another way."""
    source = text.decode("latin-1") if isinstance(text, bytes) else text
    tokens = list(re.finditer(r"\w+|.", source, re.DOTALL))
    words = [token for token in tokens if len(token[0]) > 3]
    chooser = random.Random(len(text))
    for token in chooser.sample(tokens, count // 2) + chooser.choices(words, k=count // 2):
        pair = [source[: token.end() - 1] + new + source[token.end() :] for new in ("7Q", "8Z")]
        yield [each.encode("latin-1") if isinstance(text, bytes) else each for each in pair]


def prompt(subject):
    """None if the change stops."""
    return build_material(subject.change, subject.policy).text if plan(subject).asks_model else None


@pytest.mark.parametrize("kind", FILES)
def test_every_token_is_shown_or_stops(tmp_path, kind):
    old, new, text = FILES[kind]
    repo = Repo(tmp_path)
    files = {".gitattributes": "gen/** linguist-generated\n", "main.py": "x = 1\n"}
    base = repo.commit("main", files | ({old: text} if old else {}))
    outcomes = set()
    for pair in variants(text, 24 if kind == "masked" else 6):
        prompts = []
        for edited in pair:
            repo.commit("change", ({old: None} if old else {}) | {new: edited, "main.py": "x = 2\n"}, base)
            prompts.append(prompt(repo.subject(POLICY)))
        outcomes |= {"stopped" if each is None else "shown" for each in prompts}
        assert None in prompts or prompts[0] != prompts[1], pair
        assert not re.search(rf"(?m)^\d+ \+.*{re.escape(MASK)}", "\n".join(filter(None, prompts)))
    expected = {"generated past the limit": {"stopped"}, "masked": {"stopped", "shown"}}.get(kind, {"shown"})
    assert outcomes >= expected


@pytest.mark.parametrize(
    "head",
    [
        pytest.param({f"docs/{TOKEN}.py": "x = 1\n"}, id="a file's name"),
        pytest.param({"run.sh": SECRETS.replace(KEY[0], KEY[0][::-1])}, id="named by the line before"),
        pytest.param({"run.sh": SECRETS.replace(KEY[5], "launch")}, id="inside a key"),
    ],
)
def test_whatever_the_prompt_would_mask_stops(change, head):
    reasons = plan(change({"run.sh": SECRETS}, head).subject()).verdict.reasons
    assert "credential" in [reason.rule for reason in reasons]
