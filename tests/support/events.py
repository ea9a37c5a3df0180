"""GitHub's events as (name, payload), for things that happen on the stand-in."""

import json
import os


def runner_env(hub, event, folder):
    """What the runner tells a step. The event, `output` and `summary` are files in the folder."""
    name, payload = event
    (folder / "event.json").write_text(json.dumps(payload))
    return {
        "PATH": os.environ["PATH"],
        "GITHUB_API_URL": hub.api_url,
        "GITHUB_SERVER_URL": hub.url,
        "GITHUB_REPOSITORY": hub.name,
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_OUTPUT": str(folder / "output"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "RUNNER_TEMP": str(folder),
    }


def _repository(hub):
    owner, name = hub.name.split("/")
    return {
        "full_name": hub.name,
        "name": name,
        "owner": {"login": owner},
        "default_branch": hub.default_branch,
    }


def pull_request(pull, action="opened", name="pull_request_target", sender=None, **more):
    about = {
        "number": pull.number,
        "user": {"login": pull.author},
        "merged": pull.state == "MERGED",
        "head": {"sha": pull.head, "ref": pull.branch},
        "base": {"sha": pull.base_tip, "ref": pull.base},
    }
    if pull.stack_base:
        about["stack"] = {"base": {"ref": pull.stack_base}}
    payload = {"action": action, "number": pull.number, "pull_request": about, **more}
    return name, payload | {"sender": {"login": sender or pull.author}, "repository": _repository(pull.hub)}


def comment(said, action="created"):
    return "issue_comment", {
        "action": action,
        "issue": {"number": said.issue.number, "pull_request": {"html_url": said.issue.url}},
        "comment": {"body": said.body, "user": {"login": said.author}},
        "sender": {"login": said.author},
        "repository": _repository(said.issue.hub),
    }


def relay(pull, conclusion="success"):
    listed = [] if pull.fork else [{"number": pull.number}]
    run = {"head_sha": pull.head, "conclusion": conclusion, "pull_requests": listed}
    return "workflow_run", {"action": "completed", "workflow_run": run, "repository": _repository(pull.hub)}


def push(hub, before, branch="main"):
    moved = {"ref": f"refs/heads/{branch}", "before": before, "after": hub.tip(branch)}
    return "push", moved | {"repository": _repository(hub)}


def merge_group(commit, branch="main"):
    group = {"head_sha": commit, "base_ref": f"refs/heads/{branch}"}
    return "merge_group", {"action": "checks_requested", "merge_group": group}


def schedule(hub):
    return "schedule", {"schedule": "23 */6 * * *", "repository": _repository(hub)}
