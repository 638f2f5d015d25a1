// Which elements are hidden, at a bounded cost to the page.
/* global assignedSlot, branches, changes, checkVisibility, doc, flush, HIDE, idOf, isAsWritten, left, matches, pollState,
   sendView, shadowRoot, SHEET_OWNERS, sheetIndexes, SHOW, stateful, walk */

const WITH_VISIBILITY = { visibilityProperty: true };
const DUTY = 0.02; // the share of time that unasked checks of visibility and state may take
const BURST_MS = 10;
const LONGEST_WAIT_MS = 250; // for the page to be idle

// Rules that show or hide an element though neither it nor an ancestor has changed, such as
// `:checked + .panel`. Watching their subjects saves checking every element at each step.

const ALWAYS_WATCHED = ["[popover]", "summary", "slot > *", '[style*="var("]'];
const DECIDING_PROPERTIES = ["display", "visibility", "content-visibility"]; // `all` shows in each

// For each selector in the list, a simple one that fits its subject by its own name or attributes.
function subjectsOf(selectorText) {
  let flat = selectorText.replace(/\\[\da-f]{1,6} ?|\\./g, "\\").replace(/"[^"]*"/g, "");
  flat = flat.replace(/\[([\w-]+)(?:[~|^$*]?=[^\]]*)?\]/g, "[$1]");
  while (/\([^()]*\)/.test(flat)) flat = flat.replace(/\([^()]*\)/g, "");
  return flat.split(",").flatMap((selector) => {
    const subject = selector.split(/[\s>+~]/).at(-1);
    if (/::part|::details-content/.test(subject)) return subject.includes("::part") ? "[part]" : "details > *";
    if (subject.includes("::") || subject.startsWith(":host")) return [];
    const escaped = /^\.([\w-]+)\\/.exec(subject);
    if (escaped) return `[class*="${escaped[1]}" i]`;
    return /^(?:[.#]?[\w-]+(?=[.#:[]|$)|\[[\w-]+\])/.exec(subject)?.[0] ?? "*";
  });
}

// Throws if a sheet comes from another origin.
function addSubjects(rules, subjects, outer = null, conditional = false) {
  for (const rule of rules) {
    const selector = rule.selectorText ?? outer;
    const values = selector && rule.style ? DECIDING_PROPERTIES.map((name) => rule.style.getPropertyValue(name)).join("") : "";
    if (values && (conditional || outer || values.includes("(") || /[:+~]/.test(selector.replace(/\\./g, "")))) {
      for (const subject of subjectsOf(selector)) subjects.add(subject);
    }
    const inner = rule.styleSheet?.cssRules ?? rule.cssRules;
    const dependent = conditional || rule instanceof CSSContainerRule || rule instanceof CSSScopeRule;
    if (inner?.length) addSubjects(inner, subjects, selector, dependent);
  }
}

const knownSubjects = new WeakMap(); // by sheet

function subjectsIn(sheet) {
  if (isAsWritten(sheet) && knownSubjects.has(sheet)) return knownSubjects.get(sheet);
  const subjects = new Set();
  addSubjects(sheet.cssRules, subjects);
  if (!importsAnother(sheet)) knownSubjects.set(sheet, subjects); // an imported one may still be on its way
  return subjects;
}

function importsAnother({ cssRules }) {
  let first = 0;
  while (cssRules[first] instanceof CSSLayerStatementRule) first++;
  return cssRules[first] instanceof CSSImportRule;
}

function currentSheets() {
  const sheets = new Set(sheetIndexes.keys());
  for (const { node, name } of stateful) if (SHEET_OWNERS.has(name) && node.sheet) sheets.add(node.sheet);
  return [...sheets];
}

const unchecked = new Set(); // nodes that were added or edited since their visibility was checked
const watched = new Map(); // branch → how it was last shown
let watchedSelector = null; // null: not worked out for these sheets; "*": any element could be affected
let sheets = [];
let stale = false; // something happened that could affect a watched element
let restyled = false; // something happened that could affect any element
let credit = BURST_MS;
let creditedAt = 0;
let timer = 0;
const looksWanted = new Set();

function isHidden({ node, parent }) {
  if (checkVisibility(node, WITH_VISIBILITY)) return false;
  // An element with `display: contents` has no box, yet shows what is in it.
  const above = branches.get(assignedSlot(node)) ?? (parent.name === "#shadow-root" ? parent.parent : parent);
  if (above.hidden || (above.name === "details" && !above.node.open)) return true;
  const style = getComputedStyle(node);
  return style.display !== "contents" || style.visibility !== "visible";
}

function checkHidden(candidates) {
  const hidden = [];
  const shown = [];
  for (const branch of candidates) {
    if (branch.name[0] === "#" || isHidden(branch) === branch.hidden) continue;
    branch.hidden = !branch.hidden;
    (branch.hidden ? hidden : shown).push(branch.id);
  }
  if (hidden.length) changes.push([HIDE, hidden]);
  if (shown.length) changes.push([SHOW, shown]);
}

function lookOf(branch) {
  const style = getComputedStyle(branch.node);
  return `${checkVisibility(branch.node)} ${style.display} ${style.visibility} ${style.contentVisibility}`;
}

function watchAmong(candidates) {
  if (watchedSelector === null || watchedSelector === "*") return;
  for (const branch of candidates) {
    if (branch.name[0] === "#") continue;
    const { node, parent } = branch;
    const nearShadow = shadowRoot(node) || (parent.name[0] !== "#" && shadowRoot(parent.node));
    if (nearShadow || matches(node, watchedSelector)) watched.set(branch, lookOf(branch));
  }
}

function startWatching() {
  const subjects = new Set(ALWAYS_WATCHED);
  try {
    for (const sheet of sheets) for (const subject of subjectsIn(sheet)) subjects.add(subject);
  } catch {
    subjects.add("*");
  }
  watchedSelector = subjects.has("*") ? "*" : [...subjects].join();
  watchAmong(branches.values());
  if (watched.size < 100 + branches.size / 4) return;
  watchedSelector = "*"; // checking them all is quicker
  watched.clear();
}

function checkNearby() {
  const found = new Set();
  const roots = [...unchecked].filter((node) => branches.has(node)).sort((a, b) => idOf(a) - idOf(b));
  unchecked.clear();
  for (const root of roots) {
    walk(root, (node) => {
      const branch = branches.get(node);
      if (!branch || found.has(branch)) return false;
      found.add(branch);
    });
  }
  checkHidden(found);
  watchAmong(found);
}

function checkWatched() {
  for (const [branch, look] of watched) if (lookOf(branch) !== look) unchecked.add(branch.node);
  checkNearby();
}

function checkAll() {
  unchecked.clear();
  checkHidden(branches.values());
  stale = restyled = false;
}

function catchUp() {
  pollState({ everySheet: true });
  const latest = currentSheets();
  if (restyled || latest.length !== sheets.length || latest.some((sheet, index) => sheet !== sheets[index])) {
    sheets = latest;
    watched.clear();
    watchedSelector = null;
    checkAll();
  } else if (stale && (watchedSelector === null || watchedSelector === "*")) {
    checkAll();
    if (watchedSelector === null) startWatching();
  } else if (stale) {
    checkWatched();
    stale = false;
  }
}

// Does `work` unless such work has lately taken more than its share of time.
function ifAffordable(work) {
  const now = performance.now();
  credit = Math.min(BURST_MS, credit + (now - creditedAt) * DUTY);
  creditedAt = now;
  if (credit <= 0) return;
  work();
  credit -= performance.now() - now;
}

// A look makes the browser work out styles. A page that is at work would have to wait for that, and then change them.
function whenIdle(look) {
  const isAsked = looksWanted.size > 0;
  looksWanted.add(look);
  if (!isAsked) requestIdleCallback(takeLooks, { timeout: LONGEST_WAIT_MS });
}

function takeLooks() {
  const looks = [...looksWanted];
  looksWanted.clear();
  flush(() => looks.forEach(ifAffordable));
  sendView(false);
}

function catchUpSoon(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (left || document !== doc) return;
    // A script can set a value or a rule at any time, with no event to tell of it.
    catchUpSoon(250);
    whenIdle(catchUp);
  }, delay);
}
