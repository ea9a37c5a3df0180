"""Point PR-Agent at the stand-ins: its settings, its model's answer, and the routes that only it calls."""

import base64

from harness import measure
from support.github_rest import REPO, comment_json, commit_json, found, repository_json, user_json

PACKAGE = "pr-agent[github]==0.49.0"
ANSWER = """\
```yaml
review:
  estimated_effort_to_review_[1-5]: 1
  relevant_tests: |
    No
  key_issues_to_review: []
  security_concerns: |
    No
```"""


def review(venv, pull, model, home):
    """One `pr-agent review`, timed. `model` is a ModelServer that gives ANSWER."""
    hub = pull.hub
    settings = {
        "HOME": home,
        "GITHUB__BASE_URL": hub.api_url,
        "GITHUB__USER_TOKEN": hub.env()["GITHUB_TOKEN"],
        "CONFIG__MODEL": "anthropic/claude-sonnet-5",
        "CONFIG__FALLBACK_MODELS": "[]",
        "CONFIG__LOG_LEVEL": "INFO",
        "CONFIG__PROPAGATE_TOOL_ERRORS": "true",
        # LiteLLM would download these. It ships copies of them, and of the tokenizer.
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "TIKTOKEN_CACHE_DIR": next(venv.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")),
        "HF_HUB_OFFLINE": "1",
    }
    hub.requests.clear()
    model.requests.clear()
    command = [venv / "bin/pr-agent", "--pr_url", pull.url, "review"]
    timing = measure(command, settings | model.env(), home, repeat=1, ok=(0,))
    # It swallows most errors, so only its result shows that it did the work.
    [comment], [request] = pull.comments, model.requests
    assert "PR Reviewer Guide" in comment.body, comment.body
    assert all(file["filename"] in request.text for file in _files(hub, None, pull.number))
    return timing


def add_routes(hub):
    pull, issue = REPO + "/pulls/{number}", REPO + "/issues/{number}"
    for method, path, handler in (
        ("GET", "/user", lambda hub, request: user_json(hub, request.token.login)),
        ("GET", REPO, _repository),
        ("GET", REPO + "/languages", lambda *_: {"Python": 1000}),
        ("GET", REPO + "/branches/{branch}", _branch),
        ("GET", REPO + "/commits/{branch}", lambda *asked, branch: _branch(*asked, branch)["commit"]),
        ("GET", REPO + "/contents/{path}", _contents),
        ("GET", REPO + "/contents/{a}/{b}/{path}", _contents),
        ("GET", pull, _pull),
        ("GET", pull + "/commits", _commits),
        ("GET", pull + "/files", _files),
        ("GET", issue + "/comments", _comments),
        ("GET", issue + "/labels", _labels),
        ("PUT", issue + "/labels", _set_labels),
    ):
        hub.route(method, path, handler)
    # Its client follows the address in a comment to edit or delete it.
    hub.route("DELETE", "/things/{number}", _delete_comment)


def _numbered(hub, number):
    return found(hub.issues.get((hub.name, int(number))))


def _repository(hub, request=None):
    return repository_json(hub) | {"url": f"{hub.api_url}/repos/{hub.name}", "default_branch": "main"}


def _branch(hub, request, branch):
    return {"name": branch, "commit": commit_json(hub, found(hub.tip(branch)))}


def _contents(hub, request, **parts):
    path = "/".join(parts.values())
    blob = found(hub.repo.resolve(f"{request.query.get('ref', 'main')}:{path}"))
    content = base64.b64encode(hub.repo.read(blob)).decode()
    return {"type": "file", "path": path, "sha": blob, "encoding": "base64", "content": content}


def _pull(hub, request, number):
    pull, repository = _numbered(hub, number), _repository(hub)
    return {
        "number": pull.number,
        "url": f"{repository['url']}/pulls/{number}",
        "issue_url": f"{repository['url']}/issues/{number}",
        "html_url": pull.url,
        "state": "open",
        "draft": False,
        "title": pull.title,
        "body": pull.body,
        "user": user_json(hub, pull.author),
        "labels": _labels(hub, request, number),
        "changed_files": len(_files(hub, request, number)),
        "base": {"ref": pull.base, "sha": pull.base_tip, "repo": repository},
        "head": {"ref": pull.branch, "sha": pull.head, "repo": repository},
    }


def _commits(hub, request, number):
    pull = _numbered(hub, number)
    return [commit_json(hub, commit) for commit in hub.repo.between(pull.base_tip, pull.head)]


def _files(hub, request, number):
    pull = _numbered(hub, number)
    ends = (pull.base_tip, pull.head)
    words = hub.repo.cached("diff", "--numstat", *ends)
    return [
        {"filename": path, "status": "modified", "additions": int(added), "deletions": int(removed)}
        | {"patch": "@@" + hub.repo.git("diff", *ends, "--", path).partition("\n@@")[2]}
        for added, removed, path in zip(words[::3], words[1::3], words[2::3], strict=True)
    ]


def _comments(hub, request, number):
    return [comment_json(hub, comment) for comment in _numbered(hub, number).comments]


def _delete_comment(hub, request, number):
    found(next((c for pull in hub.pulls for c in pull.comments if c.id == int(number)), None)).delete()


def _labels(hub, request, number):
    return [{"name": name} for name in _numbered(hub, number).labels]


def _set_labels(hub, request, number):
    _numbered(hub, number).labels[:] = request.json
    return _labels(hub, request, number)
