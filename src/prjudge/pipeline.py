"""A whole judgement, for a door that remembers nothing and publishes nothing."""

from prjudge import releases
from prjudge.clearing import guarded_areas
from prjudge.errors import PrjudgeError
from prjudge.judge import conclude, plan
from prjudge.model.settings import ModelSettings
from prjudge.subject import Subject
from prjudge.verdict import Approver, Verdict


def judge(subject: Subject, settings: ModelSettings) -> Verdict:
    planned = plan(subject)
    try:
        examiner = settings.examiner(subject.policy) if planned.asks_model else None
        if examiner:
            planned = releases.check(planned, releases.local(settings.environ))
        examination = examiner.examine(planned) if examiner and planned.asks_model else None
    except PrjudgeError as error:
        return planned.verdict.failed(error.rule, str(error))
    verdict = conclude(planned, examination)
    # With no forge to ask who may write or who owns what, only the areas' reviewers are known.
    areas = [] if verdict.approved else guarded_areas(verdict, subject.policy)
    return verdict._replace(approvers=tuple(Approver("area", (area.name,), area.reviewers) for area in areas))
