"""The page, in Chromium."""

import random

import pytest

from support.browser import open_page
from support.hostile import SECRET
from support.models import answer
from support.records import HOSTILE, hostile, labelled, many, record, varied

# Every text of the chart that leaves the picture, or touches another text, a curve or a dot.
OVERLAPS = """() => {
    const svg = document.querySelector("svg"), frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].map((t) => [t.textContent, t.getBoundingClientRect()]);
    const dots = [...svg.querySelectorAll("circle")].map((dot) => ["a dot", dot.getBoundingClientRect()]);
    const points = [...svg.querySelectorAll(".curve, .tie")].flatMap((path) =>
        Array.from({length: Math.ceil(path.getTotalLength() / 2)}, (_, step) => {
            const {x, y} = path.getPointAtLength(step * 2).matrixTransform(path.getScreenCTM());
            return ["a line", new DOMRect(x, y, 0, 0)];
        }));
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const inside = (a) =>
        a.left >= frame.left && a.right <= frame.right && a.top >= frame.top && a.bottom <= frame.bottom;
    return texts.flatMap(([name, box]) => [
        ...(inside(box) ? [] : [`${name} is cut`]),
        ...[...texts, ...dots, ...points].filter(([, other]) => other !== box && meet(box, other))
            .map(([other]) => `${name} on ${other}`),
    ]);
}"""


@pytest.fixture(scope="module")
def tab():
    with open_page() as page:
        yield page


@pytest.fixture
def show(tab, report, tmp_path):
    def show(records, width=1280):
        report(records, "--html", tmp_path / "r.html")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((tmp_path / "r.html").as_uri())
        return tab

    return show


def top(page, selector):
    return page.locator(selector).first.bounding_box()["y"]


CHARTS = {
    "ordinary": lambda chance: varied(500, chance),
    "mostly stopped by gates": lambda chance: varied(900, chance, gated=0.9),
    "no gate stops": lambda chance: varied(1500, chance, gated=0, doubt=40),
    "a doubtful model": lambda chance: varied(200, chance, doubt=0.5),
    "capped": lambda chance: varied(900, chance) + many(900, rule="missing-runs"),
    "dots on one spot": lambda chance: labelled(),
    "no model": lambda chance: [record(rule="no-model", lines=n, defect=n % 3 == 0) for n in range(99)],
}


@pytest.mark.parametrize("kind", CHARTS)
def test_no_label_overlaps_another_or_a_curve_and_none_vanishes(show, kind):
    page = show(CHARTS[kind](random.Random(1)))
    wanted = {"20", "100", "500"} | (
        set() if kind == "no model" else {"0.05", "0.1", "0.15", "0.2", "0.3", "0.5"}
    )
    assert wanted <= set(page.locator("svg .label").all_text_contents())
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERLAPS) == []
        assert page.locator(".charted .scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_has_the_search_and_the_top_rule_and_no_filter_is_cut(show, width):
    page = show(varied(500, random.Random(1)), width)
    assert top(page, "[name=text]") < 50
    assert top(page, ".card") < 700
    assert "in force: defect probability ≤ 0.15" in page.inner_text("figcaption")
    assert page.evaluate("""() => [...document.querySelectorAll("select")].every((select) => {
        const given = select.offsetWidth;
        select.style.cssText = "flex: none; max-width: none";
        return given >= select.offsetWidth;
    })""")


def test_hostile_text_stays_text(show, tab, tmp_path):
    events = []
    for kind in ("console", "pageerror", "dialog", "request"):
        tab.on(kind, lambda event: events.append(getattr(event, "url", event)))
    protected = many(3, rule="protected-path", path=f"{HOSTILE}/a", repository=HOSTILE)
    for each in protected:
        each["reasons"][0]["area"] = HOSTILE
    page = show([hostile() | {"pull_request": "javascript:alert(1)"}, *protected, record(answer())])
    assert SECRET not in (tmp_path / "r.html").read_text()
    page.locator("#rows summary").first.click()
    assert page.locator("#rows bdi").first.inner_text().startswith(HOSTILE[:60])
    assert page.locator("img, a:not([href^='#'])").count() == 0
    page.locator(".card:has(pre) a").click()
    assert page.inner_text("#count") == "1 to 3 of 3"
    assert events == [(tmp_path / "r.html").as_uri()]


def test_a_row_is_found_by_any_of_its_files_and_shows_why(show):
    paths = [f"shop/file{number}.py" for number in range(30)]
    reasons = [{"rule": "protected-path", "path": path, "area": "auth"} for path in paths[:20]]
    reasons.append({"rule": "symlink", "path": "link", "message": "it is a link"})
    page = show([record(rule="symlink", paths=paths, reasons=reasons), *many(30, rule="no-model")])
    page.fill("[name=text]", "FILE29")
    assert page.inner_text("#count") == "1 to 1 of 1"
    assert "shop/file29.py" in page.inner_text("#rows")
    page.select_option("[name=rule]", "symlink")
    page.click("#rows summary")
    assert page.inner_text("#rows li") == "symlink in link: it is a link"
    page.select_option("[name=area]", "auth")
    assert page.inner_text("#count") == "No change matches"
    page.select_option("[name=rule]", "")
    assert page.inner_text("#count") == "1 to 1 of 1"
    page.click("#clear")
    assert (page.inner_text("#count"), page.input_value("[name=text]")) == ("1 to 25 of 31", "")


def test_next_scrolls_up_and_back_restores_the_rows(show):
    page = show(labelled(), 390)
    page.select_option("[name=stage]", "pass")
    page.click("#next")
    assert page.inner_text("#count") == "26 to 42 of 42"
    assert 0 < top(page, "#rows tr") < 500
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("[name=stage]"), page.inner_text("#count")) == ("pass", "26 to 42 of 42")
    page.locator(".card a").first.click()
    assert page.inner_text("#count") == "1 to 23 of 23"
    page.go_back()
    page.wait_for_selector("#count:text('26 to 42 of 42')")
