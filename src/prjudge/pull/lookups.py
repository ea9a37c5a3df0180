"""Questions to the forge about people, each noted so that a scheduled run can ask it again."""

from collections.abc import Sequence
from functools import cached_property

from prjudge.forges import Forge, Move

Question = tuple[str, ...]


class Lookups:
    def __init__(self, forge: Forge, number: int):
        self.forge, self._number = forge, number
        self.asked: set[Question] = set()

    @cached_property
    def moves(self) -> list[Move]:
        return self.forge.moves(self._number)

    def can_write(self, login: str) -> bool:
        self.asked.add(("write", login))
        return self.forge.can_write(login)

    def can_maintain(self, login: str) -> bool:
        self.asked.add(("maintain", login))
        return self.forge.can_maintain(login)

    def in_team(self, team: str, login: str) -> bool | None:
        self.asked.add(("member", team, login))
        return self.forge.in_team(team, login)

    def answer(self, question: Sequence[str]) -> bool | None:
        match question:
            case "write", login:
                return self.can_write(login)
            case "maintain", login:
                return self.can_maintain(login)
            case "member", team, login:
                return self.in_team(team, login)
        return None
