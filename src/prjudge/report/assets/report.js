"use strict";
// The table of changes. Every value goes in as text, and only one page of rows is in the document.
// The filters and the page's number live in the address, so Back, a reload and a link all restore them.
const PAGE_SIZE = 25;
const MOST_PATHS = 8;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const filters = byId("filters").elements;
const fields = [...filters].filter((field) => field.name);
const texts = (numbers) => numbers.map((number) => data.texts[number]);
const changes = data.rows.map(([names, stage, lines, causes, ...lists], index) => {
  const [head, day, subject, url, repo] = texts(names);
  const [outcomes, details, paths] = lists.map(texts);
  const words = [head, subject, url, ...details, ...paths].join("\n").toLowerCase();
  return { head, day, subject, url, repo, stage, lines, causes: causes.map(texts), outcomes, details, paths, words, index };
});
const byAge = (a, b) => (a.day < b.day ? -1 : a.day > b.day ? 1 : a.index - b.index);
const orders = {
  "": (a, b) => byAge(b, a),
  oldest: byAge,
  largest: (a, b) => b.lines - a.lines,
  smallest: (a, b) => a.lines - b.lines,
};
let words = [];
let matches = [];
let page = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const isWanted = ([rule, area]) =>
  (!filters.rule.value || rule === filters.rule.value) && (!filters.area.value || area === filters.area.value);
const firstThose = (items, test) => [...items.filter(test), ...items.filter((item) => !test(item))];

function row(change) {
  const isFound = (path) => words.some((word) => path.toLowerCase().includes(word));
  const paths = firstThose(change.paths, isFound);
  const notes = firstThose(change.details, (text) => text.startsWith(filters.rule.value));
  if (paths.length) {
    const more = paths.length > MOST_PATHS ? ` and ${paths.length - MOST_PATHS} more` : "";
    notes.push(`files: ${paths.slice(0, MOST_PATHS).join(", ")}${more}`);
  }
  const details = notes.map((text) => element("li", "", text));
  if (/^https?:\/\//.test(change.url)) {
    const link = Object.assign(element("a", "", change.url), { href: change.url, rel: "noreferrer" });
    details.push(element("li", "", link));
  }
  const about = [change.day, !filters.repo.hidden && change.repo, paths.find(isFound)].filter(Boolean);
  const name = element("small", "", element("code", "", change.head.slice(0, 10)), " ", about.join(" · "));
  const summary = element("summary", "", element("bdi", "", change.subject || "(no subject)"), name);
  const result = element("span", `result ${change.stage}`, data.stages[change.stage]);
  const causes = firstThose(change.causes, isWanted).map(([rule, area]) => (area ? `${rule} (${area})` : rule));
  const [outcome, ...others] = change.outcomes;
  return element(
    "tr", "",
    element("td", "words", element("details", "", summary, element("ul", "", ...details))),
    element("td", "words", result, element("small", "", causes.join(", "))),
    element("td", "figure lines", change.lines?.toLocaleString("en") ?? ""),
    element("td", outcome === "defect" ? "words defect" : "words quiet", outcome, element("small", "", others.join(", "))),
  );
}

function turnTo(number) {
  page = Math.max(Math.min(number, Math.ceil(matches.length / PAGE_SIZE) - 1), 0);
  const start = page * PAGE_SIZE;
  const shown = matches.slice(start, start + PAGE_SIZE);
  const [first, last, total] = [start + 1, start + shown.length, matches.length].map((n) => n.toLocaleString("en"));
  byId("rows").replaceChildren(...shown.map(row));
  byId("count").textContent = shown.length ? `${first} to ${last} of ${total}` : "No change matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE_SIZE >= matches.length;
}

function filter() {
  words = filters.text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [stage, outcome, repo] = [filters.stage.value, filters.outcome.value, filters.repo.value];
  const [byCause, only] = [filters.rule.value || filters.area.value, filters.only.checked];
  matches = changes.filter(
    (change) =>
      (!stage || change.stage === stage) &&
      (!repo || change.repo === repo) &&
      (!outcome || change.outcomes.includes(outcome)) &&
      (!byCause || change.causes.some(isWanted)) &&
      (!only || change.causes.length === 1) &&
      words.every((word) => change.words.includes(word)),
  );
  matches.sort(orders[filters.order.value]);
  byId("clear").disabled = !chosen().length;
}

function chosen() {
  return [...new FormData(byId("filters"))].filter(([, value]) => value);
}

function show(number) {
  turnTo(number);
  const state = new URLSearchParams(page ? [...chosen(), ["page", page + 1]] : chosen());
  history.replaceState(null, "", `#${state}`);
  byId("changes").scrollIntoView();
}

function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const field of fields) {
    if (field.type === "checkbox") field.checked = state.has(field.name);
    else field.value = state.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  filter();
  turnTo((parseInt(state.get("page")) || 1) - 1);
}

function offer(select, values, name = (value) => value) {
  const options = [...new Set(values)].filter(Boolean).sort();
  select.append(...options.map((value) => new Option(name(value), value)));
  select.hidden = options.length < (select === filters.repo ? 2 : 1);
}

function onClick(selector, act) {
  for (const node of document.querySelectorAll(selector)) {
    node.addEventListener("click", (event) => (event.preventDefault(), act(node)));
  }
}

offer(filters.repo, changes.map((change) => change.repo));
offer(filters.stage, Object.keys(data.stages), (stage) => data.stages[stage]);
offer(filters.rule, changes.flatMap((change) => change.causes.map(([rule]) => rule)));
offer(filters.area, changes.flatMap((change) => change.causes.map(([, area]) => area)));
offer(filters.outcome, changes.flatMap((change) => change.outcomes));
for (const field of fields) field.addEventListener("input", () => (filter(), show(0)));
byId("filters").addEventListener("submit", (event) => (event.preventDefault(), show(0)));
onClick("#clear", () => (byId("filters").reset(), filter(), show(0)));
onClick("#previous", () => show(page - 1));
onClick("#next", () => show(page + 1));
// A jump to a section leaves the filters in the address.
onClick("nav a", (link) => byId(link.hash.slice(1)).scrollIntoView());
onClick(".card a", (link) => (history.pushState(null, "", link.hash), restore(), byId("changes").scrollIntoView()));
addEventListener("hashchange", restore);
addEventListener("pageshow", restore);
restore();
if (chosen().length) byId("changes").scrollIntoView();
