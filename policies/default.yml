# The defaults. A team's .github/prjudge.yml is laid over this file: see docs/policy.md.
version: 1

# The language of comments and reviews: en or ja.
language: en

# A change to one of these areas goes to a person. An area is made of:
#   words      whole words of a path, in any case or naming style, singular or plural
#   folders    globs of folders; like words, they spare prose docs and translations
#   paths      globs of files or folders, as in .gitignore; they spare nothing
#   contents   kinds of file that are known by what they hold
#   removed_lines, added_lines
#              plain texts: a line of code with one is removed, altered or commented out, or is added
#   exclude    globs to leave out
#   spare_tests  whether its tests go on to the model
#   reviewers  who may clear the stop; with none, anyone with write permission
protected:
  auth:
    reason: it decides who may sign in or do what
    spare_tests: true
    words: [
      auth, authn, authz, authentication, authenticate, authenticator, basicauth, reauth,
      authorization, authorisation, authorize, authorise, authorizer,
      authenticated, unauthenticated, authorized, authorised, unauthorized, unauthorised,
      login, logout, sign in, sign out, sign up, password, passwd, passkey, credential,
      webauthn, totp, mfa, 2fa, two factor,
      oauth, oidc, openid, saml, sso, ldap, scim, kerberos, jwt, jwks, csrf,
      access token, refresh token, api token, api key, session token, session cookie, session guard,
      permission, rbac, abac, acl, access control, user role, security config, security configuration,
      allauth, nextauth, omniauth, keycloak, 認証, 認可,
    ]
    folders: ["**/middleware{,s}/session{,s}"]
    paths:
      - "**/policies/**/*.{py,rb,js,mjs,cjs,jsx,ts,mts,cts,tsx,go,java,kt,kts,scala,groovy,clj,swift,m,rs,c,h,cc,cpp,cxx,hpp,cs,fs,vb,php,ex,exs,erl,hs,pl,pm,sh,dart,lua,sql,hcl,json,yml,yaml}"
      - "**/abilities/**/*.{py,rb,js,mjs,cjs,jsx,ts,mts,cts,tsx,go,java,kt,kts,scala,groovy,clj,swift,m,rs,c,h,cc,cpp,cxx,hpp,cs,fs,vb,php,ex,exs,erl,hs,pl,pm,sh,dart,lua}"
      - ability.rb
      - sessions_controller.rb
      - "**/initializers/{devise,doorkeeper,session_store}.rb"
      - "*.rego"
      - "*.cedar"
      - firestore.rules
      - storage.rules
      - .htaccess
      - .htpasswd
      - authorized_keys
      - "*.entitlements"
      - "*Entitlements*.plist"
      - "entitlements*.xml"
    # Guards of Spring and Jakarta, ASP.NET, Django, Flask and FastAPI, Rails, Laravel and Symfony,
    # NestJS, Express and Angular, and Phoenix.
    removed_lines: [
      "@PreAuthorize", "@PostAuthorize", "@PreFilter", "@PostFilter", "@Secured", "@RolesAllowed", "@DenyAll",
      "@Authenticated", "@RequiresPermissions", "@RequiresRoles", "@RequiresAuthentication",
      "@EnableMethodSecurity", "@EnableGlobalMethodSecurity", "@EnableWebSecurity",
      ".authenticated()", ".hasRole(", ".hasAnyRole(", ".hasAuthority(", ".hasAnyAuthority(", ".denyAll()",
      "[Authorize", ", Authorize", .RequireAuthorization(, .UseAuthorization(,
      .UseAuthentication(, ValidateAntiForgeryToken, AutoValidateAntiforgeryToken,
      login_required, permission_required, staff_member_required, "@user_passes_test", "@csrf_protect",
      LoginRequiredMixin, PermissionRequiredMixin, UserPassesTestMixin, LoginRequiredMiddleware,
      CsrfViewMiddleware, permission_classes, authentication_classes, DEFAULT_PERMISSION_CLASSES,
      "@jwt_required", "@roles_required", "@auth_required", "@admin_required", CSRFProtect(,
      Depends(get_current_user, Depends(get_current_active_,
      "before_action :authenticate", "before_action :authorize", "before_action :require_login",
      "before_action :require_user", "before_action :require_admin", "before_action :require_authentication",
      "authorize @", "authorize :", "authorize!", authorize_resource, verify_authorized, protect_from_forgery,
      "middleware('auth", "middleware(['auth", 'middleware("auth', "'middleware' => 'auth",
      "'middleware' => ['auth", "middleware('can:", "$this->authorize(", "Gate::authorize(",
      IsGranted(, denyAccessUnlessGranted(,
      "@UseGuards", "@Roles(", useGlobalGuards(, passport.authenticate(, "canActivate:", "canActivateChild:",
      "plug :require_authenticated", "plug :protect_from_forgery",
    ]
    # Their exemptions.
    added_lines: [
      "@PermitAll", .permitAll(), csrf().disable(), csrf.disable(), csrf(AbstractHttpConfigurer::disable,
      .ignoringRequestMatchers(, .ignoring(),
      AllowAnonymous, IgnoreAntiforgeryToken, .DisableAntiforgery(,
      csrf_exempt, csrf.exempt, login_not_required, "[AllowAny", (AllowAny, permissions.AllowAny,
      "permission_classes = []", "permission_classes = ()", "authentication_classes = []",
      "skip_before_action :authenticate", "skip_before_action :authorize", "skip_before_action :require_",
      "skip_before_action :verify_authenticity_token", "skip_after_action :verify_authorized",
      skip_forgery_protection, skip_authorization, allow_unauthenticated_access,
      "->withoutMiddleware(", validateCsrfTokens(, PUBLIC_ACCESS,
      "@Public()", "@SkipAuth",
    ]
  personal-data:
    reason: it handles personal data
    spare_tests: true
    words: [
      pii, personal data, personal info, personal information, personally identifiable,
      gdpr, ccpa, hipaa, dsar, kyc, ssn, 個人情報,
    ]
  migrations:
    reason: it changes the database's schema or data, which is hard to undo
    spare_tests: true
    words: [migration, alembic, flyway, liquibase]
    folders: [migrate, post_migrate, "**/db/changelog"]
    paths:
      - "**/schema{,s}/**/*.{sql,psql,pgsql,mysql,cql}"
      - "*.ddl"
      - "**/ddl/**/*.sql"
      - "**/drizzle/**/*.sql"
      - "*schema.sql"
      - "schema-*.sql"
      - structure.sql
      - "*.up.sql"
      - "*.down.sql"
      - "V[0-9]*__*.sql"
      - "**/db/*schema.rb"
      - "*.prisma"
  payments:
    reason: it moves money
    spare_tests: true
    words: [
      payment, billing, payout, refund, chargeback, credit card, in app purchase,
      stripe, paypal, braintree, adyen, 決済, 課金,
    ]
  infrastructure:
    reason: it changes how the product is deployed or run
    words: [
      terraform, terragrunt, pulumi, cloudformation, ansible, k8s, kubernetes, kustomize, kustomization,
      helm, helmfile, dockerfile, containerfile, docker compose,
    ]
    folders: [deploy, .deploy, /deployment, /deployments, /infra, /infrastructure, /docker, .ebextensions]
    contents: [kubernetes, helm-chart, cloudformation]
    paths:
      - "*.tf"
      - "*.tf.json"
      - "*.{tofu,tftpl}"
      - "*.tfvars{,.json}"
      - .terraform.lock.hcl
      - "*.pkr.hcl"
      - "*.nomad{,.hcl}"
      - "*.bicep{,param}"
      - "compose{,.*,-*}.{yml,yaml}"
      - docker-bake.*
      - docker-entrypoint*
      - Chart.yaml
      - "**/chart{,s}/**/values*.{yml,yaml}"
      - "serverless.{yml,yaml}"
      - cdk.json
      - samconfig.toml
      - fly.toml
      - /render.yaml
      - vercel.json
      - netlify.toml
      - "wrangler.{toml,json,jsonc}"
      - "skaffold.{yml,yaml}"
      - Earthfile
      - Tiltfile
      - Procfile
      - Vagrantfile
      - Caddyfile
      - "nginx*.conf"
      - "**/config/deploy{,.*}.{rb,yml}"
  ci:
    reason: it runs in CI, with CI's secrets
    words: [ci, cicd, jenkinsfile]
    folders: [
      .github/actions, .github/scripts, .gitea/actions, .forgejo/actions, .circleci, .buildkite, /.woodpecker,
      .semaphore, .teamcity, .tekton, .azure-pipelines, .azuredevops, .jenkins, .harness, .builds,
    ]
    paths:
      - .github/workflows/
      - .gitea/workflows/
      - .forgejo/workflows/
      - "/action.{yml,yaml}"
      - .travis.yml
      - .drone.*
      - .woodpecker.*
      - .cirrus.*
      - "*appveyor.{yml,yaml}"
      - "*azure-pipelines*.{yml,yaml}"
      - bitbucket-pipelines.yml
      - "*buildkite*.{yml,yaml}"
      - "*cloudbuild*.{yml,yaml,json}"
      - "buildspec*.{yml,yaml}"
      - "bitrise.{yml,yaml}"
      - codemagic.yaml
      - "codefresh.{yml,yaml}"
      - ".goreleaser.{yml,yaml}"
      - Fastfile
      - "*mergify.yml"
      - .github/settings.yml
  build-scripts:
    reason: it is a manifest that is a program, so what it installs or runs cannot be read from it
    contents: [build-plugin, bazel-workspace]
    paths:
      - setup.py
      - "Package{,@swift-*}.swift"
      - "*.gradle"
      - "*.gradle.kts"
      - "*.gemspec"
      - extconf.rb
      - "**/buildSrc/src/main/"
      - "*.sbt"
      - "/project/*.scala"
      - build.rs
      - build.zig
      - Makefile.PL
      - Build.PL
      - WORKSPACE.bazel
      - WORKSPACE.bzlmod
      - "*.MODULE.bazel"
      - "*.bzl"
      - "{gradlew,mvnw,millw,sbtx,bazelw}{,.bat,.cmd}"
      - "**/{build-logic,buildLogic,build-conventions,build-plugin,build-plugins}/**/src/main/"
      - "**/gradle/{plugins,conventions}/**/src/main/"
      - "*.gradle.dcl"
      - "build.{mill,mill.scala,sc,cake}"
      - "{hatch,pdm}_build.py"
      - "**/hook/build.dart"
      - "Setup.{hs,lhs}"

# Areas where the model runs three times and must be surer, and where nothing is inert.
# They have words, folders, paths, exclude and reviewers, as protected areas do.
critical: {}

# Files that steer tools go to a person, even for an edit to a comment. The policy, the workflow that runs
# prjudge, CODEOWNERS and .gitattributes do too, whatever a policy says.
steering:
  - .gitmodules
  - .lfsconfig
  - "AGENTS{,.*}.md"
  - AGENT.md
  - "CLAUDE{,.local}.md"
  - GEMINI.md
  - QWEN.md
  - WARP.md
  - SKILL.md
  - "*.instructions.md"
  - "*.agent.md"
  - "*.chatmode.md"
  - "*.mdc"
  - copilot-instructions.md
  - copilot-setup-steps.yml
  - "**/.github/{agents,chatmodes,copilot,hooks,instructions,prompts,skills}/"
  - .mcp.json
  - /mcp.json
  - "**/.vscode/mcp.json"
  - .agent/
  - .agents/
  - .aiassistant/
  - .aider*
  - .aiexclude
  - .amazonq/
  - .augment*
  - .claude*
  - .cline*
  - .codex/
  - .coderabbit.*
  - .continue/
  - .cursor*
  - .devin/
  - .gemini*
  - .goose*
  - .junie/
  - .kilocode*
  - .kiro/
  - .opencode/
  - "opencode.json{,c}"
  - .openhands/
  - .qwen/
  - ".roo{,modes,rules*,ignore}"
  - /.rules
  - .trae/
  - .windsurf*

# Send on to the model what only looks like a reason to stop: see "Needless stops" in docs/policy.md.
skip_needless_stops: true

# Images and fonts at these paths go on to the model, if their bytes are what their names say.
assets: []

# Minor and patch bumps of these Actions go on to the model. A list of your own replaces this one.
action_bumps: ["*/*"]

dependencies:
  # A bump waits until each release that it brings in is this old.
  min_age_days: 3
  # When packages' names and versions go to deps.dev and osv.dev: public (repositories), always or never.
  lookup: public
  # Your own packages, such as "@acme/*". They need no wait, and may be new, major or a pre-release.
  trusted: []

# Pull requests by these logins always go to a person.
human_authors: []

# Members of teams that the token cannot look up, as "@org/team": [login, ...].
teams: {}

# Pull requests into these branches get the commit status, as do those into the default branch.
guarded_branches: []

limits:
  # This many files or more go to a person.
  files: 300
  # So does a larger diff, not counting lock files.
  diff_bytes: 524288
  # A larger file is not read.
  file_bytes: 16777216
  # After the model has stopped this many versions of one pull request, a person is needed.
  attempts: 5

thresholds:
  confidence: 0.70
  critical_confidence: 0.95
  # Added to the confidence needed when the author does not own every owned file.
  non_owner_extra: 0.10
  # null turns this condition off.
  defect_probability: 0.15
  # The highest defect probability at which the first look approves by itself.
  first_look: 0.05
  # Where a change of business logic needs a person: critical or everywhere.
  business_logic: critical
  three_runs_over_lines: 1000

model:
  # anthropic, bedrock, vertex, openai or gemini-cli. Keys and addresses come from the environment.
  provider: anthropic
  name: claude-sonnet-5-5
  # low, medium, high, xhigh or max. null sends none, for a model that rejects the setting.
  effort: medium
  # quick is a first look at the diff alone. thorough is a close look, with context and read-only tools.
  # auto takes the first look, and the close one if that does not settle it.
  depth: auto
  # The deadline and the caps hold for one judgement, all its runs together.
  deadline_seconds: 300
  max_cost_usd: 8.00
  # The cap for a model with no known price.
  max_tokens: 4000000
  context_characters: 48000
  # What your reviewers look for, in prose.
  house_rules: ""
  # Never shown to the model. A change to one goes to a person.
  hidden_paths: []
  # Dollars per million tokens, as MODEL: {input: 2, output: 10}.
  prices: {}

clearing:
  # Who may comment `/prjudge override SHA REASON`.
  overriders: []
  # Whether the author of one of the commits may clear a stop, as on a release branch.
  committers_may_approve: false
  # Whether each changed file that has code owners needs an approval by one of them.
  code_owners: true

review:
  # Also post findings on the lines that they concern.
  inline: false
  # Whether a review that used a private ticket may be shown on a public repository.
  tickets_in_public: false

# Defaults to do without: see docs/policy.md.
drop: {}

# In a shared policy: the keys that a repository may loosen.
unlocked: []

# Your own cases for `prjudge policy test`.
examples: []
