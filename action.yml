name: prjudge
description: Approve safe pull requests, and send the rest to a person. Needs no checkout.
branding:
  icon: check-circle
  color: green

inputs:
  anthropic-api-key:
    description: The model's key. Without a model, only changes to blank lines and plain prose are approved.
    default: ""
  github-token:
    description: Needs `contents` read, and `pull-requests` and `statuses` write.
    default: ${{ github.token }}
  signing-key:
    description: Signs the findings stored in the comment. By default a key is derived from the model's.
    default: ""
  fail-on:
    description: "`needs_human`, or `error` where the commit status is the required check."
    default: needs_human
  mode:
    description: "`enforce`, or `observe` to write only the label, the comment and the record."
    default: enforce
  approve:
    description: Also give an approving review, and dismiss it when it no longer holds.
    default: "false"
  review:
    description: Add a review against the requirements to pull requests that need a person.
    default: "false"
  policy:
    description: "`default` or `strict`, in place of the repository's .github/prjudge.yml."
    default: ""
  extends:
    description: A file outside the workspace with a shared policy, which the repository's own may only tighten.
    default: ""
  provider:
    description: "`anthropic`, `bedrock`, `vertex`, `openai` or `gemini-cli`. Also installs what it needs."
    default: ""
  model:
    description: The model's id, in place of the policy's.
    default: ""
  depth:
    description: "`auto`, `quick` or `thorough`, in place of the policy's."
    default: ""
  pull-request:
    description: The number to judge, for an event that names none.
    default: ""

outputs:
  verdict:
    description: "`approve` or `needs_human`. Empty if the event left nothing to judge."
    value: ${{ steps.judge.outputs.verdict }}
  route:
    description: "`human`, `model` or `inert`."
    value: ${{ steps.judge.outputs.route }}
  layer:
    description: "`machine`, `inert`, `model`, `decision`, `reviewer` or `error`."
    value: ${{ steps.judge.outputs.layer }}
  exit-code:
    description: What `prjudge judge` would exit with, whatever `fail-on` and `mode` say.
    value: ${{ steps.judge.outputs.exit-code }}
  record:
    description: The record as one line of JSON.
    value: ${{ steps.judge.outputs.record }}
  record-path:
    description: A file with the record of each pull request that was judged, one a line.
    value: ${{ steps.judge.outputs.record-path }}

runs:
  using: composite
  steps:
    - name: Install prjudge
      shell: bash
      env:
        INPUT_PROVIDER: ${{ inputs.provider }}
      run: |
        set=$INPUT_PROVIDER
        [[ $set =~ ^[a-z]+$ && -f $GITHUB_ACTION_PATH/requirements/$set.txt ]] || set=base
        bash "$GITHUB_ACTION_PATH/bin/install" "$RUNNER_TEMP/prjudge" "$set"
    - name: Judge
      id: judge
      shell: bash
      env:
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_SIGNING_KEY: ${{ inputs.signing-key }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_APPROVE: ${{ inputs.approve }}
        INPUT_REVIEW: ${{ inputs.review }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_DEPTH: ${{ inputs.depth }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
      # -I and the cd keep whatever the workspace holds out of Python's path and a model command's reach.
      run: |
        cd "$RUNNER_TEMP/prjudge"
        exec bin/python -I -X utf8 -m prjudge.action
