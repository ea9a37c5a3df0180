# yaml-language-server: $schema=../policies/policy.schema.json
version: 1

protected:
  verdict:
    reason: a mistake here approves what a person should see
    paths:
      - /policies/
      - /src/prjudge/{clearing,decision,judge}.py
      - /src/prjudge/model/data/
      - /src/prjudge/publish/
  installer:
    reason: it runs in every user's job, beside their secrets
    paths: [/bin/install]

critical:
  gates:
    reason: it decides which changes are stopped
    paths: ["/src/prjudge/{gates,git,policy,syntax}/"]

examples:
  - path: src/prjudge/decision.py
    expect: human
