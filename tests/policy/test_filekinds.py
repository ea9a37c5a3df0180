import pytest

from prjudge.filekinds import is_catalogue, is_near_tests, is_test, is_translation, kind_of, name_words

TESTS = """
    app/Modules/Auth/Tests/LoginTest.php api/spec/requests/login_spec.rb
    payments/refund_test.go tests/auth/test_login.py auth/test_login.py auth/login_test.py shop/tests.py
    tests/auth/helpers.py src/auth/session.test.ts src/auth/__tests__/session.ts e2e/login.ts
    packages/auth/test/login.js spec/models/login_spec.rb spec/support/login.rb tests/Feature/LoginTest.php
    app/src/test/java/shop/Login.java app/src/androidTest/kotlin/Login.kt Shop.UnitTests/Auth/Login.cs
    ShopTests/LoginTests.swift Tests/Auth/Login.swift auth/testdata/token.json crates/auth/tests/login.rs
    tests/migrations/test_squash.py spec/migrations/add_color_spec.rb db/migrations/runner_test.go
"""
NOT_TESTS = """
    src/e2e/password.ts db/changelog/test/drop.xml
    services/tests-data/migrations/0004_drop.sql shop/migrations/0004_ab_test.py shop/migrations/test_users.py
    apps/tests/migrations/0001_initial.py db/migrate/2024_create_ab_test.rb tests/migrations/0004_drop.sql
    src/main/java/shop/test/Login.java src/main/java/shop/AbTest.java app/api/test/login/route.ts
    config/test/auth.yml spec/auth.yaml auth.spec.yaml auth/fixtures/roles.json latest/auth.py
    ab-tests/auth.py ABTests/Payment.swift src/abTest/payment.ts auth/testing.py auth/contest.py
    server/api/test/login.ts netlify/functions/tests/pay.js src/payments/test/client.ts migrations/1_a.test.js
"""
CATALOGUES = "po/de.po config/locales/devise.en.yml locales/pt-BR/auth.json i18n/zh_Hant.json"
OTHER_TRANSLATIONS = """
    messages/de/auth.json Strings/de-DE/Resources.resw auth/i18n/login_de.properties
    lang/de/auth.php resources/lang/de_informal/auth.php auth/res/values-fr-rCA/strings.xml
    Auth/Login.de-DE.resx auth/res/values-b+sr+Latn/strings.xml auth/messages_ja.properties
"""
NOT_TRANSLATIONS = """
    .github/actions/lang/cs/a.yml translations/docker-compose.eu.yml ansible/roles/locale/tasks/de.yml
    services/translations/k8s/db.yaml deploy/translations/api-prod.yaml config/auth.php lang/auth.php
    locales/de/auth.js res/values-v21/strings.xml res/values-de/config.xml auth_id.properties Login.aspx.resx
"""


@pytest.mark.parametrize("path", (TESTS + NOT_TESTS).split())
def test_a_test_is_known_by_its_ecosystems_convention(path):
    assert is_test(path) == (path in TESTS.split())


@pytest.mark.parametrize("path", (CATALOGUES + OTHER_TRANSLATIONS + NOT_TRANSLATIONS).split())
def test_a_translation_names_a_real_language(path):
    assert is_catalogue(path) == (path in CATALOGUES.split())
    assert is_translation(path) == (path not in NOT_TRANSLATIONS.split())


def test_a_guess_takes_whole_words():
    assert all(map(is_near_tests, ["src/LoginIT.java", "web/e2e/a.ts", "a.stories.tsx", "TestUtils.kt"]))
    assert not any(map(is_near_tests, ["src/latest.py", "contest/a.py", "EDIT.md"]))


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("vendor/kite/a_test.go", "vendored"),
        ("tests/fixtures/app/package.json", "test data"),
        ("tests/helpers.py", "test"),
        ("locales/de.json", "translation"),
        ("notes.txt", "doc"),
        ("docs/sample.py", "doc"),
        ("src/json.py", "source"),
    ],
)
def test_kinds(path, kind):
    assert kind_of(path) == kind


def test_words_of_a_name():
    assert name_words("src/getHTTPUrl2_old-NAME") == ["src", "get", "http", "url", "2", "old", "name"]
