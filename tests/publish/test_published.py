"""The published record, as `prjudge status` and an audit read it."""

import json

import pytest

from prjudge.pull.ledger import Ledger, Signer, pack
from prjudge.pull.marks import Marker
from prjudge.pull.published import NoVerdict, published_record, read_published
from support.cli import prjudge
from support.gate import CLEAN, ORDINARY, PROTECTED, RISKY, Model, run
from support.github import BOT


@pytest.fixture
def reader(hub):
    return hub.token("reader", read_only=True)


def forged(comment, **changes):
    ledger = Ledger.of(comment.body)
    return f"{comment.body.rpartition(chr(10))[0]}\n{ledger._replace(record=ledger.record | changes)}"


@pytest.mark.parametrize(
    ("files", "answer", "code", "who"),
    [
        (ORDINARY, CLEAN, 0, []),
        (ORDINARY, RISKY, 1, ["author"]),
        (PROTECTED, CLEAN, 1, ["reviewer"]),
        (ORDINARY, None, 2, ["reviewer"]),
    ],
)
def test_status_gives_the_record_with_a_token_that_only_reads(hub, reader, files, answer, code, who):
    pull = hub.open_pull(files)
    run(hub, pull, Model(answer, key=None))
    done = prjudge("status", pull.url, "--format", "json", env=hub.env(reader))
    record = json.loads(done.stdout)
    assert (done.returncode, record["head"], [each["who"] for each in record["reasons"]]) == (
        code,
        pull.head,
        who,
    )


def test_status_in_words_and_for_a_head_with_no_verdict(hub, reader):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(RISKY))
    shown = prjudge("status", pull.url, env=hub.env(reader)).stdout
    assert ("F1" in shown, "The limit may be zero." in shown) == (True, True)
    pull.push({"app.py": "limit = 3\n"})
    done = prjudge("status", pull.url, "--format=json", env=hub.env(reader))
    assert (done.returncode, json.loads(done.stdout)["reasons"][0]["rule"]) == (2, "no-verdict")


def test_waiting_ends_with_the_verdict_or_with_the_time(hub, reader):
    pull, slept = hub.open_pull(ORDINARY), []
    with pytest.raises(NoVerdict):
        published_record(hub.forge(reader), pull.number, 25, slept.append)
    assert slept == [10, 10, 5]
    record = published_record(hub.forge(reader), pull.number, 25, lambda _: run(hub, pull, Model()))
    assert record["verdict"] == "approve"


def test_no_verdict_stands_while_it_is_judged_again(hub, reader):
    def answer(subject):
        with pytest.raises(NoVerdict):
            published_record(hub.forge(reader), pull.number)
        return CLEAN

    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(key=None))
    assert run(hub, pull, Model(answer, key=None)).approved


@pytest.mark.parametrize(
    "changes", [{"verdict": "approve"}, {"verdict": "approve", "enforced": False}, {"reasons": []}]
)
def test_an_edited_record_is_not_believed(hub, reader, changes):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(RISKY))
    comment = pull.comments[0]

    def signatures():
        keys = ("model-key", "another", None)
        return [read_published(comment.body, hub.name, pull.number, Signer.of(key)).signature for key in keys]

    assert signatures() == ["valid", "unchecked", "unchecked"]
    comment.edit(forged(comment, **changes))
    assert signatures() == ["invalid", "unchecked", "unchecked"]
    with pytest.raises(NoVerdict):
        published_record(hub.forge(reader), pull.number)


def test_in_observe_mode_a_look_alike_by_the_author_or_a_reader_is_not_believed(hub, reader):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(RISKY), observe=True)
    real = pull.comments.pop()
    for login in ("author", "outsider"):
        pull.comment(login, forged(real, verdict="approve"))
    pull.comments.append(real)
    record = published_record(hub.forge(reader), pull.number)
    assert (record["verdict"], record["enforced"]) == ("needs_human", False)


def test_a_verdict_of_the_first_release_is_read(hub, reader):
    pull = hub.open_pull(PROTECTED)
    brief = {"verdict": "needs_human", "route": "human", "layer": "machine", "head": pull.head}
    stored = {"record": brief | {"reasons": [{"rule": "protected-path", "path": "auth/login.py"}]}}
    hidden = pack(stored | {"stops": [], "findings": [], "approvals": []})
    marker = Marker("judge", hub.name, pull.number, pull.base_tip, pull.head)
    comment = pull.comment(BOT, f"{marker}\ntext\n<!-- prjudge ledger v1 {hidden} -->")
    hub.set_status(pull.head, "pending", target_url=comment.url)
    assert published_record(hub.forge(reader), pull.number)["reasons"][0]["who"] == "reviewer"
