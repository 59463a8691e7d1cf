"use strict";
// Search and filters. Without this script the report is whole, only not filterable.
//
// The address holds the view, and the page is always drawn from the address:
//   #q=words&level=error&check=ID&in=FIGURE   the filters
//   #site=NAME&site=NAME                      the open sites
//   #open=all&closed=NAME                     or all of them, but for some

const MOST_PRINTED_OPEN = 100;
const FILTERS = ["q", "level", "check", "in"];

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const textOf = (elements) => elements.map((one) => one.textContent.toLowerCase()).join(" ");

const form = byId("filters");
const sites = all(".site").map((element) => ({
  element,
  domain: element.dataset.domain,
  text: textOf(all(".summary, .facts, .unchecked", element)),
  findings: all(".finding", element).map((one) => ({
    element: one,
    text: textOf(all(":scope > :not(.why), .id", one)),
  })),
}));
const cohorts = new Map((form ? all("data", byId("cohorts").content) : []).map(readCohort));

// A cohort is the sites that one figure counts. The list may hold only some of its total.
function readCohort({ value: key, dataset }) {
  const listed = new Set(dataset.sites.split(" ").map((position) => sites[position]));
  return [key, { key, label: dataset.label, total: Number(dataset.total), listed }];
}

// The address

const currentView = () => new URLSearchParams(location.hash.slice(1));
const isFiltered = (view) => FILTERS.some((name) => view.get(name));
const shownSites = () => sites.filter((site) => !site.element.hidden);

function isOpen(site, view) {
  if (view.has("open")) return !view.has("closed", site.domain);
  return view.has("site", site.domain);
}

// A new step is one that Back undoes.
function go(view, { newStep }) {
  for (const [name, value] of [...view]) if (!value) view.delete(name);
  history[newStep ? "pushState" : "replaceState"]("seen", "", `#${String(view) || "sites"}`);
  draw();
}

// Filtering

// Words that are a figure's very name ask for its sites, and not for text.
function readFilter(view) {
  const phrase = (view.get("q") ?? "").trim().toLowerCase();
  const labelled = [...cohorts.values()].filter(({ label }) => label.toLowerCase().includes(phrase));
  const named = labelled.find(({ label }) => label.toLowerCase() === phrase);
  return {
    level: view.get("level"),
    check: view.get("check"),
    figures: [cohorts.get(view.get("in")), named].filter(Boolean),
    words: named || !phrase ? [] : phrase.split(/\s+/),
    // A crawler's name also finds the sites of its figures, which may not name it themselves.
    crawlers: labelled.filter(({ key }) => key.toLowerCase().startsWith(`agent:${phrase}:`)),
  };
}

function applyFilter(site, { level, check, figures, words, crawlers }) {
  const foundByCrawler = crawlers.some((cohort) => cohort.listed.has(site));
  const missing = foundByCrawler ? [] : words.filter((word) => !site.text.includes(word));
  for (const { element, text } of site.findings) {
    const matches =
      (!level || element.dataset.level === level) &&
      (!check || element.dataset.check === check) &&
      missing.every((word) => text.includes(word));
    element.hidden = !matches;
  }
  const needsFinding = level || check || missing.length;
  const hasFinding = site.findings.some((finding) => !finding.element.hidden);
  const inFigures = figures.every((cohort) => cohort.listed.has(site));
  site.element.hidden = !inFigures || Boolean(needsFinding && !hasFinding);
}

// The cohort that a filter asks for and nothing else, if there is one. Its total is then known.
function soleCohort({ level, check, figures, words }) {
  const ofFindings = [check, level].filter(Boolean).join(":");
  const asked = ofFindings ? [...figures, cohorts.get(ofFindings)] : figures;
  return asked.length === 1 && !words.length ? asked[0] : undefined;
}

// Drawing

function draw() {
  const view = currentView();
  for (const site of sites) site.element.open = isOpen(site, view);
  if (!form) return;
  const filter = readFilter(view);
  for (const site of sites) applyFilter(site, filter);
  drawControls(view);
  drawStatus(view, filter);
}

function drawControls(view) {
  for (const control of all("[name]", form)) control.value = view.get(control.name) ?? "";
  byId("clear").hidden = !isFiltered(view);
  if (byId("expand")) byId("expand").textContent = allAreOpen() ? "Close all" : "Open all";
}

function allAreOpen() {
  const shown = shownSites();
  return shown.length > 0 && shown.every((site) => site.element.open);
}

function drawStatus(view, filter) {
  const shown = shownSites();
  const cohort = soleCohort(filter);
  const listIsCut = Boolean(byId("left-to-export"));
  byId("shown").textContent = isFiltered(view) ? describe(filter, shown.length, cohort) : "";

  const hidden = shown.flatMap((site) => site.findings).filter((one) => one.element.hidden);
  byId("hidden-findings").hidden = !hidden.length;
  byId("hidden-findings").textContent =
    `The filter hides ${counted(hidden.length, "other kind")} of finding on these sites.`;

  byId("cut-figure").hidden = !cohort || cohort.total <= shown.length;
  byId("cut-figure").lastChild.textContent = `${byId("status").dataset.command} ${cohort?.key}`;
  byId("cut-sites").hidden = !(listIsCut && isFiltered(view) && !cohort);
  byId("cut-examples").hidden = !(filter.words.length && document.querySelector(".cut"));
  byId("cut-site").hidden = !view.has("site") || Boolean(linkedSite(view));
}

function describe({ level, check, figures, words }, count, cohort) {
  const terms = [
    ...figures.map((figure) => figure.label),
    check && (cohorts.get(check)?.label ?? check),
    level && (byId("level").selectedOptions[0]?.text ?? level),
    words.length && `“${words.join(" ")}”`,
  ];
  const asked = terms.filter(Boolean).join(" · ");
  if (cohort?.total > count) {
    return `Showing ${count.toLocaleString("en")} of the ${counted(cohort.total, "site")}: ${asked}`;
  }
  return count ? `Filtered to ${counted(count, "site")}: ${asked}` : `No site here matches: ${asked}`;
}

function linkedSite(view) {
  const domain = view.getAll("site").at(-1);
  return sites.find((site) => site.domain === domain);
}

// Brings what the address names before the eyes, and the keyboard.
function reveal() {
  const view = currentView();
  const site = linkedSite(view)?.element.querySelector(".summary");
  const asksForList = isFiltered(view) || view.has("site") || view.has("open");
  const target = site ?? (asksForList && byId("sites").querySelector("h2"));
  const section = byId(location.hash.slice(1));
  if (section?.matches("details")) section.open = true;
  if (!target) return;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

// An entry of the history that has been seen before keeps the place that the reader left it at.
function arrive() {
  draw();
  if (history.state !== "seen") reveal();
  history.replaceState("seen", "");
}

// What the reader does

function onFilterInput({ target: control }) {
  const view = currentView();
  const stillTyping = control.name === "q" && view.has("q");
  view.set(control.name, control.value);
  go(view, { newStep: !stillTyping });
  const first = shownSites()[0]?.element ?? byId("status");
  if (first.getBoundingClientRect().top > innerHeight - 80) form.scrollIntoView();
}

function clearFilters() {
  go(new URLSearchParams(), { newStep: true });
  byId("search").focus();
}

function toggleAll() {
  const view = currentView();
  for (const name of ["site", "open", "closed"]) view.delete(name);
  if (!allAreOpen()) view.set("open", "all");
  go(view, { newStep: false });
}

function toggleSite(element) {
  const view = currentView();
  const { domain } = element.dataset;
  const list = view.has("open") ? "closed" : "site";
  const shouldBeListed = list === "closed" ? element.open : !element.open;
  view.delete(list, domain);
  if (shouldBeListed) view.append(list, domain);
  go(view, { newStep: false });
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code); // a page served over plain HTTP has no clipboard
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function onClick(event) {
  const control = event.target.closest("a, button, summary");
  if (control?.matches(".copy")) copy(control);
  if (control?.matches("#clear")) clearFilters();
  if (control?.matches("#expand")) toggleAll();
  if (control?.href === location.href) reveal();
  if (control?.matches(".site > summary")) {
    event.preventDefault();
    toggleSite(control.parentElement);
  }
}

// Paper cannot be clicked, so it gets everything open, or is told that it did not.

function openForPrint() {
  const tooMany = shownSites().length > MOST_PRINTED_OPEN;
  const closed = all("details:not([open], [hidden])");
  const opened = closed.filter((element) => !(tooMany && element.matches(".site")));
  const setPrinting = (printing) => {
    for (const element of opened) element.open = printing;
    if (form) byId("printed-closed").hidden = !(printing && opened.length < closed.length);
  };
  setPrinting(true);
  addEventListener("afterprint", () => setPrinting(false), { once: true });
}

document.documentElement.classList.add("scripted");
byId("search")?.addEventListener("input", onFilterInput);
for (const menu of all("#filters select")) menu.addEventListener("change", onFilterInput);
form?.addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", onClick);
addEventListener("popstate", arrive);
addEventListener("pageshow", draw); // after the browser has put its own values in the controls
addEventListener("beforeprint", openForPrint);
draw();
reveal();
