import pytest

from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.gates.invisible import invisible_characters
from prjudge.policy.load import named_policy
from prjudge.render.catalogue import say


def objections(line, number=2, path="a.py"):
    file = ChangedFile(None, Side(path, REGULAR, "1", ""), f"@@ -0,0 +{number} @@\n+{line}\n")
    return [
        say(reason.message)
        for reason in invisible_characters(Change("a", "b", (file,)), named_policy("default"))
    ]


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"a{character}b"
            for character in "\u202a\u202e\u2066\u2069\u200b\u200c\u200d\u200e\u2060\ufeff\xad"
        ),
        *(f"a{character}b" for character in "\u3164\u2028\x85\x1b\x08\x7f\r\ufe0f\U000e0041\U000e0100"),
        "\ufeffnot the first line",
        "שלום \u202e",
        "😀\ufe0f\ufe01\ufe02",
        "葛\U000e0100\U000e0101",
        "ب\u200c\u200d\u200cب",
        "🏴" + "\U000e0061" * 20 + "\U000e007f",
        "😀\u200dx",
    ],
    ids=ascii,
)
def test_hidden_characters_stop(line):
    assert len(objections(line)) == 1


@pytest.mark.parametrize(
    "line",
    [
        "\tplain\r",
        "\x0c",
        "مرحبا שלום",
        "שלום\u200f!",
        "کتاب\u200cها API\u200cها",
        "क्\u200dष",
        "👩\u200d🔧 👩🏽\u200d💻 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d⚧\ufe0f ⚠\ufe0f 1\ufe0f\u20e3 ™\ufe0f",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "葛\U000e0100飾区\u3000café\xa0",
        "ภาษา\u200bไทย",
        r"'\u202e'",
    ],
    ids=ascii,
)
def test_spelling_passes(line):
    assert objections(line) == []


def test_a_leading_bom_passes_once():
    assert objections("\ufeffa", 1) == []
    assert objections("\ufeff\ufeffa", 1) == ["an added line holds U+FEFF (zero width no-break space)"]


def test_a_new_name_is_checked_too():
    assert objections("a", path="au\u200bth/a.py") == ["its name holds U+200B (zero width space)"]
    assert objections("a", path="a\nb.py") == ["its name holds U+000A (a control character)"]
