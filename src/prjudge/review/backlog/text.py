"""A ticket as the model reads it: shorter than its JSON, with each change beside the comment that made it."""

from collections import defaultdict

from prjudge.review.backlog.tickets import Json, shortfalls


def ticket_text(context: Json) -> str:
    issue, relations = context["issue"], context["relationships"]
    lines = [_title(issue), *(f"not read: {missing}" for missing in shortfalls(context))]
    fields = [
        (name, issue[name]) for name in ("issue_type", "priority", "categories", "versions", "milestones")
    ]
    fields += [(field["name"], field["value"]) for field in issue["custom_fields"]]
    lines += [f"{name}: {value}" for name, value in fields if value not in (None, "", [])]
    lines += [f"parent: {_title(relations['parent'])}"] if relations["parent"] else []
    lines += [f"child: {_title(other)}" for other in relations["children"]]
    lines += [f"related: {_title(other)}" for other in relations["related"]]
    lines += ["", issue["description"] or ""]
    if (parent := relations["parent"]) and parent["description"]:
        lines += ["", f"--- description of the parent, {parent['key']}", parent["description"]]
    changes = defaultdict(list)
    for log in context["change_logs"]:
        changes[log["comment_id"]].append(
            f"{log['field']}: {log['original_value']!r} -> {log['new_value']!r}"
        )
    for comment in context["comments"]:
        author = (comment["created_user"] or {}).get("name")
        lines += ["", f"--- {comment['created_at']} {author}", *changes[comment["id"]]]
        lines += filter(None, [comment["content"]])
    return "\n".join(lines)


def _title(issue: Json) -> str:
    return f"{issue['key']} [{issue['status']}] {issue['summary']}"
