"""Which lines of policy a report offers, and which it must not."""

import pytest

from prjudge.report.advice import next_steps
from prjudge.report.entries import to_entry
from prjudge.report.sample import Sample
from support.models import answer
from support.records import many, record


def stop(*paths, area="auth", **more):
    reasons = [{"rule": "protected-path", "area": area, "path": path} for path in paths]
    return record(rule="protected-path", **{"reasons": reasons, "defect": False} | more)


def sound(folder):
    return [stop(f"{folder}/{name}.py") for name in "abc"]


def offered(records):
    (cards,) = next_steps(Sample(list(map(to_entry, records)))).blocks[1]
    return [line.strip() for card in cards for line in card.policy_lines if not line.endswith(":")]


@pytest.mark.parametrize(
    "others",
    [
        sound("acl")[:2],
        [*sound("acl"), stop("acl/b.py", defect=True)],
        [*sound("acl"), stop("acl/b.py", defect=True, settled=False)],
        [*sound("acl"), stop("acl/deep/c.py", "login/d.py", defect=True)],
        [stop("tools/build.sh", area="ci") for _ in range(5)],
        [stop(".github/workflows/test.yml", area="own-area") for _ in range(5)],
        [stop("acl/AGENTS.md") for _ in range(5)],
    ],
    ids=["few", "defect", "recent defect", "defect below", "ci", "workflow", "steering"],
)
def test_only_a_place_with_several_sound_stops_is_offered(others):
    assert offered([*sound("icons"), *others]) == ['- "/icons/"']


@pytest.mark.parametrize(
    ("defect_at", "lines"),
    [(0.5, ["defect_probability: 0.3"]), (0.3, ["defect_probability: 0.25"]), (0.25, []), (0.2, [])],
)
def test_a_threshold_stops_short_of_the_first_defect(defect_at, lines):
    levels = (0.2, 0.25, 0.3, 0.4, 0.5)
    records = [record(answer(defect_probability=level), defect=level == defect_at) for level in levels]
    assert offered(records) == lines


@pytest.mark.parametrize(("good", "defects", "offers"), [(2, 0, 1), (1, 0, 0), (9, 1, 0)])
def test_business_logic(good, defects, offers):
    def stops(count, defect):
        return many(
            count, answer(), verdict="needs_human", reasons=[{"rule": "business-logic"}], defect=defect
        )

    assert len(offered(stops(good, False) + stops(defects, True))) == offers
