# The defaults. A team's .github/prjudge.yml is laid over this file: see docs/policy.md.
version: 1

# The language of comments and reviews: en or ja.
language: en

# A change to one of these areas goes to a person. `words` match whole words of a path in any case or
# naming style, `paths` and `exclude` are globs, and `reviewers` limits who may clear the stop.
protected:
  auth:
    reason: it decides who may sign in or do what
    words: [auth, authn, authz, authentication, authorization, oauth, login, password]
  personal-data:
    reason: it handles personal data
    words: [pii, personal data, gdpr]
  migrations:
    reason: it changes the database's schema or data, which is hard to undo
    words: [migration, migrations]
    paths: ["**/db/migrate/**"]
  payments:
    reason: it moves money
    words: [payment, payments, billing]
  infrastructure:
    reason: it changes how the product is deployed or run
    words: [terraform, k8s, kubernetes, helm, dockerfile]
    paths: ["**/*.tf", "**/compose.{yml,yaml}", "**/docker-compose*.{yml,yaml}", "**/deploy/**"]
  ci:
    reason: it runs in CI, with CI's secrets
    paths: [".github/workflows/**", ".github/actions/**"]

# Areas where the model runs three times and must be surer. They have the shape of protected areas.
critical: {}

# Files that steer tools always go to a person. The policy, the workflow that runs prjudge, CODEOWNERS
# and .gitattributes do too, whatever a policy says.
steering: ["**/.gitmodules", "**/AGENTS.md", "**/CLAUDE.md", "**/.claude/**"]

# Images and fonts at these paths go on to the model, if their bytes are what their names say.
assets: []

# Minor and patch bumps of these Actions go on to the model.
action_bumps: []

# Pull requests by these logins always go to a person.
human_authors: []

# Members of teams that the token cannot look up, as "@org/team": [login, ...].
teams: {}

# Pull requests into these branches get the commit status, as do those into the default branch.
guarded_branches: []

limits:
  # This many files or more go to a person.
  files: 300
  # So does a larger diff, not counting generated and lock files.
  diff_bytes: 524288
  # A larger file is not read.
  file_bytes: 16777216

thresholds:
  confidence: 0.80
  critical_confidence: 0.95
  # Added to the confidence needed when the author does not own every owned file.
  non_owner_extra: 0.10
  # null turns this condition off.
  defect_probability: 0.15
  # Where a change of business logic needs a person: critical or everywhere.
  business_logic: critical
  three_runs_over_lines: 1000

model:
  # anthropic, bedrock, vertex, openai or gemini-cli. Keys and addresses come from the environment.
  provider: anthropic
  name: claude-sonnet-5-5
  effort: medium
  # quick shows the model the diff alone. thorough adds context and read-only tools.
  depth: thorough
  # The deadline and the caps hold for one judgement, all its runs together.
  deadline_seconds: 300
  max_cost_usd: 3.00
  # The cap for a model with no known price.
  max_tokens: 1500000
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

review:
  # Also post findings on the lines that they concern.
  inline: false
  # Whether a review that used a private ticket may be shown on a public repository.
  tickets_in_public: false

# Your own cases for `prjudge policy test`.
examples: []
