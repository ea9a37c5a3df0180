import pytest

from prjudge import gates
from prjudge.areas import Touch
from prjudge.areas.contents import KINDS
from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.policy import Match
from prjudge.policy.load import named_policy
from prjudge.render.catalogue import say

CODE = "def limit():\n    # upper bound\n    return 10\n"
MANIFEST = "apiVersion: apps/v1\nkind: Deployment\nspec:\n  replicas: 1\n"


def areas(path, text="x\n", folders=None):
    added = ChangedFile(None, Side(path, REGULAR, "1", text), f"@@ -0,0 +1 @@\n+{text}")
    change = Change("a", "b", (added,), folders=folders or {})
    return [reason.area for reason in gates.stops(change, named_policy("default")) if reason.area]


PROTECTED = {
    "auth": """src/auth/x.py Server/AUTH/X.cs web/useAuth.tsx lib/OAuth2Client.java a/oauth2_client.go
        app/SignInForm.vue app/sign-in/page.tsx app/signin.py core/JWTs.kt core/ACLs.kt
        app/policies/post_policy.rb app/Policies/Post.php server/abilities/doc.ts shop/permissions.py
        app/models/ability.rb config/WebSecurityConfig.java api/api_keys.rb web/Enable2FA.tsx rules/x.rego
        app/ユーザー認証画面.kt src/auth/locales/config.json src/auth/i18n/en.py src/auth/prompt.txt
        src/app/login/page.mdx src/auth/prompt.md web/AuthenticatedRoute.tsx app/sign_out.rb
        App/App.entitlements app/policies/post.exs login_prompt.md""",
    "personal-data": "lib/export_personal_data.rb lib/PersonalData.cs lib/personaldata.go a/PIIFilter.java",
    "migrations": """shop/migrations/0007.py db/migrate/1_a.rb db/post_migrate/1_a.rb db/schema.rb
        api/schema/tables/user.sql sql/V12__add.sql alembic/versions/a.py prisma/schema.prisma
        store/0001_init.up.sql db/schema/users.pgsql db/users.ddl
        res/schema-h2.sql""",
    "payments": "shop/PaymentRetry.java src/payments/.local/.x.json hooks/stripe_events.py a/PayPalClient.kt",
    "infrastructure": """envs/prod/main.tf a/prod.auto.tfvars w/Dockerfile.dev w/api.dockerfile compose.yaml
        ops/compose.prod.yml docker-compose.override.yml ops/K8sClient.py deploy/run.sh svc/deploy/a/b.json
        infra/stack.ts charts/web/values.yaml Procfile config/deploy.rb ops/main.tofu Tiltfile""",
    "ci": """.github/workflows/a.yml .github/workflows/triage.md .github/actions/x/index.js .gitlab-ci.yml
        .circleci/config.yml Jenkinsfile build/Jenkinsfile.nightly azure-pipelines.yml .travis.yml .drone.star
        .buildkite/p.yml bitbucket-pipelines.yml .woodpecker/a.yaml .woodpecker.yml cloudbuild.yaml ci/run.sh
        .gitea/workflows/a.yml .teamcity/settings.kts .appveyor.yml buildspec.yml bitrise.yml action.yml""",
    "build-scripts": """setup.py ios/Package.swift app/build.gradle settings.gradle.kts a.gemspec c/build.rs
        ext/a/extconf.rb buildSrc/src/main/kotlin/Versions.kt project/Dependencies.scala gradlew a/mvnw.cmd
        WORKSPACE tools/deps.bzl build-logic/src/main/kotlin/A.kt
        build-logic/convention/src/main/java/A.java""",
}
ORDINARY = """blog/author.py blog/authors/list.py lexer/tokenizer.go ui/design-tokens.json ui/tokens/color.ts
    city/circle.ts game/Helmet.cs ui/MessageComposer.kt ui/compose/Button.kt ui/ComposeView.kt
        features/compose.js
    config/locales/devise.en.yml web/locales/pt-BR/login.json po/payments.po game/skills/fireball.ts
    ui/charts/Bar.tsx src/infrastructure/cache.ts ui/DeployButton.tsx db/session.py sql/report.sql
    graphql/schema/types.ts net/retry_policy.go legal/policies/cookies.html dist/app.9c2fa41b.js i18n/v2/fa.ts
    pi/i18n.ts audit/log_index.py ui/design_index.ts oracle/client.go CMakeLists.txt test_setup.py
    src/project/Board.scala src/workspace/a.ts bin/workspace
    docs/auth.md docs/payments/refunds.md deploy/README.md docs/policies/privacy.md docs/login.mdx
    docs/auth.rst docs/topics/auth.txt docs/login-instructions.md doc/payments.txt"""


@pytest.mark.parametrize("area", PROTECTED)
def test_default_areas_cover_what_repositories_call_them(area):
    assert [path for path in PROTECTED[area].split() if area not in areas(path)] == []


def test_ordinary_names_are_not_protected():
    assert {path: areas(path) for path in ORDINARY.split() if areas(path)} == {}


@pytest.mark.parametrize(
    ("path", "text", "protected"),
    [
        ("ops/web.yaml", MANIFEST, True),
        ("ops/web.yml", "\ufeff" + MANIFEST.replace("\n", "\r\n"), True),
        ("ops/web.yaml", "a: 1\n---\n# second\nkind: Job\n'apiVersion' : v1\n", True),
        ("ops/web.yaml", "  apiVersion: v1\n  kind: Job\n", True),
        ("ops/web.yaml", "{apiVersion: v1, kind: Job}\n", True),
        ("ops/web.yaml.j2", "{% if on %}\n" + MANIFEST + "{% endif %}\n", True),
        ("ops/web.tpl", '{{- if .on }}apiVersion: {{ include "v" . }}\nkind: Job\n{{- end }}\n', True),
        ("ops/stack.json", '{"Resources": {"Q": {"Type": "AWS::SQS::Queue"}}}\n', True),
        ("ops/web.json", '{"apiVersion": "v1", "kind": "Job"}\n', True),
        ("ops/translations/de.yaml", MANIFEST, True),
        ("ops/web.json", '{"apiVersion": {"type": "string"}, "kind": {}}\n', False),
        ("ops/web.yaml", "example:\n  apiVersion: v1\n  kind: Job\n", False),
        ("ops/web.yaml", "apiVersion: 1\n---\nkind: x\n", False),
        ("ops/web.yaml", "# apiVersion: v1\n# kind: Job\na: 1\n", False),
        ("notes/web.py", MANIFEST, False),
    ],
)
def test_infrastructure_is_known_by_content(path, text, protected):
    assert areas(path, text) == ["infrastructure"] * protected


def test_a_build_plugin_is_known_by_what_it_imports():
    assert areas("tools/Site.kt", "import org.gradle.api.Plugin\n") == ["build-scripts"]
    assert areas("tools/src/test/kotlin/Site.kt", "import org.gradle.api.Plugin\n") == []


def test_every_shipped_reason_and_kind_reads_in_japanese():
    reasons = [area.reason_message for area in named_policy("default").protected]
    kinds = [Touch(None, "", Match("contents", kind)).why for kind in KINDS]
    assert not any(say(message, "ja").isascii() for message in reasons + kinds)


def test_a_page_at_the_root_is_prose_even_beside_source():
    assert areas("MIGRATION.md", folders={"": {"main.go"}}) == []
    assert areas("auth/NOTES.md", folders={"auth": {"main.go"}}) == ["auth"]


def test_a_helm_chart_is_known_by_its_chart_file():
    assert areas("ops/web/values.yaml", folders={"ops/web": {"Chart.yaml"}}) == ["infrastructure"]
    assert areas("src/main.go", folders={"": {"Chart.yaml"}}) == []


@pytest.mark.parametrize(
    ("base", "head", "route"),
    [
        pytest.param({"auth/a.py": CODE}, {"auth/a.py": CODE.replace("10", "20")}, "human", id="edit"),
        pytest.param({"auth/a.py": CODE}, {"auth/a.py": None}, "human", id="deletion"),
        pytest.param({"auth/a.py": CODE}, {"auth/a.py": None, "b.py": CODE}, "human", id="rename out"),
        pytest.param({"b.py": CODE}, {"auth/a.py": CODE, "b.py": None}, "human", id="rename in"),
        pytest.param({"w.yaml": MANIFEST}, {"w.yaml": "spec: 1\n"}, "human", id="stops being a manifest"),
        pytest.param({"auth/a.py": CODE}, {"auth/a.py": CODE.replace("upper", "top")}, "model", id="comment"),
        pytest.param({"w.yaml": MANIFEST}, {"w.yaml": "# web\n" + MANIFEST}, "model", id="yaml comment"),
        pytest.param({"docs/auth.md": "One.\n"}, {"docs/auth.md": "Two.\n"}, "inert", id="prose"),
        pytest.param(
            {"a.py": CODE}, {"a.py": CODE.replace("upper", "top")}, "inert", id="unprotected comment"
        ),
    ],
)
def test_routes(change, base, head, route):
    assert change(base, head).verdict().route == route


def test_a_path_protects_prose_too(change):
    repo = change({"docs/legal/terms.md": "One.\n"}, {"docs/legal/terms.md": "Two.\n"})
    (reason,) = repo.verdict("protected: {legal: {reason: it binds us, paths: [docs/legal/]}}").reasons
    assert (reason.area, say(reason.message)) == ("legal", "legal: it binds us (it matches docs/legal/)")


def test_each_area_objects_once_to_a_renamed_file(change):
    old, new = "auth/billing_rules.py", "auth/payment_rules.py"
    verdict = change({old: CODE}, {old: None, new: CODE}).verdict()
    assert [(reason.path, reason.area) for reason in verdict.reasons] == [(new, "auth"), (new, "payments")]


def test_exclude_lifts_words_and_contents(change):
    repo = change({"a": "a\n"}, {"fixtures/auth.py": CODE, "fixtures/web.yaml": MANIFEST})
    policy = "protected: {auth: {exclude: [fixtures]}, infrastructure: {exclude: [fixtures]}}"
    assert (repo.verdict().route, repo.verdict(policy).route) == ("human", "model")


def test_nothing_is_inert_in_a_critical_area(change):
    repo = change({"core/a.py": CODE}, {"core/a.py": CODE.replace("upper", "top")})
    assert repo.verdict("critical: {core: {paths: [core/]}}").route == "model"


@pytest.mark.parametrize(
    ("version", "name", "route"),
    [("5.10", "A", "model"), ("6.0", "A", "human"), ("5.8", "A", "human"), ("5.10", "B", "human")],
)
def test_a_minor_bump_of_swift_tools_alone_goes_to_the_model(change, version, name, route):
    text = '// swift-tools-version:{}\nlet package = Package(name: "{}")\n'
    repo = change({"Package.swift": text.format("5.9", "A")}, {"Package.swift": text.format(version, name)})
    assert repo.verdict().route == route
