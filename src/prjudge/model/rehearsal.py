"""Send the request that a judgement would, on a made-up change, to find out whether a set-up works."""

from collections.abc import Mapping
from typing import Any

from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.context.tools import GitToolbox
from prjudge.model.asking import Answer
from prjudge.model.examiner import Examiner
from prjudge.model.material import build_material
from prjudge.policy import Policy

DEADLINE_SECONDS = 120
_FILE = ChangedFile(
    Side("greeting.py", REGULAR, "0" * 40, 'print("Helo")\n'),
    Side("greeting.py", REGULAR, "1" * 40, 'print("Hello")\n'),
    '@@ -1 +1 @@\n-print("Helo")\n+print("Hello")\n',
)


class _EmptyToolbox:
    """The real tools' definitions, which a server may reject, with no repository behind them."""

    tools = GitToolbox.tools

    def call(self, name: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        return "the repository has no other file", True

    def export(self, folder: str) -> None:
        pass


def rehearse(examiner: Examiner, policy: Policy) -> Answer:
    """A valid answer, or a ModelError. A close look's request has all that a first look's has."""
    model = examiner.model
    material = build_material(Change("", "", (_FILE,)), policy).text
    question = examiner.question(material, _EmptyToolbox if model.rules.depth == "thorough" else None)
    return model.ask(question, min(DEADLINE_SECONDS, model.rules.deadline_seconds))
