"""A whole judgement, for a door that remembers nothing and publishes nothing."""

from prjudge import releases
from prjudge.errors import PrjudgeError
from prjudge.judge import conclude, plan
from prjudge.model.settings import ModelSettings
from prjudge.subject import Subject
from prjudge.verdict import Verdict


def judge(subject: Subject, settings: ModelSettings) -> Verdict:
    planned = plan(subject)
    try:
        examiner = settings.examiner(subject.policy) if planned.asks_model else None
        if examiner:
            planned = releases.check(planned, releases.local(settings.environ))
        examination = examiner.examine(planned) if examiner and planned.asks_model else None
    except PrjudgeError as error:
        return planned.verdict.failed(error.rule, str(error))
    return conclude(planned, examination)
