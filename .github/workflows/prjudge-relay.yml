# A review runs the pull request's own copy of a workflow, and Dependabot's runs may get no secrets.
# So this one does nothing but finish, which starts prjudge.yml from the default branch.
name: prjudge relay

on:
  pull_request_review:
    types: [submitted, dismissed]
  pull_request:
    types: [opened, synchronize, reopened]

permissions: {}

jobs:
  relay:
    name: relay (do not require this job)
    # With an App's token, prjudge's own approvals and dismissals are events too, and could loop.
    if: >-
      (github.event_name == 'pull_request_review' && github.event.review.state != 'commented'
      && !(startsWith(github.event.review.body, '<!-- prjudge ')
      && github.event.sender.login == github.event.review.user.login))
      || (github.event_name == 'pull_request' && github.event.pull_request.user.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: "true"
