import pytest

from prjudge.gates.schemas import schema_breaks
from prjudge.render.catalogue import say
from support.edits import change_of, edited, marked_edit

HEADER = 'syntax = "proto3"; package p; '


def reasons(files):
    change = change_of(*(edited(path, *marked_edit(marked)) for path, marked in files.items()))
    return schema_breaks(change, None)


def messages(files):
    assert all(say(reason.message, "ja") for reason in reasons(files))
    return "; ".join(say(reason.message) for reason in reasons(files))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("type A { a: Int«| b(c: Int!): Other!» }«| input B { a: Int! }»", ""),
        ("type A { a(b: [Int«!|»]«| c: Int! = 1»): [Int«|!»]«|!» }", ""),
        ('"""«a|b {\n\\""" #»""" type A { a: Int«| @deprecated(reason: "#")» } # }', ""),
        ("type A { a(b: B = {«a: 1, b: 2|b: 2 a: 1»}): Int }", ""),
        ("type A { a: Int «|} extend type A {» b: Int }", ""),
        ("«|schema { query: Query }» type Query { a: Int }", ""),
        ("\ufefftype A {\r\n a: Int\r\n«| b: Int\r\n»}\r\n", ""),
        ("query A { a« b|» } fragment B on C { d }", ""),
        ("# «a|b»\n", ""),
        ("«type A { a: Int }|»", "type A is removed"),
        ("type A { a: Int« b: Int @deprecated|» }", "field A.b is removed"),
        ("type A { a: [Int«!|»]! }", "field A.a changes its type from [Int!]! to [Int]!"),
        ("input A { a: Int«|!» }", "input field A.a changes its type from Int to Int!"),
        ("type A { a«(b: Int)|»: Int }", "argument A.a(b:) is removed"),
        ("type A { a(b: Int = «1|2»): Int }", "argument A.a(b:) changes its default"),
        ('type A { a(b: String = """«a|b»"""): Int }', "argument A.a(b:) changes its default"),
        ("«type|interface» A { a: Int }", "interface A changes its kind from type to interface"),
        ("type A «implements B|» { a: Int }", "interface B of A is removed"),
        ("«union A = B|union A = C»", "member B of A is removed"),
        ("enum A { B« C|» }", "enum value A.C is removed"),
        ("directive @a «repeatable|» on FIELD", "directive @a loses repeatable"),
        ("directive @a«|(b: Int!)» on FIELD", "argument @a(b:) is new and required"),
        ("schema { query: «A|B» }", "the query root changes its root type from A to B"),
        (
            "«|schema { query: Query }» type Query { a: Int } type Mutation { a: Int }",
            "the mutation root is removed",
        ),
        ("type A { a: Int« @auth|» }", "directive @auth on A.a is removed"),
        (
            "input A «|@oneOf» { a: Int }",
            "directive @oneOf on A is added, and its effect on clients is unknown",
        ),
        (
            "type A @key(a: «1|2») { a: Int }",
            "directive @key on A changes its arguments, and its effect on clients is unknown",
        ),
    ],
    ids=ascii,
)
def test_graphql(marked, expected):
    assert messages({"a.graphql": marked}) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("message A { oneof o { int32 a = 1;«| B b = 2 [(c) = 1];» } }«| message B {}»", ""),
        ("message A { int32 /* «a|b» */ a = «16|0x10»«| [deprecated = true]»; } // }", ""),
        ('message A { int32 a_b = 1«| [json_name = "aB"]»; }', ""),
        ("message A { «|.p.»A a = 1; map<string, «|p.»A> b = 2; }", ""),
        ("message A { reserved «1, 2, 9|1 to 5, 8 to max»; }", ""),
        ("option (a) = { b: '//}'«,|» c: 1 }; message A { Other a = 1; }", ""),
        ('«|option go_package = "a"; import "b.proto";» message A { Other a = 1; }', ""),
        ("enum A { «|option allow_alias = true; »B = 0; C = 1;«| D = 1;» }", ""),
        ("enum A { B = 0; reserved -2 to -1;«| C = 1;» }", ""),
        ("message A { «int32 a = 1;|reserved 1; reserved 'a';» }", "field p.A.a is removed"),
        ("message A { «int32 a = 1;|int32 b = 2;» }", "field p.A.a is removed"),
        (
            "message A { int32 «a|b» = 1; }",
            "field p.A.a is renamed to b, which breaks JSON clients and generated code",
        ),
        (
            "enum A { B = 0; «C|D» = 1; }",
            "enum value p.A.C is renamed to D, which breaks JSON clients and generated code",
        ),
        ("message A { int«32|64» a = 1; }", "field p.A.a changes its type from int32 to int64"),
        ("message A { int32 a = 1«| [json_name = 'b']»; }", "field p.A.a changes its JSON name from a to b"),
        ("message A { «|oneof o {» int32 a = 1; «|}» }", "field p.A.a changes its oneof from none to o"),
        ("message A { «|message B {}» B b = 1; }", "field p.A.b changes its type from B to p.A.B"),
        (
            "message A { map<«string|int32», A> a = 1; }",
            "field p.A.a changes its label from map from string to map from int32",
        ),
        (
            "message A { reserved 2;«| int32 a = 2;» }",
            "field p.A.a takes a number or name that is reserved or in use",
        ),
        (
            "message A { int32 a_b = 1;«| int32 aB = 2;» }",
            "field p.A.aB takes a number or name that is reserved or in use",
        ),
        ("message A { reserved 1 to «9|5»; }", "message p.A gives up reserved numbers, from 1"),
        ("message A { reserved 'a'«, 'b'|»; }", "message p.A gives up the reserved name b"),
        ("enum A { B = 0; C = «1|2»; }", "enum value p.A.C changes its number from 1 to 2"),
        ("enum A { «B = 0; C = 1;|C = 1; B = 0;» }", "enum p.A changes its default from B to C"),
        ("service S { «rpc A(B) returns (B);|» }", "rpc p.S.A is removed"),
        ("service S { rpc A(«B|C») returns (B); }", "rpc p.S.A changes its request type from B to C"),
        ("extend A { int32 a = «1|2»; }", "field p.a changes its number from 1 to 2"),
        (
            "message A { int32 a = 1 [(rule).max = «1|2»]; }",
            "option (rule).max of p.A.a changes, and its effect on clients is unknown",
        ),
        (
            "service S { rpc A(B) returns (B) {«| option (http) = { get: '/' };» } }",
            "option (http) of p.S.A is added, and its effect on clients is unknown",
        ),
        (
            "option go_package = '«a|b»';",
            "option go_package of the file changes, and its effect on clients is unknown",
        ),
        (
            "import '«x|y».proto'; message A { B b = 1; }",
            "field p.A.b may mean another B, since an import is replaced",
        ),
    ],
)
def test_protobuf(marked, expected):
    assert messages({"a.proto": HEADER + marked}) == expected


def test_a_change_of_syntax_stops():
    assert "syntax from proto2 to proto3" in messages({"a.proto": 'syntax = "proto«2|3»"; message A {}'})


@pytest.mark.parametrize(
    ("extension", "header", "definition", "broken"),
    [
        ("gql", "", "input A { a: Int! }", "input A { a: Int! b: Int! }"),
        ("gql", "", "type A @key { a: Int }", "type A @key { a: ID }"),
        ("proto", HEADER, "message A { int32 a = 1 [(b) = 1]; }", "message A { int32 b = 1; }"),
    ],
)
def test_a_move_is_no_removal_but_is_still_compared(extension, header, definition, broken):
    source = {f"a.{extension}": f"{header}«{definition}|»"}
    assert reasons({**source, f"b.{extension}": f"{header}«|{definition}»"}) == []
    assert len(reasons({**source, f"b.{extension}": f"{header}«|{broken}»"})) == 1


def test_a_namesake_in_another_schema_hides_nothing():
    files = {"a/s.graphql": "type A { a: Int« b: Int|» }", "b/s.graphql": "type A { b: Int«| c: Int» }"}
    assert messages(files) == "field A.b is removed"


def test_a_required_field_that_leaves_one_schema_is_new_to_another():
    files = {"a/s.gql": "input A { a: Int« b: Int!|» }", "b/s.gql": "input A { a: Int«| b: Int!» }"}
    assert messages(files) == "input field A.b is removed; input field A.b is new and required"


def test_a_reason_has_the_line():
    text = '# one\n"""\ntwo\n"""\ntype A { a: Int }\n\ntype B {\n  "b"\n  b: «Int|ID»\n}\n'
    proto = HEADER + "\n/* two\n*/\nmessage A {}\nmessage B {\n  int32 b = «1|2»;\n}\n"
    found = reasons({"a.graphql": text, "a.proto": proto})
    assert [(r.rule, r.line) for r in found] == [("graphql-break", 9), ("protobuf-break", 6)]


def test_a_long_list_is_cut():
    found = reasons({"a.graphql": "enum A { A «" + " ".join(f"B{n}" for n in range(50)) + "|» }"})
    assert [len(found), say(found[-1].message)] == [21, "and 30 more"]


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("a.graphql", "type A { a } type B { a: Int«| b: Int» }"),
        ("a.graphql", "type A { a: Int«| a: ID» }"),
        ("a.graphql", "type A { a: Int }«| }»"),
        ("a.graphql", '«|"""»type A { a: Int }'),
        ("a.graphql", "«|type A { a: " + "[" * 9000 + "Int" + "]" * 9000 + " }»"),
        ("a.graphql", "«|" + "scalar A " * 400_000 + "»"),
        ("a.proto", "message A {}«| junk»"),
        ("a.proto", "message A {}«| /* a»"),
        ("a.proto", "message A {}«| #»"),
        ("a.proto", "message A {}«| syntax = 'proto3';»"),
        ("a.proto", "«|" + "message A {" * 3000 + "}" * 3000 + "»"),
        ("a.proto", "«|option a" + ".a" * 5000 + " = 1;»"),
        ("a.proto", "«|message A {" + "int32 a = 1;" * 100_000 + "}»"),
    ],
    ids=lambda text: f"{text!a:.50}",
)
def test_what_we_cannot_read_stops(path, marked):
    assert [reason.rule for reason in reasons({path: marked})] == ["schema-unreadable"]


@pytest.mark.parametrize(
    ("name", "expected"), [("c", ""), ("b", "field A.b takes a number or name that is reserved or in use")]
)
def test_an_edition_reserves_names_without_quotes(name, expected):
    marked = f'edition = "2023"; message A {{ reserved a, b;«| int32 {name} = 1;» }}'
    assert messages({"a.proto": marked}) == expected
