import pytest

from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.gates.protected import protected_areas
from prjudge.policy.load import named_policy, parse_policy

PHP = (
    "<?php\n// Sign-in.\nreturn [\n  'failed' => \"Falsch: 5 $.\",\n  'more' => array('a' => 'It\\'s'),\n];\n"
)
SPARED = """
    backend/kubernetes/pod.go app/tests/cassettes/login.yaml
    tests/auth/test_login.py payments/refund_test.go spec/policies/post_policy_spec.rb src/pii/mask.test.ts
    tests/migrations/test_squash.py auth/res/values-de/strings.xml Auth/Login.de.resx
    data/996CF392-2FA3-4932-85A8-013AC8EB749B.json img/9C2FA41B77.svg app/routes/_authenticated/books.tsx
    app/(authenticated)/books/page.tsx app/(authenticated)/books/layout.tsx
    app/routes/_authenticated+/books.tsx app/routes/_authenticated.books.tsx
"""
STOPPED = """
    app/routes/_authenticated/guards/admin.ts app/(authenticated)/middleware/check.ts
    k8s/apply.py k8s/apply.sh deploy/k8s/main.go terraform/kubernetes/main.go
    ops/cloudformation/stack.go ops/terraform/hook.go ops/ansible/library/users.go Dockerfile.go
    config/languages/is/permissions.yml
    src/routes/_authenticated/ensureUser.ts src/routes/_authenticated/RequireUser.tsx
    tests-data/migrations/4_drop.sql shop/migrations/0004_ab_test.py deploy/test_run.py ci/run.test.js
    data/2fa-996CF392-71B3-4932-85A8-013AC8EB749B.json app/routes/_authenticated.tsx app/(auth)/actions.ts
    app/(authenticated)/layout.tsx app/routes/_authenticated/route.tsx
    src/routes/(authenticated)/+layout.server.ts app/routes/_authenticated+/_layout.tsx
    app/(authenticated)/parts/Guard.tsx app/(authenticated)/billing/page.tsx
    app/routes/_authenticated.route.tsx lib/_authenticated/check.ts app/_authenticated/check.py
    config/auth.php
"""


def stops(path, text="x\n", policy="", old=None):
    before = old and Side(old, REGULAR, "0", text)
    change = Change("a", "b", (ChangedFile(before, Side(path, REGULAR, "1", text)),))
    policy = named_policy(policy) if policy == "strict" else parse_policy(policy.encode(), "p.yml")
    return bool(protected_areas(change, policy))


@pytest.mark.parametrize("path", SPARED.split())
def test_the_default_spares_what_strict_stops(path):
    assert (stops(path), stops(path, policy="strict")) == (False, True)


@pytest.mark.parametrize(
    ("new", "stopped"), [("app/books/page.tsx", True), ("app/(authenticated)/shelf/page.tsx", False)]
)
def test_a_page_may_not_leave_its_guarded_group(new, stopped):
    assert stops(new, old="app/(authenticated)/books/page.tsx") == stopped


@pytest.mark.parametrize("path", ["src/payments/ab_test.py", "app/payments/test_mode.py"])
def test_a_python_file_among_the_source_must_hold_a_test(path):
    assert (stops(path, "RATE = 2\n"), stops(path, "def test_rate(): ...\n")) == (True, False)


@pytest.mark.parametrize("path", STOPPED.split())
def test_what_is_still_stopped(path):
    assert stops(path)


@pytest.mark.parametrize(
    ("text", "stopped"),
    [
        (PHP, False),
        ("<?php\n$string['failed'] = 'Falsch.';\n", False),
        ("<?php\n$string['a'] = 'system'; $string['a']('id');\n", True),
        ("\ufeff" + PHP.replace("\n", "\r\n") + "?>\n", False),
        (PHP.replace("return", "Auth::login(1); return"), True),
        (PHP.replace("5 $.", "{$user->login()}"), True),
        (PHP.replace("'failed'", "'system'('id')"), True),
        (PHP.replace("return", "#[A] fn() => 1; system('id');\nreturn"), True),
        (PHP.replace("Sign-in.", "?> <?php login();"), True),
    ],
)
def test_a_php_translation_holds_only_texts(text, stopped):
    assert stops("lang/de/auth.php", text) == stopped


@pytest.mark.parametrize("name", ["login_local.properties", "login_local_zh_TW.properties"])
def test_a_resource_bundle_is_known_by_its_other_languages(name):
    def stopped(*languages):
        beside = {name, *(f"login_local_{language}.properties" for language in languages)}
        file = ChangedFile(None, Side(f"web/{name}", REGULAR, "1", "a=b\n"))
        return bool(
            protected_areas(Change("a", "b", (file,), folders={"web": beside}), named_policy("default"))
        )

    assert (stopped("en", "es"), stopped("dev", "prod")) == (False, True)


def test_a_change_cannot_make_its_own_bundle(change):
    head = {f"conf/auth{tag}.properties": "open=true\n" for tag in ("", "_it", "_de")}
    assert change({"conf/auth.properties": "open=false\n"}, head).verdict().route == "human"


def test_a_program_that_declares_infrastructure_is_no_product_code(change):
    assert stops("k8s/main.go", 'import "github.com/pulumi/pulumi/sdk"\n')
    assert (
        change({"k8s/Pulumi.yaml": "name: a\n"}, {"k8s/sizes/a.go": "package a\n"}).verdict().route == "human"
    )


def test_both_names_of_a_moved_file_count():
    assert stops("auth/test_login.py", old="auth/login.py")


def test_a_match_by_content_is_never_spared():
    policy = "protected: {infrastructure: {spare_tests: true}}"
    assert not stops("tests/k8s/a.yaml", "a: 1\n", policy)
    assert stops("tests/k8s/a.yaml", "apiVersion: v1\nkind: Job\n", policy)


@pytest.mark.parametrize(
    ("area", "stopped"),
    [
        ("auth: {spare_tests: false}", True),
        ("auth: {paths: [tests/auth/]}", True),
        ("auth: {paths: ['**/auth/']}", False),
        ("own: {words: [login]}", True),
        ("own: {words: [login], spare_tests: true}", False),
    ],
)
def test_a_team_decides_about_tests(area, stopped):
    assert stops("tests/auth/test_login.py", policy=f"protected: {{{area}}}") == stopped


MANIFEST = '{"name": "own", "version": "1.4.0", "main": "a.js", "dependencies": {"kite": "^2.3.0"}}\n'


@pytest.mark.parametrize(
    ("old", "new", "policy", "rules"),
    [
        ("1.4.0", "1.5.0", "", []),
        ("2.3.0", "2.3.1", "protected: {own: {paths: [packages/]}}", []),
        ("2.3.0", "2.3.1", "extends: strict", ["protected-path"]),
        ("2.3.0", "2.3.1", "protected: {own: {paths: [package.json]}}", ["protected-path"]),
        ("2.3.0", "3.0.0", "", ["protected-path", "dependency-major"]),
        ("a.js", "b.js", "", ["protected-path"]),
    ],
)
def test_a_protected_packages_manifest(change, old, new, policy, rules):
    path = "packages/auth/package.json"
    verdict = change({path: MANIFEST}, {path: MANIFEST.replace(old, new)}).verdict(policy)
    assert [reason.rule for reason in verdict.reasons if reason.rule != "no-model"] == rules


@pytest.mark.parametrize(("new", "route"), [("2.3.1'", "model"), ("2.3.1'; exec('a')", "human")])
def test_literal_versions_in_a_build_script_pass_even_under_strict(change, new, route):
    text = "dependencies {\n  implementation 'com.example:kite:2.3.0'\n}\n"
    repo = change({"build.gradle": text}, {"build.gradle": text.replace("2.3.0'", new)})
    assert repo.verdict("extends: strict").route == route
