// What attributes do not show: rules that a script has changed, and the live state of controls.
/* global attributeList, branches, changes, doc, ELEMENT, getAttribute, getAttributeNames, hasAttributes,
   noteSource, restyled:writable, ruleText, stale:writable, stateful */

const SMALL_SHEET = 50; // rules; a larger sheet is compared by its length alone
const passwords = new WeakSet();
const closedHosts = new WeakSet(); // of shadow roots that cannot be read

const SHEET_OWNERS = new Set(["style", "link", "svg style"]);
const sheetIndexes = new Map(); // adopted sheet → its place in the document's `sheets`
const originals = new WeakMap(); // sheet of a <style> or <link> → its fingerprint before any script
const cssCache = new WeakMap();
const reachedSheets = new WeakSet(); // those whose rules a script has had in its hands
const reachedOwners = new WeakSet();
let mayHaveMissedScripts = doc.readyState !== "loading" || Boolean(doc.documentElement);
// `document.open()` empties the document and drops every listener, so a script could then reach a sheet untold.
new MutationObserver((records) => (mayHaveMissedScripts ||= records.some((each) => each.removedNodes.length)))
  .observe(doc, { childList: true });
const isAsWritten = (sheet) => !mayHaveMissedScripts && Boolean(sheet.ownerNode) && !reachedSheets.has(sheet);
const rulesText = (sheet, text = (rule) => rule.cssText) => Array.from(sheet.cssRules, text).join("\n");
const fingerprint = (sheet) => (sheet.cssRules.length > SMALL_SHEET ? sheet.cssRules.length : rulesText(sheet));

function cssOf(sheet, print = fingerprint(sheet)) {
  if (!cssCache.has(sheet)) noteSource(sheet.ownerNode?.textContent ?? "");
  if (cssCache.get(sheet)?.print !== print) cssCache.set(sheet, { print, css: rulesText(sheet, ruleText) });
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

// Told just before the script gets the rules.
function noteReached(element) {
  const { sheet } = element;
  if (!sheet || !isAsWritten(sheet)) return;
  reachedSheets.add(sheet);
  reachedOwners.add(element);
  try {
    originals.set(sheet, fingerprint(sheet));
  } catch {
    originals.set(sheet, null);
  }
}

function sheetState(element) {
  const sheet = element.sheet;
  if (!sheet) return {};
  if (sheet.disabled) return { css: "" };
  if (isAsWritten(sheet)) return {};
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

const LONGEST_LABEL = 80;
const isMasked = (field) => (getComputedStyle(field).webkitTextSecurity || "none") !== "none";

// The words that tell a person what a field is for: its label, or else the text just before it.
function fieldLabel(field) {
  const named = field.getRootNode().getElementById?.(getAttribute(field, "aria-labelledby")?.split(" ")[0]);
  const before = field.previousElementSibling ?? field.parentElement?.previousElementSibling;
  const label = field.labels?.[0] ?? named ?? (before?.matches("label, dt, th, legend, span, b, strong") ? before : null);
  const text = label?.textContent.replace(field.localName === "textarea" ? field.textContent : "", "").trim() ?? "";
  return text.length <= LONGEST_LABEL ? text.toWellFormed() : "";
}

// Looked up once, when a field first has a value, since a page's fields are polled.
const descriptions = new WeakMap();
function describedState(field) {
  if (!field.value || !/^(text|search|tel|number|textarea)$/.test(field.type)) return {};
  if (!descriptions.has(field)) descriptions.set(field, isMasked(field) ? { password: true } : { label: fieldLabel(field) });
  const description = descriptions.get(field);
  return description.password || description.label ? description : {};
}

function valueState(control) {
  const value = control.value;
  return value === (control.getAttribute("value") ?? "") ? {} : { value: value.toWellFormed() };
}

function inputState(input) {
  const state = { ...valueState(input), ...describedState(input) };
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
  ["textarea", (area) => ({ ...valueState(area), ...describedState(area) })],
  ["select", valueState],
  ["option", (option) => ({ ...valueState(option), ...disabledState(option), ...(option.selected && { selected: true }) })],
  ["optgroup", disabledState],
  ...[...SHEET_OWNERS].map((name) => [name, sheetState]),
  ["#shadow-root", rootState],
  ["#document", documentState],
]);

// Also notes their length, as the branch's `size`.
function attributesOf(branch) {
  const { node, name } = branch;
  branch.size = 0;
  if (name[0] === "#" || !hasAttributes(node)) return null;
  const attributes = { __proto__: null };
  for (const key of getAttributeNames(node)) {
    // getAttribute lowers the case of its argument, which only setAttributeNS gets around.
    const value = getAttribute(node, key) ?? [...attributeList(node)].find((each) => each.name === key).value;
    attributes[key] = value.toWellFormed();
    branch.size += key.length + value.length;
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
  const state = STATE_READERS.get(branch.name)?.(branch.node) ?? (closedHosts.has(branch.node) ? { closed: true } : {});
  if (!attributesChanged && sameState(state, branch.state)) return;
  branch.state = state;
  changes.push([ELEMENT, branch.id, attributesOf(branch) ?? {}, state]);
  stale = true;
  restyled ||= SHEET_OWNERS.has(branch.name) || branch.name[0] === "#";
}

// A page can have hundreds of sheets. One that no script has reached can only be disabled, which can wait.
function pollState({ everySheet = mayHaveMissedScripts } = {}) {
  for (const branch of stateful) {
    if (everySheet || !SHEET_OWNERS.has(branch.name) || reachedOwners.has(branch.node)) refresh(branch, false);
  }
  refresh(branches.get(doc), false); // last, as it lists the sheets that shadow roots adopted
}
