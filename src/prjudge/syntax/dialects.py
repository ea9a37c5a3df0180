"""What differs per language when two versions of a file are compared. A new language is a row here.

Tree-sitter grammars are written for editors: they forgive what a compiler refuses, and hide some text.
Each row says where equal trees are not enough. Patterns stay text until a file needs them.
"""

from typing import Literal, NamedTuple

Treatment = Literal[
    # One token, compared byte for byte, as every string is.
    "verbatim",
    # A macro sees whether there is a space or a line break between its tokens.
    "rigid",
    # The text between its elements is content.
    "markup",
    # Whatever stands between it and its neighbour, comments included, is content.
    "exact before",
    "exact after",
    # The grammar has probably misread the file.
    "doubt",
]


class Rule(NamedTuple):
    kind: str
    treatments: tuple[Treatment, ...]
    # Only for nodes whose text starts so.
    start: str = ""


class Breaks(NamedTuple):
    """Where a break may come or go. An entry is `token`, `parent>token` or `parent>` for any child."""

    after: str
    before: str
    # After these, only if a word follows.
    before_word: str = ""


class Dialect(NamedTuple):
    # A whole comment, as the compiler reads it. A comment that this does not match puts the file in doubt.
    comment: str
    # Comments that this language's tools obey, matched at the start of each line of a comment's text.
    # Those that hold in every language are in comments.py.
    obeyed: str = ""
    # Comments that the compiler hands to the program as documentation.
    documentation: str = ""
    rules: tuple[Rule, ...] = ()
    # Text anywhere in a file after which the grammar and the compiler may disagree.
    doubt: str = ""
    # Text that makes line numbers part of the program.
    reads_lines: str = ""
    # Text that makes spacing part of the program.
    quotes_code: str = ""
    # None where a line break is only a space.
    breaks: Breaks | None = None
    # `a -b` is not `a - b`.
    tight: bool = False
    # Where a tight language lets a space come or go, beyond brackets, commas and infix operators.
    spaces: Breaks = Breaks("", "")
    # A line that starts with `#` is a directive, and ends at the line break.
    directives: bool = False


_LINE = r"//[^\n]*"
_BLOCK = r"/\*(?s:.*?)\*/"
# Where comments nest, we take only those that do not.
_FLAT_BLOCK = r"/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/"
_SPLICE = r"(?:\\|\?\?/)[ \t]*\r?\n"
_OTHER_ENCODING = r"\A(?:.*\n)?.*coding[ \t]*[:=][ \t]*+(?!(?i:utf-?8)(?![\w.-]))"
_EXACT: tuple[Treatment, ...] = ("verbatim", "exact before", "exact after")
_OPERATORS = "( [ { , ; = + - == != <= >= += -= && ||"
# Rust's own macros that only evaluate their arguments, where `assert!` and `dbg!` also quote them.
_PLAIN_MACROS = "print! println! eprint! eprintln! format! write! writeln! panic! vec! assert_eq! assert_ne!"

_SCRIPT = Dialect(
    comment=f"{_LINE}|{_BLOCK}",
    obeyed=r"""
        (?:globals?|exported)\b(?!.*\w\ (?:the|for|of|to|is|are|in|and)\ \w)
        | (?:jshint|jslint|jscs|falls?\ through)\b | (?:web|turbo)pack[A-Z]
        | (?i:graphql|gql|sql|html|css|glsl)\s*$ | \$Flow | flowlint | : | =(?!=) | <\w
        | .*@\w+\s*\{ | (?:.*[@\#])?__[A-Z_]+__
    """,
    rules=(
        Rule("jsx_element", ("markup",)),
        Rule("template_literal_type", ("verbatim",)),
        Rule("html_comment", ("doubt",)),
    ),
    breaks=Breaks(
        after=f"""{_OPERATORS} : ? => ?? === !== binary_expression>* / % | & . else_clause>else
            binary_expression>< binary_expression>> type_arguments><""",
        before=""") ] } , ; . ?. ternary_expression>? ternary_expression>: && || ?? | & else catch finally />
            jsx_opening_element>> jsx_attribute> statement_block>{ class_body>{ switch_body>{
            interface_body>{ enum_body>{ type_arguments>> binary_expression>+ binary_expression>-
            binary_expression>* binary_expression>/ extends_clause>extends implements_clause>implements""",
        before_word=") statement_block>} class_body>}",
    ),
)
_C = Dialect(
    comment=rf"//(?:(?!{_SPLICE})[^\n])*|/\*(?:(?!\*{_SPLICE})(?s:.))*?\*/",
    obeyed=r"""
        (?:NOTREACHED|ARGSUSED|VARARGS|LINTLIBRARY|PRQA|RUN:|CHECK[\w-]*:|IWYU) | lint\s+[-+!] | coverity\[
        | @\s | \[\w+\ input\] | expected-(?:error|warning|note)
    """,
    rules=(
        # A macro may turn its arguments into a string.
        Rule("call_expression", ("rigid",), r"(?:[A-Z_][A-Z0-9_]*|assert)\s*\("),
        Rule("user_defined_literal", ("verbatim",)),
        # The grammar starts a comment at `/*` even inside a macro's string.
        Rule("preproc_arg", ("doubt",), r'(?:[^"]*+"[^"]*+")*+[^"]*+"'),
    ),
    # A line splice inside a word or a comment's opener.
    doubt=rf"/{_SPLICE}[*/]",
    reads_lines=r"__LINE__|__builtin_(?:LINE|COLUMN)|source_location",
    quotes_code=r"\#[ \t]*+define\b(?:[^#\n\\]|\\\r?(?s:.)|\#\#)*+\#",
    directives=True,
)

DIALECTS = {
    # Python's own parser has the last word on its layout: see equality.py.
    "python": Dialect(
        comment=r"\#[^\n]*",
        obeyed=r"(?:type|cython|distutils|doctest)\s*: | .*coding[:=]",
        # A notebook that is kept as a script runs comments such as `# cd data`.
        doubt=rf"{_OTHER_ENCODING}|(?m:^\# ?(?:%%|In\[|\+$|Databricks notebook|  jupytext:))",
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": Dialect(
        comment=f"{_LINE}|{_BLOCK}",
        obeyed=r"""
            (?:export|extern|line|sys|sysnb)\ \S+(?:\ \S+)?$ | sys(?:nb)?\s+\w+\( | (?:import|want)\ ["`]
            | Deprecated: | (?i:(?:unordered\ )?output:) | ERROR\ " | keep$
        """,
        rules=(
            # The comment above it is compiled as C, and an example's last comment is its expected output.
            Rule("import_declaration", ("verbatim", "exact before"), r'(?s:.*)["`]C["`]'),
            Rule("function_declaration", ("verbatim",), r"func\s+Example"),
        ),
        breaks=Breaks(
            after=f"{_OPERATORS} : := * / % | & . < > <-",
            before="""block>} field_declaration_list>} interface_type>} expression_switch_statement>}
                import_spec_list>) const_declaration>) var_spec_list>)""",
        ),
    ),
    "java": Dialect(
        # Escapes are read before comments are, and a malformed one is an error.
        comment=r"//(?:(?!\\u)[^\n])*|/\*(?:(?!\\u)(?s:.))*?\*/",
        obeyed=r"\$NON-NLS | CHECKSTYLE | .*\{@snippet",
        doubt=r"\\u+00(?i:0a|0d|22|27|2a|2f|5c)",
    ),
    "kotlin": Dialect(
        comment=f"{_LINE}|{_FLAT_BLOCK}",
        breaks=Breaks(
            after=f"{_OPERATORS} -> ?:",
            before=") ] } . ?. ?: && || class_body>{ enum_class_body>{ block>{ "
            "if_expression>else catch_block>catch finally_block>finally",
        ),
        tight=True,
        spaces=Breaks(*[": -> binary_expression>< binary_expression>>"] * 2),
    ),
    "swift": Dialect(
        comment=f"{_LINE}|{_FLAT_BLOCK}",
        obeyed=r"swift-tools-version | sourcery\s*: | expected-(?:error|warning|note)",
        reads_lines=r"\#line\b|\#column\b",
        breaks=Breaks(
            after="( [ { , ; :",
            before=") ] } else catch navigation_suffix>. function_body>{ class_body>{ enum_class_body>{",
        ),
        tight=True,
        spaces=Breaks(": ->", ": ->"),
        directives=True,
    ),
    "ruby": Dialect(
        comment=r"\#[^\n]*|(?m:^)=begin(?=\s)(?s:.*?)\n=end(?!\S)[^\n]*",
        obeyed=r"""
            .*(?i:frozen.string.literal|coding|warn.indent|shareable.constant.value|warn.past.scope)\s*[:=]
            | (?:typed|compiled)\s*: | [:|\[] | =\s*(?:require|link|depend|stub)
        """,
        rules=(
            Rule("heredoc_body", _EXACT),
            Rule("subshell", ("verbatim",)),
            Rule("symbol_array", ("verbatim",)),
            Rule("delimited_symbol", ("verbatim",)),
        ),
        # The grammar lets a method chain go on after a blank line, and Ruby does not.
        doubt=rf"{_OTHER_ENCODING}|__END__|\n[ \t\r]*+\n(?:[ \t]*+\#.*+\n)*+[ \t]*+&?\.",
        reads_lines=r"__LINE__",
        breaks=Breaks(
            after="( [ { , ; assignment>= binary>+ binary>- && || =>", before=") ] } call>. call>&."
        ),
        tight=True,
        spaces=Breaks(after="pair>: block_parameters>|", before=""),
    ),
    "rust": Dialect(
        comment=f"{_LINE}|{_FLAT_BLOCK}",
        obeyed=r"SAFETY: | [~@]",
        documentation=r"//!|///(?!/)|/\*!|/\*\*(?![*/])",
        rules=(
            Rule(
                "token_tree",
                ("rigid",),
                "".join(rf"(?<!\b{name})" for name in (*_PLAIN_MACROS.split(), "derive")),
            ),
        ),
        reads_lines=r"\b(?:line|column)!",
    ),
    "c": _C,
    "cpp": _C,
    "csharp": Dialect(
        # In a section that `#if` skips, comments do not hide directives.
        comment=rf"{_LINE}|/\*(?:(?!\n[ \t]*\#)(?s:.))*?\*/",
        obeyed=r".*<(?:auto-?generated|inheritdoc|include)\b | ReSharper\ ",
        doubt=r"(?m)^[ \t]*+\#.*/\*",
        reads_lines=r"CallerLineNumber",
        directives=True,
    ),
    "php": Dialect(
        # `?>` ends a line comment, and `#[` starts an attribute.
        comment=rf"(?://|\#(?!\[))(?:(?!\?>)[^\n])*+(?!\?>)|{_BLOCK}",
        # Frameworks read any tag through reflection.
        obeyed=r"(?:.*[\s{(])?@(?!(?:author|copyright|license|link|see|since|todo)\b)[\w\\] | \w+\ Name:",
        rules=(
            Rule("php_tag", ("exact before",)),
            Rule("php_end_tag", ("exact after",)),
            Rule("text", _EXACT),
            Rule("cast_type", _EXACT),
            Rule("shell_command_expression", ("verbatim",)),
        ),
        doubt=r"(?i:__halt_compiler|<\?php\S|declare\s*\(\s*encoding)",
        reads_lines=r"(?i:__LINE__)",
    ),
}
