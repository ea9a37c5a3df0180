"""The one catalogue of what we say to people, by id, in each language."""

from prjudge.render.messages import (
    areas,
    backtest,
    decision,
    dependencies,
    files,
    pull,
    releases,
    review,
    rules,
    steering,
    syntax,
    verdicts,
)
from prjudge.verdict import Argument, Message

LANGUAGES = ("en", "ja")
PAGES = (
    areas,
    backtest,
    decision,
    dependencies,
    files,
    pull,
    releases,
    review,
    rules,
    steering,
    syntax,
    verdicts,
)
MESSAGES: dict[str, tuple[str, str]] = {key: texts for page in PAGES for key, texts in page.MESSAGES.items()}


def say(message: Argument, language: str = "en") -> str:
    """Plain text, not yet escaped for where it goes. A tuple reads as a list."""
    if isinstance(message, tuple):
        return words("comma", language).join(say(each, language) for each in message)
    if not isinstance(message, Message):
        return str(message)
    arguments = {
        name: value if isinstance(value, int | float) else say(value, language)
        for name, value in message.arguments.items()
    }
    return MESSAGES[message.id][LANGUAGES.index(language)].format_map(arguments)


def words(key: str, language: str = "en", **arguments: Argument) -> str:
    return say(Message(key, **arguments), language)
