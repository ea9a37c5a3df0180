"use strict";
// The table of changes. Every value goes in as text, and only one page of rows is in the document.
const PAGE_SIZE = 25;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const filters = byId("filters").elements;
const changes = data.rows.map(
  ([head, day, subject, stage, rules, lines, label, details, url, untouched], index) => ({
    head, day, subject, stage, rules, lines, details, url, index,
    outcome: untouched ? "merged untouched" : label,
    words: [head, subject, url, ...details].join("\n").toLowerCase(),
  }),
);
const byAge = (a, b) => (a.day < b.day ? -1 : a.day > b.day ? 1 : a.index - b.index);
const orders = {
  newest: (a, b) => byAge(b, a),
  oldest: byAge,
  largest: (a, b) => b.lines - a.lines,
  smallest: (a, b) => a.lines - b.lines,
};
let matches = [];
let page = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function row(change) {
  const details = change.details.map((text) => element("li", "", text));
  if (/^https?:\/\//.test(change.url)) {
    const link = Object.assign(element("a", "", change.url), { href: change.url, rel: "noreferrer" });
    details.push(element("li", "", link));
  }
  const name = element("small", "", element("code", "", change.head.slice(0, 10)), " ", change.day);
  const summary = element("summary", "", element("bdi", "", change.subject || "(no subject)"), name);
  const result = element("span", `result ${change.stage}`, data.stages[change.stage]);
  const rules = element("small", "", change.rules.filter((rule) => rule !== "no-model").join(", "));
  return element(
    "tr", "",
    element("td", "words", element("details", "", summary, element("ul", "", ...details))),
    element("td", "words", result, rules),
    element("td", "figure lines", change.lines?.toLocaleString("en") ?? ""),
    element("td", change.outcome === "defect" ? "words defect" : "words quiet", change.outcome),
  );
}

function turnTo(number) {
  page = number;
  const start = page * PAGE_SIZE;
  const shown = matches.slice(start, start + PAGE_SIZE);
  const [first, last, total] = [start + 1, start + shown.length, matches.length].map((n) => n.toLocaleString("en"));
  byId("rows").replaceChildren(...shown.map(row));
  byId("count").textContent = shown.length ? `${first} to ${last} of ${total}` : "No change matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE_SIZE >= matches.length;
}

function filter() {
  const words = filters.text.value.toLowerCase().split(/\s+/);
  const [stage, rule, outcome] = [filters.stage.value, filters.rule.value, filters.outcome.value];
  matches = changes.filter(
    (change) =>
      (!stage || change.stage === stage) &&
      (!rule || change.rules.includes(rule)) &&
      (!outcome || change.outcome === outcome) &&
      words.every((word) => change.words.includes(word)),
  );
  matches.sort(orders[filters.order.value]);
  turnTo(0);
}

function offer(select, values, name = (value) => value) {
  select.append(...[...new Set(values)].sort().map((value) => new Option(name(value), value)));
}

offer(filters.stage, Object.keys(data.stages), (stage) => data.stages[stage]);
offer(filters.rule, changes.flatMap((change) => change.rules));
offer(filters.outcome, changes.map((change) => change.outcome));
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
filter();
