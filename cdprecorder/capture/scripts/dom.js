// Reports one frame's document: a snapshot, then its changes, in the format that
// replay/cassette/dom_changes.py describes. It runs in an isolated world, unseen by the page.
(() => {
  "use strict";

  // A frame's first, blank document can hand its window on to the next one.
  const doc = document;
  if (Object.hasOwn(globalThis, "cdprecorderSync") && globalThis.cdprecorderSync.document === doc) {
    globalThis.cdprecorderSync.restart();
    return;
  }

  const [INSERT, REMOVE, TEXT, ELEMENT, HIDE, SHOW] = [0, 1, 2, 3, 4, 5];
  const DOCUMENT = 1;
  const PREFIXES = new Map([
    ["http://www.w3.org/1999/xhtml", ""],
    ["http://www.w3.org/2000/svg", "svg "],
    ["http://www.w3.org/1998/Math/MathML", "math "],
  ]);
  const OBSERVED = { subtree: true, childList: true, attributes: true, characterData: true };
  const WITH_VISIBILITY = { visibilityProperty: true };
  const DUTY = 0.02; // the share of time that unasked checks of visibility and state may take
  const BURST_MS = 10;
  const SMALL_SHEET = 50; // rules; a larger sheet is compared by its length alone

  // A form's fields shadow its properties (<input name="firstChild">), so ask the prototypes.
  const unbound = (method) => Function.prototype.call.bind(method);
  const getter = (type, name) => unbound(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const [nodeType, nodeName, parentNode, firstChild, lastChild, previousSibling, nextSibling] =
    ["nodeType", "nodeName", "parentNode", "firstChild", "lastChild", "previousSibling", "nextSibling"]
      .map((name) => getter(Node, name));
  const [localName, namespaceURI, shadowRoot, assignedSlot, attributeList] =
    ["localName", "namespaceURI", "shadowRoot", "assignedSlot", "attributes"].map((name) => getter(Element, name));
  const [getAttribute, getAttributeNames, hasAttributes, checkVisibility, matches] =
    ["getAttribute", "getAttributeNames", "hasAttributes", "checkVisibility", "matches"]
      .map((name) => unbound(Element.prototype[name]));

  // The mirror: what the cassette holds for each node. Parents come before their children.
  const texts = new Map(); // node → id
  const branches = new Map(); // element, shadow root or document → { id, node, name, parent, hidden, state }
  const stateful = new Set(); // the branches whose state can change without a mutation
  const frameOwners = new Map(); // id → element
  const passwords = new WeakSet();
  const idOf = (node) => branches.get(node)?.id ?? texts.get(node);
  let nextId = DOCUMENT + 1;

  let changes = [];
  let owners = [];
  let parsed = doc.readyState !== "loading";
  let left = false; // what a page does once it is hidden is not the state that the agent left
  let treeWeight = 0;
  let changesWeight = 0;

  // Stylesheets

  const SHEET_OWNERS = new Set(["style", "link", "svg style"]);
  const sheetIndexes = new Map(); // adopted sheet → its place in the document's `sheets`
  const originals = new WeakMap(); // sheet of a <style> or <link> → its fingerprint before any script
  const cssCache = new WeakMap();
  const rulesText = (sheet) => Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");
  const fingerprint = (sheet) => (sheet.cssRules.length > SMALL_SHEET ? sheet.cssRules.length : rulesText(sheet));

  function cssOf(sheet, print = fingerprint(sheet)) {
    if (typeof print === "string") return print;
    if (cssCache.get(sheet)?.print !== print) cssCache.set(sheet, { print, css: rulesText(sheet) });
    return cssCache.get(sheet).css;
  }

  function originalFingerprint(element, sheet) {
    try {
      // A constructed sheet would refuse @import, with a warning in the page's console.
      if (element.localName === "link" || element.textContent.includes("@import")) return fingerprint(sheet);
    } catch {
      return null; // from another origin, so the page cannot change its rules either
    }
    const copy = new CSSStyleSheet();
    copy.replaceSync(element.textContent);
    return fingerprint(copy);
  }

  function sheetState(element) {
    const sheet = element.sheet;
    if (!sheet) return {};
    if (sheet.disabled) return { css: "" };
    if (!originals.has(sheet)) originals.set(sheet, originalFingerprint(element, sheet));
    if (originals.get(sheet) === null) return {};
    const print = fingerprint(sheet);
    return print === originals.get(sheet) ? {} : { css: cssOf(sheet, print) };
  }

  function rootState(root) {
    const adopted = Array.from(root.adoptedStyleSheets, (sheet) => {
      if (!sheetIndexes.has(sheet)) sheetIndexes.set(sheet, sheetIndexes.size);
      return sheetIndexes.get(sheet);
    });
    return adopted.length ? { adopted } : {};
  }

  function documentState() {
    const state = rootState(doc);
    if (sheetIndexes.size) state.sheets = Array.from(sheetIndexes.keys(), (sheet) => cssOf(sheet));
    if (doc.compatMode === "BackCompat") state.quirks = true;
    return state;
  }

  // What attributes do not show

  function valueState(control) {
    const value = control.value;
    return value === (control.getAttribute("value") ?? "") ? {} : { value: value.toWellFormed() };
  }

  function inputState(input) {
    const state = valueState(input);
    const type = input.type;
    if (type === "password") passwords.add(input);
    if (passwords.has(input)) state.password = true;
    if (type === "checkbox" || type === "radio") {
      if (input.checked) state.checked = true;
      if (input.matches(":indeterminate")) state.indeterminate = true;
    }
    return state;
  }

  const disabledState = (element) => (element.matches(":disabled") ? { disabled: true } : {});
  const STATE_READERS = new Map([
    ["input", inputState],
    ["textarea", valueState],
    ["select", valueState],
    ["option", (option) => ({ ...valueState(option), ...disabledState(option), ...(option.selected && { selected: true }) })],
    ["optgroup", disabledState],
    ...[...SHEET_OWNERS].map((name) => [name, sheetState]),
    ["#shadow-root", rootState],
    ["#document", documentState],
  ]);

  function attributesOf({ node, name }) {
    if (name[0] === "#" || !hasAttributes(node)) return null;
    const attributes = { __proto__: null };
    for (const key of getAttributeNames(node)) {
      // getAttribute lowers the case of its argument, which only setAttributeNS gets around.
      const value = getAttribute(node, key) ?? [...attributeList(node)].find((each) => each.name === key).value;
      attributes[key] = value.toWellFormed();
    }
    return attributes;
  }

  function sameState(a, b) {
    for (const key in a) {
      const same = Array.isArray(a[key])
        ? a[key].length === b[key]?.length && a[key].every((item, index) => item === b[key][index])
        : a[key] === b[key];
      if (!same) return false;
    }
    for (const key in b) if (!(key in a)) return false;
    return true;
  }

  function refresh(branch, attributesChanged) {
    const state = STATE_READERS.get(branch.name)?.(branch.node) ?? {};
    if (!attributesChanged && sameState(state, branch.state)) return;
    branch.state = state;
    changes.push([ELEMENT, branch.id, attributesOf(branch) ?? {}, state]);
    stale = true;
    restyled ||= SHEET_OWNERS.has(branch.name) || branch.name[0] === "#";
  }

  function pollState() {
    for (const branch of stateful) refresh(branch, false);
    refresh(branches.get(doc), false); // last, as it lists the sheets that shadow roots adopted
  }

  // Rules that show or hide an element though neither it nor an ancestor has changed, such as
  // `:checked + .panel`. Watching their subjects saves checking every element at each step.

  const ALWAYS_WATCHED = ["[popover]", "summary", "slot > *", '[style*="var("]'];
  const DECIDING_PROPERTIES = ["display", "visibility", "content-visibility", "all"];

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

  function currentSheets() {
    const sheets = new Set(sheetIndexes.keys());
    for (const { node, name } of stateful) if (SHEET_OWNERS.has(name) && node.sheet) sheets.add(node.sheet);
    return [...sheets];
  }

  // Visibility

  const unchecked = new Set(); // nodes that were added or edited since their visibility was checked
  const watched = new Map(); // branch → how it was last shown
  let watchedSelector = null; // null: not worked out for these sheets; "*": any element could be affected
  let sheets = [];
  let stale = false; // something happened that could affect a watched element
  let restyled = false; // something happened that could affect any element
  let credit = BURST_MS;
  let creditedAt = 0;
  let timer = 0;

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
      for (const sheet of sheets) addSubjects(sheet.cssRules, subjects);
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
    pollState();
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

  function catchUpSoon(delay) {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (left) return;
      if (document !== doc) return;
      // A script can set a value or a rule at any time, with no event to tell of it.
      catchUpSoon(250);
      flush(() => ifAffordable(catchUp));
    }, delay);
  }

  // The tree

  const isText = (type) => type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE;
  const isKept = (node) => nodeType(node) === Node.ELEMENT_NODE || isText(nodeType(node));

  function nearestKept(node, step) {
    do node = step(node);
    while (node && !isKept(node));
    return node;
  }

  // Calls `visit` on each node of a subtree, parents first, with no recursion to run out of.
  function walk(root, visit) {
    const pending = [root];
    while (pending.length) {
      const node = pending.pop();
      if (visit(node) === false) continue;
      for (let child = firstChild(node); child; child = nextSibling(child)) pending.push(child);
      const shadow = nodeType(node) === Node.ELEMENT_NODE && shadowRoot(node);
      if (shadow) pending.push(shadow);
    }
  }

  function forget(node) {
    if (texts.delete(node)) return;
    const branch = branches.get(node);
    if (!branch) return;
    branches.delete(node);
    stateful.delete(branch);
    watched.delete(branch);
    unchecked.delete(node);
    frameOwners.delete(branch.id);
  }

  function addBranch(node, name, parent) {
    const branch = { id: nextId++, node, name, parent, hidden: false, state: null };
    branches.set(node, branch);
    const entry = [name, 0];
    const attributes = attributesOf(branch);
    if (attributes) entry.push(attributes);
    const readState = STATE_READERS.get(name);
    if (readState) {
      stateful.add(branch);
      branch.state = readState(node);
      if (Object.keys(branch.state).length) entry.splice(2, 1, attributes ?? {}, branch.state);
    } else if (name === "iframe" || name === "frame") {
      frameOwners.set(branch.id, node);
      owners.push(branch.id);
    }
    if (name === "#shadow-root") observer.observe(node, OBSERVED);
    return [branch, entry];
  }

  function insert(parent, after, roots) {
    const entries = [];
    changes.push([INSERT, parent.id, after, nextId, entries]);
    const pending = roots.toReversed();
    const parents = roots.map(() => parent);
    while (pending.length) {
      const node = pending.pop();
      const above = parents.pop();
      const type = nodeType(node);
      if (isText(type)) {
        texts.set(node, nextId++);
        entries.push(node.data.toWellFormed());
        continue;
      }
      const isElement = type === Node.ELEMENT_NODE;
      const name = isElement ? (PREFIXES.get(namespaceURI(node)) ?? "other ") + localName(node) : "#shadow-root";
      const [branch, entry] = addBranch(node, name, above);
      for (let child = lastChild(node); child; child = previousSibling(child)) {
        if (isKept(child)) pending.push(child);
      }
      if (isElement && shadowRoot(node)) pending.push(shadowRoot(node));
      entry[1] = pending.length - parents.length;
      while (parents.length < pending.length) parents.push(branch);
      entries.push(entry);
    }
  }

  // Inserts `node` together with the new siblings on both sides of it.
  function insertRun(node) {
    const parent = branches.get(parentNode(node));
    if (!parent || !isKept(node) || idOf(node)) return;
    let before;
    while ((before = nearestKept(node, previousSibling)) && !idOf(before)) node = before;
    const run = [];
    for (; node && !idOf(node); node = nearestKept(node, nextSibling)) run.push(node);
    insert(parent, before ? idOf(before) : 0, run);
  }

  function insertShadowRoot(host) {
    const root = shadowRoot(host);
    if (!root || !branches.has(host) || branches.has(root)) return;
    insert(branches.get(host), 0, [root]);
    unchecked.add(host);
    stale = true;
  }

  // Records tell which nodes to look at; what is sent is how those nodes are now. A moved node is
  // removed, then inserted as new.
  function mirror(records) {
    const removed = new Set();
    const added = new Set();
    const edited = new Set();
    for (const record of records) {
      if (record.type !== "childList") edited.add(record.target);
      else {
        for (const node of record.removedNodes) removed.add(node);
        for (const node of record.addedNodes) added.add(node);
        if (record.target === doc) listen(); // document.open() drops every listener
      }
    }
    for (const node of removed) if (idOf(node)) changes.push([REMOVE, idOf(node)]);
    for (const node of removed) walk(node, forget);
    for (const node of edited) {
      if (texts.has(node)) changes.push([TEXT, texts.get(node), node.data.toWellFormed()]);
      else if (branches.has(node)) refresh(branches.get(node), true);
    }
    for (const node of added) insertRun(node);
    stale = true;
    for (const node of [...edited, ...added]) if (branches.has(node)) unchecked.add(node);
  }

  // Reports

  function label(node) {
    if (nodeType(node) !== Node.ELEMENT_NODE) return nodeName(node);
    const id = getAttribute(node, "id");
    const classes = getAttribute(node, "class")?.match(/\S+/g) ?? [];
    return (id ? `#${id}` : [localName(node), ...classes.slice(0, 2)].join(".")).toWellFormed();
  }

  function countTargets(records) {
    const targets = { __proto__: null };
    for (const record of records) {
      const counts = (targets[label(record.target)] ??= {});
      const count = (key, amount) => amount && (counts[key] = (counts[key] ?? 0) + amount);
      if (record.type === "childList") {
        count("added", record.addedNodes.length);
        count("removed", record.removedNodes.length);
      } else count(record.type === "attributes" ? "attributes" : "text", 1);
    }
    return targets;
  }

  // Returns the weight of the report, in units of about what one node costs a reader.
  function send(isSnapshot, targets) {
    const report = JSON.stringify({ dom: changes, snapshot: isSnapshot, targets, ...(owners.length && { owners }) });
    changes = [];
    owners = [];
    globalThis.cdprecorderReport(report);
    return 4 + report.length / 24;
  }

  function snapshot(targets = {}) {
    if (document !== doc) return;
    observer.disconnect();
    observer.observe(doc, OBSERVED);
    for (const collection of [texts, branches, stateful, frameOwners, sheetIndexes, watched]) collection.clear();
    changes = [];
    owners = [];
    const root = { id: DOCUMENT, node: doc, name: "#document", parent: null, hidden: false, state: {} };
    branches.set(doc, root);
    insert(root, 0, [...doc.childNodes].filter(isKept));
    refresh(root, false);
    sheets = currentSheets();
    watchedSelector = null;
    checkAll();
    treeWeight = send(true, targets);
    changesWeight = 0;
    listen();
    catchUpSoon(250);
  }

  // Sends the mutations so far, and whatever `more` adds once the mirror has caught up with them.
  function flush(more, records = observer.takeRecords()) {
    if (left || document !== doc) return;
    if (!branches.size) return snapshot();
    if (records.length) mirror(records);
    more();
    if (!changes.length) return;
    const targets = parsed ? countTargets(records) : {};
    const outweighed = changesWeight > 2 * Math.max(treeWeight, texts.size + branches.size) + 1000;
    if (outweighed) snapshot(targets);
    else changesWeight += send(false, targets);
  }

  const observer = new MutationObserver((records) => {
    flush(() => ifAffordable(lookAround), records);
  });

  // As `catchUp`, but it leaves a check of every element to the timer or the next sync.
  function lookAround() {
    pollState();
    checkWatched();
  }

  // When to look

  let calledSinceInput = false;
  const sync = () => flush(catchUp);

  function syncFully() {
    flush(() => {
      // No event tells of a declarative shadow root, or of a rule edited in a large sheet.
      for (const { node, name } of branches.values()) if (name[0] !== "#") insertShadowRoot(node);
      restyled = true;
      catchUp();
    });
  }

  function finishParsing() {
    if (parsed && branches.size) return syncFully();
    snapshot();
    parsed = true;
  }

  // The state that a call left is settled before the agent's first input can change it.
  function beforeInput(event) {
    if (event.isTrusted && (calledSinceInput || !branches.size)) sync();
    calledSinceInput &&= !event.isTrusted;
  }

  function afterInput() {
    if (!branches.size) return;
    // In a task of its own, so that the new value follows the record of the action that set it.
    setTimeout(() => flush(pollState));
    stale = true;
  }

  const markStale = () => (stale = true);
  const markRestyled = () => (restyled = true);
  const onLoad = (event) => (restyled ||= SHEET_OWNERS.has(branches.get(event.target)?.name));
  const LISTENERS = [
    [["DOMContentLoaded"], finishParsing],
    [["pointerdown", "keydown", "beforeinput"], beforeInput],
    [["input", "change", "reset"], afterInput],
    [["pointerover", "pointerup", "focusin", "focusout", "beforetoggle", "hashchange"], markStale],
    [["resize", "fullscreenchange"], markRestyled],
    [["animationstart", "animationend", "transitionend"], (event) => {
      if (branches.has(event.target)) unchecked.add(event.target);
      stale = true;
    }],
    [["cdprecorder:sync"], () => {
      sync();
      parsed = calledSinceInput = stale = true;
      setTimeout(() => flush(pollState));
    }],
    [["cdprecorder:shadow"], (event) => {
      const [host] = event.composedPath();
      if (!branches.has(host)) return;
      queueMicrotask(() => flush(() => {
        insertShadowRoot(host);
        ifAffordable(checkNearby);
      }));
    }],
    [["pagehide"], (event) => {
      changesWeight = 0; // a snapshot this late could be taken for the next document's
      if (branches.size) syncFully();
      left = event.isTrusted;
    }],
    [["pageshow"], (event) => {
      if (!left || !event.persisted) return;
      // Chrome tells of the navigation only after this event, and the snapshot has to follow it.
      setTimeout(restart);
    }],
  ];

  function listen() {
    for (const [types, listener] of LISTENERS) {
      for (const type of types) addEventListener(type, listener, { capture: true, passive: true });
    }
    doc.addEventListener("load", onLoad, true); // an element's event does not reach the window
  }

  function stop() {
    left = true;
    observer.disconnect();
  }

  function restart() {
    left = false;
    snapshot();
  }

  globalThis.cdprecorderSync = Object.assign(syncFully, { document: doc, restart, stop });
  globalThis.cdprecorderNode = (id) => frameOwners.get(id);
  globalThis.cdprecorderLabel = label;

  listen();
  if (parsed) snapshot();
  else catchUpSoon(1000);
})();
