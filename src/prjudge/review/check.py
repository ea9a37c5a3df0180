"""From the model's answer to an assessment: number it, link it both ways, and test what it claims.

An answer whose links cannot be followed is refused. A claim that its own evidence does not bear out is
weakened to "needs confirmation", and the review says so. No finding is ever dropped.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from prjudge.decision import called_fixed
from prjudge.model.provider import ModelError
from prjudge.review.places import existing, mentioned, to_place
from prjudge.review.result import (
    DETAILS,
    LABELS,
    PERSPECTIVES,
    SEVERITIES,
    Assessment,
    EarlierFinding,
    Perspective,
    Place,
    Requirement,
    ReviewFinding,
)
from prjudge.subject import Subject
from prjudge.verdict import Earlier, Note

Json = Mapping[str, Any]
# The kind of correction -> the ids or places that it was made to.
Corrections = defaultdict[str, list[str]]
MAX_SUMMARY_POINTS = 4


def assess(
    answer: Json, subject: Subject, sources: Mapping[str, Note], earlier: Sequence[EarlierFinding] = ()
) -> Assessment:
    """`answer` meets `schemas.REVIEW`, and `sources` has each source's name by its id."""
    rows = _numbered_requirements(answer)
    cited = set(_cited_places(answer)) | mentioned("\n".join(_texts(answer)), subject.change.paths)
    real = existing(cited, subject)
    corrections: Corrections = defaultdict(list)
    corrections["no-such-place"] = sorted(map(str, cited - real))
    new = _findings(answer["findings"], rows, real, earlier, corrections)
    followed = _followed_up(earlier, answer, new, sources)
    again = {finding.id for finding in new}
    kept = [each.finding for each in followed if each.status == "open" and each.finding.id not in again]
    findings = tuple(sorted([*kept, *new], key=lambda finding: finding.number))
    based: defaultdict[str | None, list[str]] = defaultdict(list)
    for finding in findings:
        based[finding.requirement].append(finding.id)
    requirements = tuple(
        _requirement(row, tuple(based[row["id"]]), real, sources, corrections) for row in rows.values()
    )
    perspectives = tuple(
        _perspective(name, answer["perspectives"][name], findings, corrections) for name in PERSPECTIVES
    )
    return Assessment(
        findings,
        requirements,
        perspectives,
        tuple(answer["summary"][:MAX_SUMMARY_POINTS]),
        tuple(filter(str.strip, answer["unverified"])),
        answer["remaining_risk"].strip(),
        tuple(Note(kind, tuple(names)) for kind, names in corrections.items() if names),
        followed,
    )


def _followed_up(
    earlier: Sequence[EarlierFinding], answer: Json, new: Sequence[ReviewFinding], sources: Mapping[str, Note]
) -> tuple[EarlierFinding, ...]:
    """As in a verdict, a finding stands unless it is called fixed. Only a source can defer one."""
    answers = [Earlier(each["id"], each["fixed"], each["evidence"]) for each in answer.get("earlier", ())]
    fixed, reasons = called_fixed([answers]), {each.id: each.evidence for each in answers}
    deferrals = {each["id"]: sources.get(each["source"]) for each in answer.get("deferred", ())}
    again = {finding.id: finding for finding in new}
    followed = []
    for each in earlier:
        name = each.finding.id
        if name in again:
            followed.append(EarlierFinding(again[name]))
        elif each.status == "fixed":
            followed.append(each)
        elif name in fixed:
            followed.append(EarlierFinding(each.finding, "fixed", fixed[name]))
        else:
            source = deferrals.get(name)
            followed.append(
                EarlierFinding(each.finding, "deferred" if source else "open", reasons.get(name, ""), source)
            )
    return tuple(followed)


def _numbered_requirements(answer: Json) -> dict[str, Json]:
    """By the model's own key. The errors quote nothing of the answer, which may repeat a private ticket."""
    rows = {row["key"]: row | {"id": f"R-{n:03}"} for n, row in enumerate(answer["requirements"], 1)}
    if len(rows) < len(answer["requirements"]):
        raise ModelError("the model gave two requirements the same key: run the review again")
    if any(found["requirement"] and found["requirement"] not in rows for found in answer["findings"]):
        raise ModelError(
            "the model based a finding on a requirement that it did not list: run the review again"
        )
    return rows


def _cited_places(answer: Json) -> Iterator[Place]:
    yield from (to_place(found["place"]) for found in answer["findings"] if found["place"])
    for row in answer["requirements"]:
        yield from map(to_place, (*row["code"], *row["tests"]))


def _texts(answer: Json) -> Iterator[str]:
    yield from (found[field] for found in answer["findings"] for field in ("title", *DETAILS))
    yield from (row["note"] for row in answer["requirements"])
    yield from (view["evidence"] for view in answer["perspectives"].values())
    yield from (*answer["unverified"], *answer["summary"], answer["remaining_risk"])


def _findings(
    answers: Sequence[Json],
    rows: Mapping[str, Json],
    real: set[Place],
    earlier: Sequence[EarlierFinding],
    corrections: Corrections,
) -> tuple[ReviewFinding, ...]:
    def severity(found: Json) -> str:
        return "low" if found["label"] == "nitpick" else str(found["severity"])

    # The same words about the same place are one cause.
    distinct = {repr(sorted(found.items())): found for found in answers}.values()
    ranked = sorted(distinct, key=lambda f: (SEVERITIES.index(severity(f)), LABELS.index(f["label"])))
    numbers = count(1 + max((each.finding.number for each in earlier), default=0))
    # A finding that is reported again keeps its id.
    known: dict[object, str | None] = {
        (f.title, f.place and f.place.path): f.id for f in (each.finding for each in earlier)
    }
    findings = []
    for found in ranked:
        row, place = rows.get(found["requirement"]), found["place"] and to_place(found["place"])
        finding = ReviewFinding(
            known.pop((found["title"], place and place.path), None) or f"F-{next(numbers):02}",
            found["title"],
            found["label"],
            severity(found),
            found["perspective"],
            row["id"] if row else None,
            place,
            place in real,
            *(found[field].strip() for field in DETAILS),
        )
        if finding.severity != found["severity"]:
            corrections["nitpick-is-low"].append(finding.id)
        # Optional polish does not rest on a requirement that is met. A blocking finding casts doubt on it.
        if row and row["status"] == "implemented" and not finding.blocking:
            finding = finding._replace(requirement=None)
        findings.append(finding)
    return tuple(findings)


def _requirement(
    row: Json,
    findings: tuple[str, ...],
    real: set[Place],
    sources: Mapping[str, Note],
    corrections: Corrections,
) -> Requirement:
    def confirmed(field: str) -> tuple[Place, ...]:
        return tuple(place for place in dict.fromkeys(map(to_place, row[field])) if place in real)

    code, tests, note = confirmed("code"), confirmed("tests"), row["note"].strip()
    origins = tuple(dict.fromkeys(sources[name] for name in row["sources"] if name in sources))
    state, status, fault = row["state"], row["status"], None
    if not origins:
        state = "unconfirmed"
        corrections["no-source"].append(row["id"])
    if state == "superseded":
        status = "out_of_scope"
    elif status == "implemented" and (findings or not (code or tests)):
        status, fault = "needs_confirmation", "contradicted" if findings else "no-evidence"
    elif status not in ("implemented", "out_of_scope") and not (findings or note):
        fault = "unexplained"
    if fault:
        corrections[fault].append(row["id"])
    return Requirement(row["id"], row["text"], origins, state, status, code, tests, findings, note)


def _perspective(
    name: str, view: Json, findings: Sequence[ReviewFinding], corrections: Corrections
) -> Perspective:
    own = [finding for finding in findings if finding.perspective == name]
    result, evidence = view["result"], view["evidence"].strip()
    if own:
        result = "needs_confirmation" if all(finding.label == "question" for finding in own) else "problem"
    elif result == "problem" or not evidence:
        result = "needs_confirmation"
        corrections["unsupported-perspective"].append(str(PERSPECTIVES.index(name) + 1))
    return Perspective(name, result, tuple(finding.id for finding in own), evidence)
