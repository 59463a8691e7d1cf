// Search and filters. Without a script the report has no filters, and long lists only in part.
//
// The address holds the view, and the page is always drawn from the address:
//   #q=words&level=error&check=ID&in=FIGURE   the filters
//   #site=NAME&site=NAME                      the open sites
//   #open=all&closed=NAME                     or all of them, but for some
//   #list=...                                 a whole list; see lists.js

const MOST_PRINTED_OPEN = 100;
const FILTERS = ["q", "level", "check", "in"];

const textOf = (elements) => elements.map((one) => one.textContent.toLowerCase()).join(" ");

const form = byId("filters");
const sites = all(".site").map((element) => ({
  element,
  domain: element.dataset.domain,
  text: textOf(all(".summary, .facts, .unchecked", element)),
  findings: all(".finding", element).map((one) => ({
    element: one,
    text: textOf(all(":scope > :not(.why), .id", one)),
    kinds: [`${one.dataset.check}:${one.dataset.level}`, ...wordsOf(one.dataset.folded)].map((kind) => kind.split(":")),
  })),
  everyFinding: [], // from its whole list, once a search has had that unpacked
  matches: [],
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

const noSuchFigure = (key) => ({ key, isUnknown: true, total: 0, listed: new Set() });

let searchIsWhole = false;

// The page shows only some findings of each kind, so a search needs the whole lists.
async function unpackForSearch() {
  searchIsWhole = true;
  for (const site of sites) {
    const template = packedList("findings", site.domain);
    const { check = [], subject, message } = template ? await unpack(template) : {};
    site.everyFinding = check.map((name, row) => ({ check: name, text: `${subject[row]} ${message[row]}`.toLowerCase() }));
  }
  draw();
}

// Words that are a figure's very name ask for its sites, and not for text.
function readFilter(view) {
  const phrase = (view.get("q") ?? "").trim().toLowerCase();
  const labelled = [...cohorts.values()].filter(({ label }) => label.toLowerCase().includes(phrase));
  const named = labelled.find(({ label }) => label.toLowerCase() === phrase);
  return {
    level: view.get("level"),
    check: view.get("check"),
    figures: [view.get("in") && (cohorts.get(view.get("in")) ?? noSuchFigure(view.get("in"))), named].filter(Boolean),
    words: named || !phrase ? [] : phrase.split(/\s+/),
    // A crawler's name also finds the sites of its figures, which may not name it themselves.
    crawlers: labelled.filter(({ key }) => key.toLowerCase().startsWith(`agent:${phrase}:`)),
  };
}

// A check also finds what is folded under another finding. A level alone does not, as in the counts.
function applyFilter(site, { level, check, figures, words, crawlers }) {
  const foundByCrawler = crawlers.some((cohort) => cohort.listed.has(site));
  const missing = foundByCrawler ? [] : words.filter((word) => !site.text.includes(word));
  const hasWords = (text) => missing.every((word) => text.includes(word));
  site.matches = missing.length ? site.everyFinding.filter(({ text }) => hasWords(text)) : [];
  const matched = new Set(site.matches.map((one) => one.check));
  for (const { element, text, kinds } of site.findings) {
    const isOfTheKind = (check ? kinds : kinds.slice(0, 1)).some(
      (kind) => (!check || kind[0] === check) && (!level || kind[1] === level),
    );
    element.hidden = !(isOfTheKind && (hasWords(text) || kinds.some(([name]) => matched.has(name))));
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
  drawList(view);
  if (!form) return;
  const filter = readFilter(view);
  if (filter.words.length && !searchIsWhole) unpackForSearch();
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
  const { command, report } = byId("status").dataset;
  for (const code of all("#cut-figure code")) code.textContent = `${command} ${cohort?.key}`;
  for (const code of all("#cut-site code")) code.textContent = `${report} ${view.getAll("site").at(-1)?.replace(/[^\w.-]/g, "")}`;
  byId("cut-sites").hidden = !(listIsCut && isFiltered(view) && !cohort);
  byId("cut-examples").hidden = !(filter.words.length && document.querySelector(".finding .cut, [data-list=findings][data-cut]"));
  byId("cut-site").hidden = !view.has("site") || Boolean(linkedSite(view));
  drawMatches(shown, filter.words);
}

// Links to the rows that a search found, since most of them may be out of sight.
function drawMatches(shown, words) {
  const links = shown.filter((site) => site.matches.length).flatMap(({ domain, matches }) => {
    const href = `#${new URLSearchParams({ list: "findings", of: domain, find: words.join(" ") })}`;
    return [element("a", `${counted(matches.length, "finding")} of ${domain}`, { href }), " "];
  });
  byId("matches").hidden = !links.length;
  byId("matches").replaceChildren("List what matches: ", ...links);
}

function describe({ level, check, figures, words }, count, cohort) {
  const unknown = figures.find((figure) => figure.isUnknown);
  if (unknown) return `This report has no figure “${unknown.key}”. The address may be from another report.`;
  const terms = [
    ...figures.map((figure) => figure.label),
    check && (cohorts.get(check)?.label ?? check),
    level && (byId("level").selectedOptions[0]?.text ?? level),
    words.length && `“${words.join(" ")}”`,
  ];
  const asked = terms.filter(Boolean).join(" · ");
  if (cohort?.total > count) {
    return `Showing ${number(count)} of the ${counted(cohort.total, "site")}: ${asked}`;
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
  const linked = linkedSite(view)?.element;
  const site = linked && !linked.hidden ? linked.querySelector(".summary") : undefined;
  const asksForList = isFiltered(view) || view.has("site") || view.has("open");
  const target = site ?? (asksForList && byId("sites").querySelector("h2"));
  const section = byId(location.hash.slice(1));
  if (section?.matches("details")) section.open = true;
  if (!target || view.has("list")) return;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

// An entry of the history that has been seen before keeps the place that the reader left it at.
function arrive() {
  const [wasInAList, place] = [byId("list")?.open, scrollY];
  draw();
  if (history.state !== "seen") reveal();
  else if (wasInAList) requestAnimationFrame(() => scrollTo(0, place)); // or Chromium jumps to the anchor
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

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const field = element("textarea", text, { className: "unseen" }); // plain HTTP has no clipboard
    button.after(field);
    field.select();
    isCopied = document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.textContent = isCopied ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = label), 2000);
}

// A list opens above the view, which is as it was when the list is closed.
function showList(address) {
  const view = currentView();
  const asked = new URLSearchParams(address.slice(1));
  for (const name of LIST_PARAMETERS) view.delete(name);
  for (const [name, value] of asked) view.append(name, value);
  go(view, { newStep: true });
}

function searchList({ target }) {
  const view = currentView();
  view.set("find", target.value);
  go(view, { newStep: false });
}

function onClick(event) {
  const control = event.target.closest("a, button, summary");
  if (control?.matches(".copy")) copy(control, control.parentElement.querySelector("code").textContent);
  if (control?.matches("#list-copy")) copy(control, listedAddresses());
  if (control?.matches("#list-download")) downloadList();
  if (control?.matches("#list-more")) drawMoreRows();
  if (control?.matches("#list-close")) showList("#");
  if (control?.matches("[href^='#list=']") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    showList(control.getAttribute("href"));
  }
  if (control?.matches("#clear")) clearFilters();
  if (control?.matches("#expand")) toggleAll();
  if (control?.href === location.href) reveal();
  if (control?.matches(".site > summary")) {
    event.preventDefault();
    toggleSite(control.parentElement);
  }
}

// Paper cannot be clicked, so it gets every site and check open, or is told that it did not.

function openForPrint() {
  const tooMany = shownSites().length > MOST_PRINTED_OPEN;
  const closed = all("main details:not([open], [hidden], .further)");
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
byId("list-search")?.addEventListener("input", searchList);
byId("list")?.addEventListener("close", () => currentView().has("list") && !byId("list").open && showList("#"));
addEventListener("click", onClick);
addEventListener("popstate", arrive);
addEventListener("pageshow", draw); // after the browser has put its own values in the controls
addEventListener("beforeprint", openForPrint);
draw();
reveal();
