import pytest

from prjudge.areas.guards import weakened_guards
from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.policy.load import named_policy
from prjudge.render.catalogue import say

AUTH = named_policy("default").protected[0]
GUARD = '    [Authorize(Policy = "Admin")]\n'
DELETE, LIST = "    public void Delete() {}\n", "    public void List() {}\n"
VIEW = "@login_required\ndef orders(request):\n    return 1\n"
SPRING = 'class A {\n  @PreAuthorize(\n    "hasRole(1)")\n  void delete() {}\n}\n'
RAILS = "class A\n  before_action :authenticate_user!,\n    except: [:show]\n  def show; end\nend\n"
SCALA = "class A {\n  @Secured\n  def delete() = 1\n}\n"
CHAIN = 'class A { void f() {\n  h.cors();\n  h.requestMatchers("/admin/**")\n    .hasRole("A");\n} }\n'
DOCBLOCK = '<?php\n/**\n * Lists them.\n * @IsGranted("ADMIN")\n */\nfunction a() {}\n'
CLASSES = "class A(V):\n{}    def get(self): ...\n\nclass B(V):\n{}    def get(self): ...\n"
ADMINS, DECORATED = "    permission_classes = [IsAdminUser]\n", "    @method_decorator(login_required)\n"
ACTIONS = "class A\n{}  def a\n{}    go\n  end\n  def b\n{}    go\n  end\nend\n"
CHECK, USE = "    authorize @x\n", "app.UseAuthorization();\n"


def cs(*lines):
    return "class A {\n" + "".join(lines) + "}\n"


def weakened(base, head):
    def side(files, path):
        return Side(path, REGULAR, "", files[path]) if path in files else None

    files = tuple(ChangedFile(side(base, path), side(head, path)) for path in base | head)
    return {path: match.key for path, match in weakened_guards(AUTH, Change("", "", files)).items()}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("A.cs", cs(GUARD, DELETE), cs(DELETE)),
        ("A.cs", cs(GUARD, DELETE), cs(GUARD.replace("Admin", "User"), DELETE)),
        ("A.cs", cs(GUARD, DELETE), cs("//", GUARD, DELETE)),
        ("A.cs", cs(GUARD, DELETE), cs("/*\n", GUARD, "*/\n", DELETE)),
        ("A.cs", cs(GUARD, DELETE), cs("#if DEBUG\n", GUARD, "#endif\n", DELETE)),
        ("A.cs", cs(GUARD, DELETE, LIST), cs(DELETE, GUARD, LIST)),
        ("A.cs", cs(GUARD, DELETE), cs(GUARD, LIST, DELETE)),
        ("A.cs", cs(GUARD, DELETE, GUARD, LIST), cs(GUARD, DELETE, LIST)),
        ("A.cs", cs("[HttpGet, Authorize]\n", LIST), cs("[HttpGet]\n", LIST)),
        ("a.py", VIEW, VIEW.replace("@login_required", '"""\n@login_required\n"""')),
        ("a.py", VIEW, VIEW.replace("@login_required\n", "").replace("1", "1  # @login_required")),
        ("a.py", "permission_classes = [\n  A,\n  B,\n]\n", "permission_classes = [\n  A,\n]\n"),
        ("A.java", SPRING, SPRING.replace("(1)", "(2)")),
        ("a.rb", RAILS, RAILS.replace(":show", ":show, :destroy")),
        ("a.rb", RAILS, f"=begin\n{RAILS}=end\n"),
        ("A.scala", SCALA, SCALA.replace("@Secured", "/*\n@Secured\n*/")),
        ("A.scala", SCALA, SCALA.replace("@Secured", "// @Secured")),
        ("A.scala", SCALA, SCALA.replace("@Secured", "val a = 1 // @Secured")),
        ("A.cs", cs(GUARD, DELETE), cs("# if(DEBUG)\n", GUARD, "# endif\n", DELETE)),
        ("A.cs", cs("[HttpGet,Authorize]\n", LIST), cs("[HttpGet]\n", LIST)),
        ("A.cs", cs(GUARD, DELETE, LIST), cs(DELETE.replace("()", "(int id)"), GUARD, LIST)),
        ("ab_test.py", VIEW, VIEW.replace("@login_required\n", "")),
        ("a.py", '@app.route("/")\n' + VIEW, VIEW.replace("def", '@app.route("/")\ndef')),
        ("a.py", "def a(u=Depends(\n  get_current_user\n)): pass\n", "def a(): pass\n"),
        ("A.java", CHAIN, CHAIN.replace("/admin/**", "/admin")),
        ("A.kt", '@Secured("))",\n "a")\nfun f() {}\n', '@Secured("))",\n "b")\nfun f() {}\n'),
        ("a.php", '<?php get("/")->middleware(["auth"]);\n', '<?php get("/");\n'),
        ("a.php", DOCBLOCK, DOCBLOCK.replace("ADMIN", "USER")),
        ("a.rb", "authorize @a, if: -> {\n  b?\n}\n", "authorize @a, if: -> {\n  false\n}\n"),
        ("a.ts", "const a = { canActivate:\n  [G] };\n", "const a = { canActivate:\n  [] };\n"),
        ("A.fs", "app.UseAuthorization()\n", "(*\napp.UseAuthorization()\n*)\n"),
        ("a.ex", "plug :protect_from_forgery\n", '@doc """\nplug :protect_from_forgery\n"""\n'),
        ("a.py", CLASSES.format(ADMINS, ""), CLASSES.format("", ADMINS)),
        ("a.py", CLASSES.format(DECORATED, ""), CLASSES.format("", DECORATED)),
        ("a.rb", ACTIONS.format("", CHECK, ""), ACTIONS.format("", "", CHECK)),
        ("a.rb", ACTIONS.format(CHECK, "", ""), ACTIONS.format("", "", CHECK)),
        ("a.rb", ACTIONS.format("", CHECK, ""), ACTIONS.format("", f"unless b\n{CHECK}end\n", "")),
        ("A.cs", USE, f"if (dev)\n{{\n{USE}}}\n"),
        ("A.cs", f"if (!dev)\n{USE}", f"if (dev)\n{USE}"),
        ("A.cs", f"if (live)\n{USE}else\nF();\n", f"if (live)\nF();\nelse\n{USE}"),
        ("a.py", "CSRFProtect(app)\n", "if live:\n    CSRFProtect(app)\n"),
        ("a.ts", "a.useGlobalGuards(g);\n", "if (live) {\n  a.useGlobalGuards(g);\n}\n"),
        ("a.php", "<?php\nGate::authorize('a');\n", "<?php\nif ($b) {\nGate::authorize('a');\n}\n"),
        ("A.java", CHAIN, CHAIN.replace("h.cors();", "if (live)")),
        ("A.kt", "fun f() {\nh.denyAll()\n}\n", "fun f() {\nif (live) {\nh.denyAll()\n}\n}\n"),
    ],
)
def test_a_guard_is_taken_away(path, before, after):
    assert weakened({path: before}, {path: after}) == {path: "removed_lines"}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("A.cs", cs(DELETE), cs(GUARD, DELETE)),
        ("A.cs", cs(GUARD, DELETE, LIST), cs(LIST, GUARD, DELETE)),
        ("A.cs", cs(GUARD, "[HttpGet]\n", LIST), cs("[HttpGet]\n", GUARD.lstrip(), LIST)),
        ("A.cs", cs(GUARD, DELETE), cs(GUARD, DELETE.replace("()", "(int id)"))),
        ("A.cs", cs(GUARD, DELETE), "\ufeff" + cs(GUARD, DELETE).replace("\n", "\r\n")),
        ("A.cs", cs(LIST), cs("// Never AllowAnonymous here.\n", LIST)),
        ("a.py", VIEW, VIEW.replace("required", "required  # Staff too.").replace("1", "2")),
        ("a.py", "from a import login_required\n" + VIEW, "from a import b, login_required\n" + VIEW),
        ("a.py", "permission_classes = [A]\n", "permission_classes = [\n  A,\n]\n"),
        ("A.java", CHAIN, CHAIN.replace("\n    .hasRole", ".hasRole")),
        ("A.java", CHAIN, CHAIN.replace("h.cors()", "h.cors(c)")),
        ("a.php", DOCBLOCK, DOCBLOCK.replace("Lists", "Shows")),
        ("a.js", "f([\n  AuthorizeButton,\n  B,\n]);\n", "f([\n  B,\n]);\n"),
        ("a.py", CLASSES.format(ADMINS, ""), CLASSES.format(ADMINS, "").replace("class A", "class C")),
        ("a.py", CLASSES.format(ADMINS, ""), CLASSES.format(ADMINS, ADMINS)),
        ("a.rb", ACTIONS.format("", CHECK, ""), ACTIONS.format(CHECK, "", "")),
        (
            "a.rb",
            ACTIONS.format("", CHECK, ""),
            ACTIONS.format(f"  def check\n{CHECK}  end\n", "check\n", ""),
        ),
        ("A.cs", f"if (a && b)\n{USE}", f"if (a\n  && b) {{\nF();\n{USE}}}\n"),
        ("A.cs", f"if (a) F();\n{USE}", f"if (b) F();\n{USE}"),
        ("tests/test_a.py", VIEW, "@csrf_exempt\ndef a(): pass\n"),
        ("docs/a.md", VIEW, "csrf_exempt\n"),
    ],
)
def test_nothing_is_taken_away(path, before, after):
    assert weakened({path: before}, {path: after}) == {}


def test_a_guard_may_move_to_other_source_but_not_to_a_test():
    assert weakened({"a.py": VIEW}, {"b.py": VIEW}) == {}
    assert weakened({"a.py": VIEW}, {"tests/test_a.py": VIEW}) == {"a.py": "removed_lines"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (cs(LIST), cs("[AllowAnonymous]\n", LIST)),
        (cs("/*\n[AllowAnonymous]\n*/\n", LIST), cs("[AllowAnonymous]\n", LIST)),
        (cs("[AllowAnonymous]\n", LIST, DELETE), cs(LIST, "[AllowAnonymous]\n", DELETE)),
        ("if (dev)\na.AllowAnonymous();\n", "a.AllowAnonymous();\n"),
        (
            cs("[AllowAnonymous]\n", LIST) + "class B {\n" + LIST + "}",
            cs(LIST) + "class B {\n[AllowAnonymous]\n" + LIST + "}",
        ),
    ],
)
def test_an_exemption_is_added(before, after):
    assert weakened({"A.cs": before}, {"A.cs": after}) == {"A.cs": "added_lines"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "permission_classes=[]\n"),
        ("a.py", "permission_classes = [\n    AllowAny,\n]\n"),
        ("A.kt", "val a = http.csrf()\n    .disable()\n"),
        ("a.rb", "skip_before_action(:authenticate_user!)\n"),
        ("security.yaml", "- path: /*\n  roles: PUBLIC_ACCESS\n"),
    ],
)
def test_an_exemption_is_found_in_any_layout(path, text):
    assert weakened({path: ""}, {path: text}) == {path: "added_lines"}


def test_a_guard_elsewhere_does_not_excuse_a_moved_view_that_lost_its_own():
    head = {"b.py": VIEW.replace("@login_required\n", ""), "c.py": VIEW.replace("orders", "cart")}
    assert weakened({"a.py": VIEW}, head) == {"a.py": "removed_lines"}


def test_a_team_names_its_own_lines(change):
    repo = change({"a.py": "audit(a)\nb = 1\n"}, {"a.py": "b = 1\n"})
    (reason,) = repo.verdict("protected: {trail: {reason: we must log, removed_lines: ['audit(']}}").reasons
    said = 'trail: we must log (a line with "audit(" is removed, altered or commented out)'
    assert (reason.rule, reason.area, say(reason.message)) == ("protected-path", "trail", said)
    assert repo.verdict("protected: {trail: {removed_lines: ['audit('], exclude: [a.py]}}").route == "model"
