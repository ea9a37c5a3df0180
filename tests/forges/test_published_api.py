"""Our requests and the stand-in's replies, against GitHub's published OpenAPI description and schema."""

import json

import graphql
import pytest
from jsonschema import Draft4Validator

from prjudge.forges import InlineComment, Status
from prjudge.forges.github import queries
from prjudge.pull.subject import pull_subject
from support import github_rest, openapi
from support.github import GitHub
from support.github_graphql import Graph, execute
from support.repos import Special
from support.tools import NODE_MODULES


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A stand-in on which the forge has done all that it can."""
    with GitHub(tmp_path_factory.mktemp("github")) as hub:
        hub.creates_labels = False
        hub.teams["@acme/core"] = ["writer"]
        hub.commit("main", {"CODEOWNERS": "* @writer\n", "lib": Special("160000", "1" * 40), "src/a": "1\n"})
        hub.open_pull({"merged": "1\n"}).merge()
        pull = hub.open_pull({"src/a": "2\n", "logo.png": b"\0"}, author="dependabot[bot]")
        pull.assignees, pull.closes = ["writer"], [hub.open_issue()]
        pull.rebase()
        pull.retarget("main")
        pull.retarget("main", automatic=True)
        pull.thread("src/a", 1, *[("writer", "More")] * 21)
        hub.check_runs[pull.head] = {"lint": "success", "tests": None}
        forge, number = hub.forge(hub.token(sees_teams=True)), pull.number
        forge.me()
        pull_subject(forge, forge.pull(number))
        hub.forge().objects().listing(pull.head)
        hub.forge().objects().sizes([hub.repo.resolve("main:src/a")])
        kept, dropped = (forge.create_comment(number, "Hello").id for _ in range(2))
        forge.comment(forge.update_comment(kept, "Again").id)
        forge.delete_comment(dropped)
        forge.set_status(pull.head, "prjudge", Status("pending", "Wait", pull.url))
        for name in ("one", "two"):
            forge.add_label(number, name)
        forge.remove_label(number, "one")
        review = forge.create_review(number, pull.head, "Fine", True, [InlineComment("src/a", 1, "Here")])
        forge.dismiss_review(number, review.id, "No")
        for read in (
            forge.comments,
            forge.reviews,
            forge.commits,
            forge.moves,
            forge.mergeable,
            forge.threads,
            forge.closing_issues,
        ):
            assert read(number)
        forge.request_review(number, "writer")
        forge.request_review(number, "@acme/core")
        assert forge.moves(number)
        assert forge.pushes(number)
        assert forge.statuses(pull.head, "prjudge")
        assert forge.snapshots("prjudge")
        hub.set_status(pull.activity[0].after, "pending")
        assert forge.earlier_statuses(number, "prjudge")
        assert list(forge.merged_in_full())
        assert forge.repositories("acme")
        assert forge.read_file(hub.name, "src/a", "main")
        hub.tag("v1", annotated=True, published=hub.now(), immutable=True)
        assert forge.action_tag(hub.name, "v1")
        hub.advisories.append(("GHSA-1", "malware", "acme/app@1"))
        assert forge.action_advisories(hub.name, "1")
        hub.branch("release")
        lower = hub.open_pull({"lower": "1\n"}, base="release")
        hub.stack(lower, upper := hub.open_pull({"upper": "1\n"}, base=lower.branch))
        assert forge.pull(upper.number).stack_tip
        assert forge.checks(pull.head)
        assert forge.open_pulls()
        assert forge.queued_pulls("main", pull.enqueue())
        assert forge.can_write("writer")
        assert forge.in_team("@acme/core", "writer")
        assert forge.is_public(hub.name)
        assert forge.issue(hub.name, 3)
        yield hub


@pytest.mark.parametrize("product", ["api.github.com", "ghes-3.17"])
def test_every_rest_route(used, product):
    asked = [request for request in used.requests if request.route]
    ours = {route[:2] for route in github_rest.ROUTES if route[3].__module__ == github_rest.__name__}
    assert {(request.method, request.route) for request in asked} == ours
    for request in asked:
        operation = openapi.operation(request.method, request.route, product)
        assert set(request.query) <= {parameter["name"] for parameter in operation["parameters"]}
        reply = operation["responses"][str(request.reply.status)]
        for part, body in ((operation.get("requestBody"), request.json), (reply, request.reply.body)):
            if isinstance(body, dict | list):
                Draft4Validator(part["content"]["application/json"]["schema"]).validate(body)


def test_every_graphql_query(used):
    published = json.loads((NODE_MODULES / "@octokit/graphql-schema/schema.json").read_bytes())
    schema = graphql.build_client_schema(published.get("data", published), assume_valid=True)
    asked = [request for request in used.requests if request.path == "/graphql"]
    texts = "".join(request.json["query"] for request in asked)
    written = [text for name, text in vars(queries).items() if name.isupper() and isinstance(text, str)]
    assert [text for text in written if text not in texts] == []
    for request in asked:
        query, variables = request.json["query"], request.json["variables"]
        real = graphql.graphql_sync(
            schema, query, Graph(used, request.token).root(), variable_values=variables
        )
        assert real.errors is None
        assert {"data": real.data} == execute(Graph(used, request.token).root(), query, variables)
