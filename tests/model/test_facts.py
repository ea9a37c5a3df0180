import pytest

from prjudge.model.facts import facts
from support.edits import change_of, edited, marked_edit, with_patch


def facts_of(*files):
    return facts(change_of(*map(with_patch, files)))


@pytest.mark.parametrize(
    ("path", "marked", "fact"),
    [
        ("tests/test_a.py", "«def test_a():\n    f()\n|»x = 1\n", "commented out: test_a"),
        ("a_test.go", "«|// »func TestA(t *testing.T) {}\n", "commented out: TestA"),
        ("a.test.ts", "«it('adds up', f);\n|»", "commented out: adds up"),
        ("src/ShopTest.java", "«@Test\n|»void a() {}\n", "commented out: (unnamed)"),
        ("src/lib.rs", "«#[test]\n|»fn a() {}\n", "commented out: (unnamed)"),
        ("tests/test_a.py", "«|# »assert a\nassert b\n", "assertions are removed (1 removed, 0 added)"),
        ("spec/a_spec.rb", "«expect(a).to eq 1\n|»", "assertions are removed (1 removed, 0 added)"),
        ("tests/test_a.py", "«|@pytest.mark.skip\n»def test_a(): ...\n", "fail: line 1 (mark.skip)"),
        ("a.spec.js", "it«|.skip»('a', f);\n", "fail: line 1 (it.skip)"),
        ("spec/a_spec.rb", "«|x»it 'a' do\n", "fail: line 1 (xit)"),
        ("a_test.go", '«|t.Skip("a")\n»', "fail: line 1 (t.Skip)"),
        ("a.spec.js", "describe«|.only»('a', f);\n", "do not run: line 1 (describe.only)"),
        ("a.py", "a\nb«|  # noqa: E501»\n", "a check is silenced: line 2 (noqa)"),
        ("a.ts", "«|// @ts-ignore\n»a\n", "a check is silenced: line 1 (@ts-ignore)"),
        ("A.java", '«|@SuppressWarnings("a")\n»', "a check is silenced: line 1 (@SuppressWarnings)"),
        ("a.py", "«|" + "a  # nosec\n" * 12 + "»", "line 10 (nosec) and 2 more"),
    ],
)
def test_weakened_tests_and_silenced_checks_are_named(path, marked, fact):
    (found,) = facts_of(edited(path, *marked_edit(marked)))
    assert found.startswith(f"{path}: ")
    assert found.endswith(fact)


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("tests/test_a.py", "«|def test_a():\n    assert a\n»"),
        ("tests/test_a.py", "assert a == «1|2»\n"),
        ("contest.py", "«def test_connection():\n    assert a\n|»"),
        ("a.py", "«|    »a  # noqa\n"),
        ("README.md", "«|Write # noqa to silence it.\n»"),
        ("a.test.js", "«|model.fit(a); rows.skip(1);\n»"),
    ],
)
def test_ordinary_edits_have_no_facts(path, marked):
    assert facts_of(edited(path, *marked_edit(marked))) == []


def test_a_test_that_moves_is_not_deleted():
    test = "def test_a(): ...\n"
    assert facts_of(edited("test_a.py", test, ""), edited("test_b.py", None, test)) == []


def test_a_test_file_that_is_deleted_or_renamed_away():
    file = edited("test_a.py", "a\n", "a\n")
    assert facts_of(file._replace(new=None)) == ["test_a.py: this test file is deleted"]
    assert facts_of(file._replace(new=file.new._replace(path="a.py"))) == [
        "a.py: it was test_a.py, and its name is no longer that of a test"
    ]
