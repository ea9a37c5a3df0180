# Judges pull requests. Require the commit status "prjudge" in your branch rules, and not this job.
name: prjudge

on: # zizmor: ignore[dangerous-triggers] Nothing from a pull request is checked out or run.
  pull_request_target:
    types:
      [opened, synchronize, reopened, ready_for_review, converted_to_draft, edited, closed, assigned, unassigned]
  issue_comment:
    types: [created, edited, deleted]
  workflow_run:
    workflows: [prjudge relay]
    types: [completed]
  merge_group:
  push:
    # Add any other branch that the policy guards, and copy both workflows to it.
    branches: %{branches}
    paths: [.github/prjudge.yml, .github/prjudge.yaml, .github/CODEOWNERS, CODEOWNERS, docs/CODEOWNERS]

permissions: {}

jobs:
  run-prjudge:
    name: runner (do not require this job)
    # Whatever is ignored here never joins the concurrency group, where it would displace a waiting run.
    if: >-
      (github.event_name != 'pull_request_target' || github.event.action != 'edited' || github.event.changes.base)
      && (!endsWith(github.event.action, 'assigned') || github.event.pull_request.user.type == 'Bot')
      && (github.event_name != 'workflow_run' || github.event.workflow_run.conclusion != 'skipped')
      && (github.event_name != 'issue_comment' || (github.event.issue.pull_request
      && (contains(github.event.comment.body, '/prjudge ') || contains(github.event.changes.body.from, '/prjudge '))))
    # Anyone can comment, so a comment's run is in a group of its own.
    concurrency:
      group: >-
        prjudge-${{ github.event.pull_request.number || github.event.workflow_run.pull_requests[0].number
        || github.event.workflow_run.head_sha || github.run_id }}
      cancel-in-progress: false
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read # the change and the policy
      pull-requests: write # the comment and the label
      statuses: write # the required check
    steps:
      - id: prjudge
        uses: %{action}
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          mode: %{mode}
          fail-on: error
      - name: Archive the record
        if: ${{ !cancelled() && steps.prjudge.outputs.record-path }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: prjudge-record-${{ github.run_attempt }}
          path: ${{ steps.prjudge.outputs.record-path }}
