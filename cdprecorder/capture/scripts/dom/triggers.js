// When to look at the document.
/* global branches, catchUp, catchUpSoon, changesWeight:writable, checkNearby, doc, flush, frameOwners, idOf, ifAffordable,
   insertShadowRoot, label, left:writable, observer, parsed:writable, pollState, restyled:writable, SHEET_OWNERS,
   snapshot, stale:writable, unchecked, closedHosts, fieldLabel, isMasked, noteIfScrolled, noteSource, noteView, refresh,
   noteReached, sendView */

let calledSinceInput = false;
let typedInto = null;

function sync() {
  flush(catchUp);
  sendView(true);
}

function syncFully() {
  flush(() => {
    // No event tells of a declarative shadow root, or of a rule edited in a large sheet.
    for (const { node, name } of branches.values()) if (name[0] !== "#") insertShadowRoot(node);
    restyled = true;
    catchUp();
  });
  sendView(true);
}

function finishParsing() {
  if (parsed && branches.size) return syncFully();
  snapshot();
  parsed = true;
}

// The state that a step left is settled before the next one can change it. Typing on is no new step.
function beforeInput(event) {
  if (!event.isTrusted) return;
  const types = event.type === "beforeinput" || event.key?.length === 1;
  if (calledSinceInput || !branches.size || !types || event.target !== typedInto) sync();
  calledSinceInput = false;
  typedInto = types ? event.target : null;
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
  [["scroll", "resize", "focusin", "focusout", "pointerover", "pointerdown"], noteView],
  [["cdprecorder:css"], (event) => noteSource(String(event.detail))],
  [["cdprecorder:sheet"], (event) => noteReached(event.composedPath()[0])],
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
  [["cdprecorder:closed"], ({ submitter: host }) => {
    closedHosts.add(host);
    if (branches.has(host)) queueMicrotask(() => flush(() => branches.has(host) && refresh(branches.get(host), true)));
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

function stopReporting() {
  left = true;
  observer.disconnect();
}

function restart() {
  left = false;
  snapshot();
  for (const node of branches.keys()) noteIfScrolled(node); // while nobody listened
  sendView(true);
}

// A window can outlive its first document.
if (Object.hasOwn(globalThis, "cdprecorderSync") && globalThis.cdprecorderSync.document === doc) {
  globalThis.cdprecorderSync.restart();
} else {
  globalThis.cdprecorderSync = Object.assign(syncFully, { document: doc, lightly: sync, restart, stop: stopReporting });
  globalThis.cdprecorderNode = (id) => frameOwners.get(id);
  globalThis.cdprecorderLabel = label;
  globalThis.cdprecorderId = idOf;
  globalThis.cdprecorderFieldLabel = fieldLabel;
  globalThis.cdprecorderIsMasked = isMasked;

  listen();
  if (parsed) restart();
  else catchUpSoon(1000);
}
