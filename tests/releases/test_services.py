"""The two clients, alone."""

from datetime import UTC, datetime

import pytest

from prjudge.forges import ForgeError
from prjudge.releases import deps_dev, osv
from prjudge.releases.service import Version


@pytest.mark.parametrize(
    ("version", "key", "query"),
    [
        (
            ("npm", "@a/JSONStream", "1.0.0"),
            ("NPM", "@a/JSONStream"),
            {"name": "@a/JSONStream", "ecosystem": "npm"},
        ),
        (("maven", "org.a:b", "1.0"), ("MAVEN", "org.a:b"), {"name": "org.a:b", "ecosystem": "Maven"}),
        (
            ("nuget", "Kite.Core", "1.0.0"),
            ("NUGET", "kite.core"),
            {"name": "Kite.Core", "ecosystem": "NuGet"},
        ),
        (("cargo", "kite", "1.0.0+a"), ("CARGO", "kite"), {"purl": "pkg:cargo/kite@1.0.0%2Ba"}),
        (("composer", "a/b", "v1.0.0"), None, {"name": "a/b", "ecosystem": "Packagist"}),
        (
            ("golang", "a.b/c", "v0.0.0-20200101000000-abcdef012345"),
            None,
            {"name": "a.b/c", "ecosystem": "Go"},
        ),
        (("cocoapods", "Kite", "1.0.0"), None, None),
    ],
)
def test_each_service_gets_the_names_that_it_knows_in_its_own_spelling(services, version, key, query):
    versions = [Version(*version)]
    assert list(deps_dev.published(versions, services.env)) == (versions if key else [])
    osv.advisories(versions, services.env)
    keys = [request["versionKey"] for each in services.deps.exchanges for request in each.body["requests"]]
    assert [(each["system"], each["name"]) for each in keys] == ([key] if key else [])
    assert [each.body["queries"][0]["package"] for each in services.osv.exchanges] == (
        [query] if query else []
    )


def test_a_placeholder_is_no_time(services):
    services.deps.published = {("a", "1"): 0, ("b", "1"): 10**9}
    found = deps_dev.published([Version("npm", name, "1") for name in "ab"], services.env)
    assert found == {Version("npm", "b", "1"): datetime.fromtimestamp(10**9, UTC)}


def test_pages_that_never_end_fail(services):
    services.osv.faults = [{"results": [{"next_page_token": "more"}]}] * 200
    with pytest.raises(ForgeError, match="more than 100 pages"):
        osv.advisories([Version("npm", "a", "1")], services.env)
