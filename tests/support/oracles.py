"""Seeded random edits, and outside judges of them. Each returns counts, and the pairs that we got wrong."""

import ast
import json
import random
import re
import subprocess
from collections import Counter

from graphql import build_schema, find_breaking_changes

from prjudge.gates.schemas import schema_breaks
from prjudge.syntax.equality import read_alike
from prjudge.syntax.languages import LANGUAGES, parse
from support.edits import change_of, edited
from support.tools import tool

BLANKS = ["", " ", "  ", "\t", "\n", "\n\n", "\n    ", " \\\n", "\r\n", "\r", "\f"]


def same_program(language, old, new):
    return bool(read_alike(language, old, new, documentation_counts=False))


def code_tokens(language, source):
    """The byte ranges of the grammar's leaves outside comments."""
    nodes = [parse(language, source).root_node]
    while nodes:
        node = nodes.pop()
        if "comment" not in node.type:
            nodes += node.children
            if not node.children and source[node.start_byte : node.end_byte].strip():
                yield node.byte_range


def token_edits(language, text, count, seed):
    """The text with one token changed, dropped, doubled or swapped for another."""
    source, chance = text.encode(), random.Random(seed)
    spans = list(code_tokens(language, source))
    for start, end in chance.choices(spans, k=count) if spans else ():
        token, other = source[start:end], source[slice(*chance.choice(spans))]
        swap = chance.choice([edit for edit in (token + b"x", b"", token * 2, other) if edit != token])
        yield (source[:start] + swap + source[end:]).decode()


def layout_edits(text, comments, count, seed):
    """The text with blanks or a comment put in at some word's edge, inside strings too."""
    chance = random.Random(seed)
    gaps = [found.span() for found in re.finditer(r"\s+|\b|(?<=[^\w\s])(?=[^\w\s])", text)]
    for start, end in chance.choices(gaps, k=count):
        filler = chance.choice([*BLANKS, *comments])
        yield text[:start] + filler + text[chance.choice([start, end]) :]


def against_python(text, count, seed):
    counts, wrong = Counter(), []
    meaning = ast.dump(ast.parse(text))
    for edit in layout_edits(text, [" # a\n", "# a", "\n# a\n"], count, seed):
        inert = same_program(LANGUAGES["python"], text, edit)
        try:
            same = ast.dump(ast.parse(edit)) == meaning
        except SyntaxError:
            same = False
        counts["same" if same else "differs", "inert" if inert else "not inert"] += 1
        if inert and not same:
            wrong.append(edit)
    return counts, wrong


def _variants(template, count, seed):
    """Pairs from a template in which «a|b|c» is a choice. The two of a pair differ in up to two choices."""
    chance = random.Random(seed)
    parts = [part.split("|") for part in re.split("[«»]", template)]
    for _ in range(count):
        old = [chance.choice(options) for options in parts]
        new = list(old)
        for index in chance.sample(range(1, len(parts), 2), chance.choice([1, 1, 2])):
            new[index] = chance.choice([option for option in parts[index] if option != old[index]])
        yield tuple("".join(side).replace("¦", "|") for side in (old, new))


def _tally(path, judged):
    counts, wrong = Counter(), []
    for (old, new), breaking in judged:
        stopped = bool(schema_breaks(change_of(edited(path, old, new)), None))
        counts["breaking" if breaking else "safe", "stopped" if stopped else "passed"] += 1
        if breaking and not stopped:
            wrong.append((old, new))
    return counts, wrong


_TYPE = "«Int|Int!|[Int]|[Int!]|[Int]!|[[Int!]]!|String|Kind|Kind!»"
GRAPHQL = f"""
directive @cached«|(ttl: Int)|(ttl: Int!)|(ttl: Int! = 1)»
  «|repeatable» on «FIELD|FIELD ¦ QUERY|QUERY»
«interface|type» Spare {{ id: ID! }}
interface Node {{ id: ID! }}
«|scalar Date|enum Date {{ A }}»
type Book «|implements Node» {{ id: ID! «title|name»: {_TYPE} «|pages: Int|pages: Int @deprecated» }}
type Film {{ id: ID! year(in: {_TYPE}): Int }}
«|extend type Film {{ cut: Int }}|extend type Film implements Node»
union Work = «Book|Book ¦ Film|Film»
enum Kind {{ PAPER «|AUDIO|AUDIO EBOOK|EBOOK» }}
input Filter {{ text: {_TYPE} «|exact: Boolean|exact: Boolean!|exact: Boolean! = true» }}
«|extend input Filter {{ shelf: ID }}|extend input Filter {{ shelf: ID! }}»
type Query {{
  works(filter: Filter«|!» «|first: Int|first: Int!|first: Int! = 1|first: Int = 2»): [Work«|!»]«|!»
}}
"""


def against_graphql_core(count, seed):
    pairs = _variants(GRAPHQL, count, seed)
    judged = ((pair, find_breaking_changes(*map(build_schema, pair))) for pair in pairs)
    return _tally("schema.graphql", judged)


_FIELD = "«int32|int64|uint32|sint32|string|bytes|bool|Kind|Part|Item.Inner»"
PROTOBUF = f"""
syntax = "«proto2|proto3»";
package PACKAGE;
message Part {{ «optional|repeated» {_FIELD} «size|part_size|partSize» = «1|2|0x1»; }}
message Item {{
  message Inner {{ «|optional int32 a = 1;|repeated int32 a = 1;|repeated int32 a = 1 [packed = true];» }}
  «|message Part {{}}|enum Part {{ PART_NONE = 0; }}»
  optional {_FIELD} name = 1 «|[json_name = "name"]|[json_name = "title"]|[deprecated = true]»;
  map<«string|int32», {_FIELD}> extras = 2;
  oneof «source|origin» {{ string a = 3; «|string b = 4;|Part b = 4;» }}
  «|optional string c = 5;|oneof one {{ string c = 5; }}|reserved 5;|reserved 5; reserved "c";»
  «|reserved 10 to 20;|reserved 10 to 15;|reserved 10 to 15, 16 to max;|reserved "x", "y";|reserved "x";»
}}
enum Kind {{
  KIND_NONE = 0;
  «|KIND_A = 1;|KIND_A = 2;|KIND_B = 1;|reserved 1;|option allow_alias = true; KIND_A = 1; KIND_B = 1;»
}}
«|message Spare {{}}|enum Spare {{ SPARE_NONE = 0; }}»
service Shelf {{
  rpc «Put|Set»(«|stream »«Item|Part») returns («|stream »«Item|.PACKAGE.Item|Part») {{
    «|option idempotency_level = IDEMPOTENT;|option deprecated = true;»
  }}
}}
"""


def against_buf(count, seed, folder):
    """Each pair has a package of its own, so that one run of buf judges them all."""
    variants = enumerate(_variants(PROTOBUF, count, seed))
    pairs = [tuple(side.replace("PACKAGE", f"p{number}") for side in pair) for number, pair in variants]
    for side, name in enumerate(("old", "new")):
        (folder / name).mkdir()
        (folder / name / "buf.yaml").write_text("version: v2\nbreaking:\n  use: [WIRE_JSON]\n")
        for number, pair in enumerate(pairs):
            (folder / name / f"{number}.proto").write_text(pair[side])
    command = [tool("buf"), "breaking", "new", "--against", "old", "--error-format", "json"]
    done = subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)
    findings = [json.loads(line) for line in done.stdout.splitlines()]
    assert findings, done.stderr
    assert not [finding for finding in findings if finding["type"] == "COMPILE"]
    broken = {int(re.search(r"(\d+)\.proto", finding["path"])[1]) for finding in findings}
    return _tally("a.proto", ((pair, number in broken) for number, pair in enumerate(pairs)))
