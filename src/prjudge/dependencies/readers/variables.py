"""Versions that a build keeps in properties, as Maven, MSBuild and Gradle do."""

import re
from collections.abc import Iterator, Mapping, Sequence

from prjudge.dependencies.inventory import TOO_LARGE, VARIABLE, Inventory, Requirement, Unreadable, bounded

_MAX_VALUES = 64
_VERSION = re.compile(r"[\[(]?v?\d+\.[\d*+]|[*+]$|latest\.")


class Properties:
    """A profile or a condition may give a property another value, and each value counts."""

    def __init__(self, values: Mapping[str, Sequence[str]], reference: re.Pattern[str]) -> None:
        self.values, self.reference = values, reference
        self.used: set[str] = set()

    def expanded(self, text: str) -> Iterator[str]:
        """Every text that the properties can make of it. A property from elsewhere stays as it is written."""
        pending = [text]
        for _ in range(_MAX_VALUES):
            text = bounded(pending.pop())
            found = next((one for one in self.reference.finditer(text) if one[1] in self.values), None)
            if found is None:
                yield text
            else:
                self.used.add(found[1])
                values = list(dict.fromkeys(self.values[found[1]]))[: _MAX_VALUES + 1]
                pending += (text.replace(found[0], bounded(value)) for value in values)
            if not pending:
                return
        raise Unreadable(TOO_LARGE)

    def unused(self, own: re.Pattern[str]) -> Iterator[Requirement]:
        """Other files may read these. One that does not look like a package's version is indirect."""
        for name, values in self.values.items():
            for value in values if name not in self.used else ():
                is_version = bool(_VERSION.match(value)) or name.lower().endswith("version")
                yield Requirement(VARIABLE + name, value, direct=is_version and not own.fullmatch(name))


class WithProperties(Inventory):
    has_properties = True
