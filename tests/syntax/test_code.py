"""Each case is a file in which «old|new» marks the edit."""

import re

import pytest

from prjudge.change import EXECUTABLE, SYMLINK
from prjudge.syntax.cosmetic import passes_in_protected_area
from prjudge.syntax.dialects import DIALECTS
from prjudge.syntax.inert import is_inert_file
from prjudge.syntax.languages import LANGUAGES, MAX_SOURCE_BYTES, grammar, parse
from support.edits import change_of, edited, marked_edit


def is_inert(extension, marked):
    old, new = marked_edit(marked)
    forward, back = (edited(f"src/a.{extension}", *texts) for texts in ((old, new), (new, old)))
    answer = is_inert_file(forward, change_of(forward))
    assert is_inert_file(back, change_of(back)) == answer
    return answer


def is_cosmetic(extension, marked):
    old, new = marked_edit(marked)
    answers = {
        passes_in_protected_area(edited(f"a.{extension}", *texts), None) for texts in ((old, new), (new, old))
    }
    assert len(answers) == 1
    return answers.pop()


COSMETIC = [
    ("py", "def f():\n    # «a|b»\n    return 1\n"),
    ("py", "x = f(«|\n    »1,«| »2«|\n»)\n"),
    ("py", "if a:\n«  |\t»b()\n"),
    ("py", "x = 1«\r|»\ny = 2«\r|»\n"),
    ("py", "\ufeff# «a|あ»\r\nx = 1\r\n"),
    ("py", "«|# new\n»"),
    ("py", "#!/usr/bin/env python\n# -*- coding: utf-8 -*-\n# Copyright «2020|2021»\nimport a\n"),
    ("py", "import a  # noqa: F401\n«|\n# Why b.\n»import b\n"),
    ("py", "# TODO(@writer): «a|see https://example.com/a, note: this»\nx = 1\n"),
    ("py", "# «a|we ignore errors here, and turn caching off»\nx = '\\d'\n"),
    ("py", "def f():\n«|    # first\n»    a()\n«|    # last\n»b()\n"),
    ("py", "x = 1 +« \\\n   |» 2\ny = a«**-| ** -»b\n"),
    ("py", 'x = (\n    "a"«|  # first»\n    "b"\n)\n'),
    ("py", "# «a|re-enable the cache»\nx = 1\n"),
    ("js", "// «a|=== Helpers ===»\n// «a|global limit for all users»\nx = a« |\n  »+ b;\n"),
    ("js", "if (a)« |\n  »b();\nelse« |\n  »c();\nfunction f() {}«|\n»function g() {}\n"),
    ("ts", "class A« |\n»extends B { @C()« |\n»d: E; }\ninterface F« |\n»{}\n"),
    ("kt", "fun f(a:«| »Int) = b«|\n    ».map { c«->| -> »c«>| > »a }\n"),
    ("swift", "func f(a:«| »Int)«->| -> »Int { return b«|\n    ».c() }\n"),
    ("kt", "fun f() {\n  if (a) {\n  }«\n  | »else {\n  }\n}\n"),
    ("swift", "if a {\n}«\n| »else {\n}\n"),
    ("rs", "/// Kept.\n#[derive(A,«| »B)]\nstruct C;\n/// Kept.\nfn f() {« |\n»g()« |\n»}\n"),
    ("php", "<?php\n/** @return int */\nfunction f()« |\n»{ return 1; }\n"),
    ("c", "/**\n * @brief «One|Two».\n */\nint a; // «a|default: 10»\n"),
    ("rb", "a = {b:«| »1}\nc = d«|\n  ».e\n"),
    ("rs", 'fn f(a:«| »&str) { println!("{}",«| »a); }\n'),
    ("c", '#define A 1« // one| // first»\n#define B 2«| // two»\nchar *s = "a"«| /* b */» "c";\n'),
    ("js", "const a = 1;«| /* one */»\nconst b«=| = »-2;\n"),
    ("js", "a«|\n  ».b()«|\n  ».c();\n"),
    ("js", "/**\n * «Adds|Sums».\n * @param {number} a\n */\nfunction f(a) {}\n"),
    ("js", "// «a|b»\n// eslint-disable-next-line no-eval\neval(a);\n"),
    ("jsx", "x = <p>\n«  |    »<b>a</b>\n«  |    »some text\n</p>;\n"),
    ("tsx", "x = <A« |\n  »b={1}« |\n»/>;\n"),
    ("tsx", "x = <p>{/* «a|b» */}</p>;\n"),
    ("ts", "/** @param a the «first|only» one */\nfunction f(a: string)« |\n»{}\n"),
    ("go", "package a\n\nfunc F() int {«\n\t| »return 1«\n| »}\n"),
    ("go", "//go:build linux\n\n// Package a «is|was» here.\npackage a\n"),
    ("go", "package a\n\n// T is «a|the» text.\n//\n//go:embed a.txt\nvar T string\n"),
    ("go", 'package a\n\n// #define A 1\nimport "C"\n\n// «a|b»\nvar B = C.A\n'),
    ("java", "class A {\n  /** «a|b»\n   * @return «one|1» */\n  int f()« |\n»{ return 1; }\n}\n"),
    ("kt", "/** «a|b» */\nfun f(a: Int) = a«+| + »1\n"),
    ("kt", "fun f() {\n  a(); b() // «a|b»\n}\n"),
    ("swift", "/// «a|b»\nfunc f(a: Int,«| »b: Int) -> Int {«\n| »return a«+| + »b }\n"),
    ("rb", "# frozen_string_literal: true\n\n# «a|b»\ndef f\n«  |    »1\nend\n"),
    ("rb", "=begin\n«a|b»\n=end\nx«=| = »[1,«| »2]\n"),
    ("rb", "def f\n«|  # why\n»  a\nend\nclass A\n«|  # why\n»  b\nend\n"),
    ("rs", "/// Kept.\nfn f() {\n    // «a|b»\n    m!(a, /* «a|b» */ b);\n}\n"),
    ("c", "«|// Top.\n»#include <a.h>\n#define A 1\n// «a|b»\nint«* | *»p;\n"),
    ("h", "#ifndef A\n#define A\nint f(void);\n#endif // «a|A»\n"),
    ("cpp", "int f(){«|\n  »return 1;«|\n»}\n"),
    ("cs", "class A {\n  /// <summary>«a|b»</summary>\n  int F() => 1;\n}\n"),
    ("php", "<?php\n/** «a|b»\n * @param int $a */\nfunction f($a)«| »{}\n# «a|b»\n"),
]

NOT_COSMETIC = {
    "code": [
        ("py", "# «a|b»\nx = «1|2»\n"),
        ("py", "if a:\n    b()\n«    |»c()\n"),
        ("py", "x = (1«|,»)\n"),
        ("py", 'def f():\n    """«a|b»"""\n'),
        ("js", "«|// »a();\n"),
        ("js", "function f() { return« |\n»1; }\n"),
        ("js", "function f() { return /*« |\n»*/ 1; }\n"),
        ("c", "int x = a «+ +|++ »b;\n"),
        ("c", "#define F«| »(x)\n"),
    ],
    "hidden text": [
        ("py", 'x = "a\\n«| »b"\n'),
        ("py", 'x = f"{a«| »=}"\n'),
        ("py", 'x = """a«\r|»\nb"""\n'),
        ("js", "x = `${a}«| »${b}`;\n"),
        ("js", "x = /a«| »b/;\n"),
        ("jsx", "x = <p>a«| »</p>;\n"),
        ("jsx", "x = <p><b/>« |\n»<i/></p>;\n"),
        ("jsx", "x = <p>&amp;«| »&amp;</p>;\n"),
        ("tsx", "x = <p>\n// «a|b»\n</p>;\n"),
        ("tsx", 'x = <a b="/* «a|b» */" />;\n'),
        ("ts", "type A = `${B}«| »${C}`;\n"),
        ("go", "package a\nvar s = `«| »`\n"),
        ("java", 'class A { String s = """\n  a\n«| »"""; }\n'),
        ("kt", 'val s = "$a«| »$b"\n'),
        ("kt", "val c = '« |\t»'\n"),
        ("swift", 'let s = """\n  a\n«| »"""\n'),
        ("rb", "x = <<~A\n  # «a|b»\nA\n"),
        ("rb", "x = <<-A\n«| »#{a}\nA\n"),
        ("rb", "x = `ls«| »#{a}`\n"),
        ("rb", "x = 1\n__END__\n«|\n»a\n"),
        ("rs", 'const S: &str = r"«| »a";\n'),
        ("rs", "fn f() { stringify!(a«+| + »b); }\n"),
        ("rs", 'fn f() { println!("{}", stringify!(a«+| + »b)); }\n'),
        ("rs", "fn f() { my_vec!(a«+| + »b); }\n"),
        ("c", '#define A "a // «b|c»"\n'),
        ("c", "#define A <a//«b|c».h>\n"),
        ("c", "#define A 1 // a«| \\»\nint b;\n"),
        ("c", "#define A «1|2» // a\n"),
        ("c", 'char *s = "a" "«| »b";\n'),
        ("c", "int f() { return STR(a«+| + »b); }\n"),
        ("c", '#define A "/*"\nint «a|b»; // */\n'),
        ("c", "«|\n»int a = __LINE__;\n"),
        ("cpp", 'auto s = R"(«| »a)";\n'),
        ("cs", 'class A { string s = $"{a}«| »{b}"; }\n'),
        ("php", "«|\n»<?php\necho 1;\n"),
        ("php", "<?php echo 1; ?>\n«|\n»"),
        ("php", "<?php echo 1; ?>«| »<b>\n"),
        ("php", "<?php\n$a = <<<A\n  a\n«| »A;\n"),
        ("php", "«|\ufeff»<?php\necho 1;\n"),
    ],
    "the compiler disagrees": [
        ("py", "x = 1 +« |\n»2\n"),
        ("py", "if a:\n    b()\n«    |      »c()\n"),
        ("py", "# a«|\rimport b»\nx = 1\n"),
        ("py", "# coding: utf-7\n# «a|+AAo-import b»\nx = 1\n"),
        ("py", "#!/usr/bin/env python«|\r»\nx = 1\n"),
        ("js", "// a«|\u2028b()»\nc();\n"),
        ("js", "function f() { throw« |\n»a; }\n"),
        ("js", "f = (a)« |\n»=> 1;\n"),
        ("js", "async« |\n»function f() {}\n"),
        ("jsx", "x = <p></«|/* a */»p>;\n"),
        ("ts", "x = (a)« |\n»as B;\n"),
        ("js", "a()«\n| »b()\n"),
        ("js", "x = function () {}«\n| »b()\n"),
        ("js", "x = () => {}«\n| »b()\n"),
        ("py", "x = 1 + \\\n«|\n»2\n"),
        ("rb", "a«| ».b\n"),
        ("ts", "type« |\n»A = B;\n"),
        ("go", "package a\nfunc f()« |\n»{}\n"),
        ("go", "package a\nvar a = []int{1«|\n»}\n"),
        ("go", "package a\nvar a = f(1«|\n»)\n"),
        ("go", "package a\n// a«|\ufeff»\n"),
        ("java", "class A {\n// a«| \\u000d int b;»\n}\n"),
        ("java", "class A {\n/* «a|C:\\users» */\n}\n"),
        ("java", 'class A { String s = "\\u0022 + \\u0022"; /* «a|b» */ }\n'),
        ("kt", "val a = b« |\n»- c\n"),
        ("kt", "fun f() {\n  return«| »@a\n}\n"),
        ("kt", "/* a«| /*» */\nval a = 1\n"),
        ("swift", "let a = b -« |»c\n"),
        ("rb", "a -« |»1\n"),
        ("rb", "a«| »[1]\n"),
        ("rb", "a\n«|\n»  .b\n"),
        ("rb", "«| »=begin\na\n=end\n"),
        ("rb", "=begin\na«\n| »=end\nb\n"),
        ("c", "// a«| \\ »\nint b;\n"),
        ("c", "// a«| ??/»\nint b;\n"),
        ("c", "/* a«| *\\\n/ int b; /*» */\n"),
        ("c", "#ifdef A\n#endif«\n| »int b;\n"),
        ("c", "#ifdef A\n#endif«\n|/*\n*/»int b;\n"),
        ("c", "int a;«\n| »#define B\n"),
        ("c", "int a = 0xE« + |+»1;\n"),
        ("cs", "#if A\n/*«|\n#else\nclass B {}\n//»*/\n#endif\n"),
        ("cs", "// a«|\x85class B {}»\nclass A {}\n"),
        ("php", "<?php\n# a«| ?> b <?php»\necho 1;\n"),
        ("php", "<?php\n#« |»[A]\nfunction f() {}\n"),
        ("php", "<?php« |»/* a */ echo 1;\n"),
    ],
    "tools obey it": [
        ("py", "a = 1«  # noqa|»\nb = 2«|  # noqa»\n"),
        ("py", "a = f(«|\n»1)  # type: ignore\n"),
        ("py", "a = 1« |\n»# nosec\n"),
        ("py", "a = 1  # why«| # pragma: no cover»\n"),
        ("py", "# /// script\n# dependencies = [«|'a'»]\n# ///\n"),
        ("py", "«|# a\n»#!/usr/bin/env python\n"),
        ("py", "«|# a\n# b\n»# coding: utf-8\n"),
        ("py", "«|# newtool: disable=all\n»a = 1\n"),
        ("js", "«|// newtool-ignore-next-line\n»a();\n"),
        ("js", "// eslint-disable-next-line\n«|\n»a();\n"),
        ("js", "// eslint-disable-next-line\n«|// why\n»a();\n"),
        ("js", "// eslint-disable-next-line\na(«|\n»b);\n"),
        ("js", "/* eslint-disable a,\n «b|c» */\n"),
        ("js", "/** @type {«A|B»} */\nlet a;\n"),
        ("js", "/** Adds. @param {«A|B»} a */\nfunction f(a) {}\n"),
        ("js", "/«*|**» @type {A} */\nlet a;\n"),
        ("js", "a = «|/*#__PURE__*/ »f();\n"),
        ("js", "«|// a\n»/** @jest-environment node */\n"),
        ("js", "//# sourceMappingURL=«a|b».map\n"),
        ("js", "//= require «a|b»\n"),
        ("ts", "/** @ts-ignore */\na(«|\n»b);\n"),
        ("c", "/*@ requires a > «0|1»; */\nvoid f(int a);\n"),
        ("js", "/* global «a|b» */\n"),
        ("ts", '/// <reference path="«a|b».ts" />\n'),
        ("go", "//go:build linux\n«\n|»package a\n"),
        ("go", "package a\n«| »//go:generate a\n"),
        ("go", "package a\n//«| »go:noinline\nfunc f() {}\n"),
        ("go", "package a\n// +kubebuilder:validation:Minimum=«1|2»\ntype A int\n"),
        ("go", "«|// Code generated by a. DO NOT EDIT.\n»package a\n"),
        ("go", 'package a\n// int a;\n«|\n»import "C"\n'),
        ("go", 'package a\nimport (\n// int «a|b»;\n"C"\n)\n'),
        ("go", "package a\nfunc Example() {\n// Output:\n// «a|b»\n}\n"),
        ("go", "package a\n// swagger:route GET /a\n// responses «a|b»\nfunc f() {}\n"),
        ("java", "class A { /** a«|\n * @deprecated» */ int a; }\n"),
        ("java", "class A { int a; «|// NOSONAR»\n}\n"),
        ("kt", "«|//noinspection A\n»val a = 1\n"),
        ("swift", "«|// swiftlint:disable all\n»let a = 1\n"),
        ("rb", "# Frozen-String-Literal: «true|false»\na\n"),
        ("rb", "#: () -> «A|B»\ndef f; end\n"),
        ("c", "void f() { switch (a) { case 1: a++; «|/* fall through */» case 2: ; } }\n"),
        ("cs", "«|// <auto-generated/>\n»class A {}\n"),
        ("php", '<?php\n/** @Route(\n * "/«a|b»") */\nfunction f() {}\n'),
        ("php", "<?php\n/** @param «int|string» $a */\nfunction f($a) {}\n"),
    ],
    "a shell or a notebook runs it": [
        ("java", '///usr/bin/env java "$0" "$@" ;«| date;» exit\nclass A {}\n'),
        ("go", "//usr/bin/env go run a.go\n// «a|date»\npackage main\n"),
        ("js", '#!/bin/sh\n// «a|a; date»\n":" //; exec node "$0"\n'),
        ("js", "#!/usr/bin/env -S bash -e\n// «a|b»\n"),
        ("c", '#if 0\n// «a|b»\ncc "$0"; exit;\n#endif\n'),
        ("py", "# %%\n# «note|cd data»\nx = 1\n"),
        ("py", "# «note|!echo done»\nx = 1\n"),
        ("py", "#SBATCH --nodes=«1|512»\nx = 1\n"),
        ("js", "// #«ifdef|ifndef» DEBUG\na();\n// #endif\n"),
        ("js", "//#«ifdef|ifndef» DEBUG\na();\n//#endif\n"),
    ],
    "the comment's edges count": [
        ("rb", "a = b +« |»# c\n  d\n"),
        ("php", "<?php\n/**«|*»\n * @Cache(a=1)\n */\nfunction f() {}\n"),
        ("php", "<?php\n/**«|a»\n * @Cache(a=1)\n */\nfunction f() {}\n"),
        ("php", "<?php\n/**\n * @Cache(a=1)\n */\n«|/** Lists. */ »function f() {}\n"),
        ("c", "#define text(x) #x\nchar *a = text(usr«/| / »lib);\n"),
        ("c", "«|// Where.\n»int f(void) { return __builtin_LINE(); }\n"),
    ],
    "unreadable": [
        ("js", "// «a|b»\nf(;\n"),
        ("js", "// «a|b»\nx = " + "[" * 5000 + "]" * 5000),
        ("py", "# «a|b»\nx = " + "-" * 50_000 + "1\n"),
        ("c", "// «a|b»\n" + "/* " * 50_000),
        ("py", "# «a|b»\n" + "x = 1\n" * (MAX_SOURCE_BYTES // 6)),
    ],
}


@pytest.mark.parametrize(("extension", "marked"), COSMETIC, ids=ascii)
def test_comments_and_layout_are_cosmetic(extension, marked):
    assert is_cosmetic(extension, marked)


@pytest.mark.parametrize(
    ("extension", "marked"),
    [pytest.param(*case, id=f"{why}: {case!a:.70}") for why, cases in NOT_COSMETIC.items() for case in cases],
)
def test_anything_else_is_neither_cosmetic_nor_inert(extension, marked):
    assert not is_cosmetic(extension, marked)
    assert not is_inert(extension, marked)


INERT = [
    ("py", "def f():\n    # «a|How many we keep back, in case one doesn't arrive (3 or 4).»\n    return 1\n"),
    ("py", "\ufeff#« a|上限（最大10件）の「値」です。»\r\nx = 1\r\n"),
    (
        "py",
        "#!/usr/bin/env python3\n# coding: utf-8\n# Copyright © «2020|2020-2021» Acme, Inc.\nimport a\n",
    ),
    ("py", "import a  # noqa: F401\n«|\n# Why b.\n#\n# TODO: say more\n»import b\n"),
    ("py", "# «a|b»\nx = frame.f_lineno\n"),
    ("py", "# See https://example.com/a\n# «a|ऊपरी सीमा, e.g. v1.2»\nx = 1\n"),
    (
        "js",
        "#!/bin/node\n/**\n * «Adds|Sums».\n«| *\n * Twice.\n» * @param {A} a\n */\nf(a)\n",
    ),
    ("ts", "const a = 1;\n«|\n»const b = a.toString();\n"),
    ("go", "package a\n\n// T is «a|the» text.\n//\n//go:embed a.txt\nvar T string\n"),
    ("java", "/*\n«|  A grid.\n» * Of cells.\n */\nclass A {}\n"),
    ("swift", "/// «a|b»\nfunc f() {}\n"),
    ("rb", "=begin\n«a|b»\n=end\nx = 1\n"),
    ("rs", "#![allow(unused)]\n// «a|b»\nfn f() {}\n"),
    ("cs", "/// <summary>\n/// «a|b»\n/// </summary>\nclass A {}\n"),
    ("php", "<?php\n# «a|b»\necho 1;\n"),
]
ONLY_COSMETIC = [
    ("py", "x = 1  # «a|b»\n"),
    ("py", "if a:\n«  |    »pass\n"),
    ("py", "x = 1«\r|»\n"),
    ("py", "x = 1«|\n# a\n»"),
    ("py", "#«a|b»\nx = 1\n"),
    ("py", "# «a|see https://example.com»\nx = 1\n"),
    ("py", "# «a|x = f(1)»\nx = 1\n"),
    ("py", "# «a|newtool skip this one»\nx = 1\n"),
    ("py", "# «a|nomutate»\nx = 1\n"),
    ("py", "# «a|- b»\nx = 1\n"),
    ("py", "# «a|newtool-quiet the next line»\nx = 1\n"),
    ("py", "# «a|Requires Python: 3 or later»\nx = 1\n"),
    ("py", "# newtool(quiet)\n«|# why\n»x = 1\n"),
    ("py", "«|\n»x = frame.f_lineno\n"),
    ("py", "# «a|b»\nprint(open(__file__).read())\n"),
    ("js", "«|/* a */\n»a();\n"),
    ("js", "/* «a|b»\n */\na();\n"),
    ("js", "/*\n * «a|b» */\na();\n"),
    ("js", "function f() {\n  // «a|b»\n}\nrun(f.toString());\n"),
    ("go", "package a\n«|\n»func f() { runtime.Caller(0) }\n"),
    ("go", "package a\n// «a|b»\n// +kubebuilder:object:root=true\ntype A int\n"),
    ("rs", "/// «a|b»\nstruct A;\n"),
    ("rs", "//«|/» a\nstruct A;\n"),
    ("php", "<?php\n/**\n * «a|b»\n */\nfunction f() { return $r->getDocComment(); }\n"),
]


@pytest.mark.parametrize(("extension", "marked"), INERT, ids=ascii)
def test_blank_lines_and_comment_lines_of_prose_are_inert(extension, marked):
    assert is_inert(extension, marked)


@pytest.mark.parametrize(("extension", "marked"), ONLY_COSMETIC, ids=ascii)
def test_other_comments_and_layout_need_a_model(extension, marked):
    assert is_cosmetic(extension, marked)
    assert not is_inert(extension, marked)


@pytest.mark.parametrize(("first", "inert"), [("", False), ("#!/usr/bin/env node\n", True)])
def test_a_program_that_names_no_interpreter_is_run_by_the_shell(first, inert):
    file = edited("a.js", f"{first}// a\n", f"{first}// b\n")
    file = file._replace(old=file.old._replace(mode=EXECUTABLE), new=file.new._replace(mode=EXECUTABLE))
    assert is_inert_file(file, change_of(file)) == inert


DIRECTIVES = """pyre-strict; nocover; pragma no cover; Stryker disable all; Old. @deprecated;
    $COVERAGE-IGNORE$; SUPPRESS CHECKSTYLE A; CSOFF: A; tag::a[]; ANCHOR: a; [START a]; *INDENT-OFF*; -V501;
    Flawfinder: ignore; TRANSLATORS: a verb; grcov-excl-start; ncrunch: no coverage start; noqa;
    NOLINTNEXTLINE;
    type: ignore; eslint-disable no-eval; eslint-env node; istanbul ignore else; Fall through.; fmt: off;
    yamllint disable-line; pylint: disable=all; shellcheck disable=SC1; why # pylint: disable=all; #ifdef A"""


@pytest.mark.parametrize("comment", DIRECTIVES.split(";"), ids=str.strip)
def test_a_directive_counts_in_any_language(comment):
    marked = f"package a\n// «plain|{comment.strip()}»\nvar b = 1\n"
    assert not is_cosmetic("go", marked)
    assert not is_inert("go", marked)


@pytest.mark.parametrize(
    "edit", [{"path": "src/b.py"}, {"mode": EXECUTABLE}, {"mode": SYMLINK}, {"text": None}]
)
def test_a_file_must_keep_its_name_and_mode(edit):
    file = edited("src/a.py", "# a\n", "# b\n")
    assert is_inert_file(file, change_of(file))
    assert not is_inert_file(file._replace(new=file.new._replace(**edit)), change_of(file))


@pytest.mark.parametrize("folder", ["testdata", "tests/__fixtures__", "src/templates"])
def test_code_that_is_another_programs_input_is_not_inert(folder):
    file = edited(f"{folder}/a.py", "# a\n", "# b\n")
    assert not is_inert_file(file, change_of(file))


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_the_table_names_only_nodes_that_the_grammar_has(language):
    """A grammar's new release must not turn a rule off by renaming a node."""
    dialect = DIALECTS[language.name]
    entries = " ".join(dialect.breaks or ())
    kinds = {rule.kind for rule in dialect.rules} | set(re.findall(r"(\w+)>", entries))
    sharing = [grammar(LANGUAGES[name]) for name, other in DIALECTS.items() if other is dialect]
    assert not {kind for kind in kinds if not any(known.id_for_node_kind(kind, True) for known in sharing)}


def test_a_parse_that_is_too_much_work_gives_up():
    assert parse(LANGUAGES["cpp"], b"/* " * 100_000) is None
    assert parse(LANGUAGES["cpp"], b"int a;\n" * 50_000).root_node.child_count == 50_000


@pytest.mark.parametrize(
    ("extension", "marked"),
    [
        ("py", "# The «old|new» usage.\nprint(open(sys.argv[0]).read())\n"),
        ("py", "# The «old|new» usage.\nprint(Path(__file__).resolve().read_text())\n"),
        ("go", "package a\n\n//go:embed a.go\nvar s string\n\n// The «old|new» words.\nfunc F() {}\n"),
        ("php", "<?php\n/**\n * Requires at least: «5|6»\n * Plugin Name: A\n */\n"),
        ("c", "// «Intentional fallthrough - same|Go on»\nint a;\n"),
    ],
)
def test_prose_that_a_program_reads_is_not_inert(extension, marked):
    assert not is_inert(extension, marked)
