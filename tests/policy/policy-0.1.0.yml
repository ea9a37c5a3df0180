version: 1

language: en

protected:
  auth:
    reason: it decides who may sign in or do what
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
  personal-data:
    reason: it handles personal data
    words: [
      pii, personal data, personal info, personal information, personally identifiable,
      gdpr, ccpa, hipaa, dsar, kyc, ssn, 個人情報,
    ]
  migrations:
    reason: it changes the database's schema or data, which is hard to undo
    words: [migration, alembic, flyway, liquibase]
    folders: [migrate, post_migrate, "**/db/changelog"]
    paths:
      - "**/schema{,s}/**/*.{sql,psql,pgsql,mysql,cql}"
      - "*.ddl"
      - "**/ddl/**/*.sql"
      - "**/drizzle/**/*.sql"
      - "*schema.sql"
      - structure.sql
      - "*.up.sql"
      - "*.down.sql"
      - "V[0-9]*__*.sql"
      - "**/db/*schema.rb"
      - "*.prisma"
  payments:
    reason: it moves money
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

critical: {}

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

assets: []

action_bumps: []

human_authors: []

teams: {}

guarded_branches: []

limits:
  files: 300
  diff_bytes: 524288
  file_bytes: 16777216

thresholds:
  confidence: 0.80
  critical_confidence: 0.95
  non_owner_extra: 0.10
  defect_probability: 0.15
  business_logic: critical
  three_runs_over_lines: 1000

model:
  provider: anthropic
  name: claude-sonnet-5-5
  effort: medium
  depth: thorough
  deadline_seconds: 300
  max_cost_usd: 8.00
  max_tokens: 4000000
  context_characters: 48000
  house_rules: ""
  hidden_paths: []
  prices: {}

clearing:
  overriders: []
  committers_may_approve: false

review:
  inline: false
  tickets_in_public: false

drop: {}

examples: []
