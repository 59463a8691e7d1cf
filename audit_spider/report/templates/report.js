"use strict";
// Search and filters. Without this script the report is whole, only not filterable.
const byId = (id) => document.getElementById(id);
const lower = (element) => element.textContent.toLowerCase();
const sites = Array.from(document.querySelectorAll(".site"), (element) => ({
  element,
  text: lower(element.querySelector("summary")) + lower(element.querySelector("aside")),
  findings: Array.from(element.querySelectorAll(".finding"), (one) => ({
    element: one,
    text: lower(one),
  })),
}));

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [level, check, robots] = ["level", "check", "robots"].map((id) => byId(id).value);
  let shown = 0;
  for (const site of sites) {
    const missing = words.filter((word) => !site.text.includes(word));
    for (const { element, text } of site.findings) {
      element.hidden =
        Boolean(level && element.dataset.level !== level) ||
        Boolean(check && element.dataset.check !== check) ||
        !missing.every((word) => text.includes(word));
    }
    const needsFinding = Boolean(level || check || missing.length);
    site.element.hidden =
      Boolean(robots && site.element.dataset.robots !== robots) ||
      (needsFinding && site.findings.every((one) => one.element.hidden));
    if (!site.element.hidden) shown += 1;
  }
  const count = (number) => number.toLocaleString("en");
  byId("shown").value = sites.length > 1 ? `${count(shown)} of ${count(sites.length)} sites` : "";
  byId("no-match").hidden = shown > 0;
}

byId("filters").hidden = false;
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("expand").addEventListener("click", ({ target }) => {
  const open = target.textContent === "Open all";
  for (const { element } of sites) element.open = open && !element.hidden;
  target.textContent = open ? "Close all" : "Open all";
});
for (const link of document.querySelectorAll("[data-show]")) {
  link.addEventListener("click", () => {
    byId("filters").reset();
    byId("check").value = link.dataset.show;
    byId("level").value = link.dataset.level;
    filter();
  });
}

// Paper cannot be clicked, so a short report prints opened.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  const few = sites.filter((site) => !site.element.hidden).length <= 50;
  const closed = few ? ".change:not([open]), .site:not([open])" : ".change:not([open])";
  openedForPrint = document.querySelectorAll(closed);
  for (const element of openedForPrint) element.open = true;
});
addEventListener("afterprint", () => {
  for (const element of openedForPrint) element.open = false;
});
filter();
