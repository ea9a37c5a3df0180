import pytest

from prjudge.model.provider import ModelError
from prjudge.review.check import assess
from prjudge.review.result import PERSPECTIVES, Place
from prjudge.verdict import Note
from support.reviews import finding, place, requirement, review_answer

SOURCES = {"S1": Note("from-body"), "S2": Note("from-issue", ("#4",))}


@pytest.fixture(scope="module")
def check(shop):
    subject = shop.subject()
    return lambda **parts: assess(review_answer(**parts), subject, SOURCES)


def test_findings_are_numbered_by_severity_then_label(check):
    given = [("nitpick", "low"), ("question", "medium"), ("must", "medium"), ("suggestion", "high")]
    result = check(findings=[finding(label=label, severity=severity) for label, severity in given])
    assert [(each.id, each.label, each.blocking) for each in result.findings] == [
        ("F-01", "suggestion", False),
        ("F-02", "must", True),
        ("F-03", "question", True),
        ("F-04", "nitpick", False),
    ]
    assert result.corrections == ()


def test_a_repeated_finding_counts_once(check):
    assert len(check(findings=[finding(), finding(), finding(place=place(line=1))]).findings) == 2


def test_a_nitpick_is_low_and_the_review_says_when_that_was_corrected(check):
    result = check(findings=[finding(label="nitpick", severity="high"), finding()])
    assert [(each.label, each.severity) for each in result.findings] == [
        ("must", "medium"),
        ("nitpick", "low"),
    ]
    assert result.corrections == (Note("nitpick-is-low", ("F-02",)),)


def test_links_agree_both_ways(check):
    result = check(
        requirements=[requirement(), requirement("floor", status="partial", sources=["S2", "S1", "S2"])],
        findings=[finding(requirement="floor", severity="low"), finding(), finding(requirement="floor")],
    )
    assert [each.requirement for each in result.findings] == [None, "R-002", "R-002"]
    assert [(row.id, row.findings) for row in result.requirements] == [
        ("R-001", ()),
        ("R-002", ("F-02", "F-03")),
    ]
    assert result.requirements[1].sources == (SOURCES["S2"], SOURCES["S1"])


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"requirements": [requirement(), requirement()]}, "same key"),
        ({"findings": [finding(requirement="secret words")]}, "did not list"),
    ],
)
def test_links_that_cannot_be_followed_refuse_the_answer(check, parts, complaint):
    with pytest.raises(ModelError, match=complaint) as caught:
        check(**parts)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("row", "label", "status", "linked", "corrections"),
    [
        ({}, "must", "needs_confirmation", True, ["contradicted"]),
        ({}, "nitpick", "implemented", False, []),
        ({"code": [], "tests": []}, None, "needs_confirmation", False, ["no-evidence"]),
        (
            {"code": [place(line=99)], "tests": []},
            None,
            "needs_confirmation",
            False,
            ["no-such-place", "no-evidence"],
        ),
        ({"status": "not_implemented"}, None, "not_implemented", False, ["unexplained"]),
        ({"status": "partial", "note": "The rest is another change."}, None, "partial", False, []),
        ({"status": "partial"}, "question", "partial", True, []),
        ({"status": "not_implemented", "state": "superseded"}, None, "out_of_scope", False, []),
        ({"sources": ["S9"]}, None, "implemented", False, ["no-source"]),
    ],
)
def test_a_requirement_claims_no_more_than_its_evidence(check, row, label, status, linked, corrections):
    findings = [finding(label=label, severity="low", requirement="limit")] if label else []
    result = check(requirements=[requirement(**row)], findings=findings)
    assert (result.requirements[0].status, bool(result.requirements[0].findings)) == (status, linked)
    assert [bool(each.requirement) for each in result.findings] == [linked] * len(findings)
    assert [note.kind for note in result.corrections] == corrections


@pytest.mark.parametrize(
    ("claim", "labels", "result", "corrected"),
    [
        (("ok", "Read it."), [], "ok", False),
        (("not_applicable", "No SQL."), [], "not_applicable", False),
        (("ok", "Read it."), ["nitpick"], "problem", False),
        (("problem", "See the finding."), ["question"], "needs_confirmation", False),
        (("ok", ""), ["question", "must"], "problem", False),
        (("problem", "Something."), [], "needs_confirmation", True),
        (("ok", " "), [], "needs_confirmation", True),
        (("not_applicable", ""), [], "needs_confirmation", True),
    ],
)
def test_a_perspective_follows_its_findings(check, claim, labels, result, corrected):
    findings = [finding(label=label, severity="low", perspective="database") for label in labels]
    checked = check(views={"database": claim}, findings=findings)
    assert tuple(view.name for view in checked.perspectives) == PERSPECTIVES
    assert (checked.perspectives[6].result, len(checked.perspectives[6].findings)) == (result, len(labels))
    assert checked.corrections == ((Note("unsupported-perspective", ("7",)),) if corrected else ())


@pytest.mark.parametrize(
    ("path", "line", "located"),
    [
        ("shop/coupons.py", 11, True),
        ("./shop/coupons.py", 11.0, True),
        ("shop/coupons.py", None, True),
        ("shop/coupons.py", 12, False),
        ("shop/coupons.py", 0, False),
        pytest.param("shop/checkout.py", 5, True, id="unchanged"),
        pytest.param("shop/checkout.py", 6, False, id="past the end of an unchanged file"),
        pytest.param("shop/legacy.py", 2, True, id="deleted"),
        *(
            (path, 1, False)
            for path in ("shop/none.py", "shop", "", "../x", "/etc/passwd", "a\nb/c", "a\0/b")
        ),
        ("shop/../shop/checkout.py", 1, False),
    ],
)
def test_a_place_is_checked_and_its_finding_is_kept_either_way(check, path, line, located):
    result = check(findings=[finding(place=place(path, line))])
    assert [each.located for each in result.findings] == [located]
    assert bool(result.corrections) is not located


def test_places_inside_sentences_are_checked_too(check):
    text = (
        "See coupons.py:40, `shop/checkout.py:5`, shop/gone.py:2, db:5432, 12:30 and https://example.com:443."
    )
    result = check(findings=[finding(evidence=text)])
    assert result.corrections == (Note("no-such-place", ("shop/coupons.py:40", "shop/gone.py:2")),)


def test_a_hidden_file_is_no_evidence(shop):
    subject = shop.subject("model: {hidden_paths: [shop/checkout.py]}")
    row = requirement(code=[place("shop/checkout.py", 1), place()])
    result = assess(review_answer(requirements=[row]), subject, SOURCES)
    assert result.requirements[0].code == (Place("shop/coupons.py", 6),)
