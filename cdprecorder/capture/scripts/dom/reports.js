// Sends a snapshot, then changes, in the format that replay/cassette/dom_changes.py describes.
/* global branches, catchUpSoon, changes:writable, changesWeight:writable, checkAll, checkWatched, currentSheets, doc,
   DOCUMENT, frameOwners, getAttribute, insert, isKept, left, listen, localName, mirror, nodeName,
   nodeType, OBSERVED, owners:writable, parsed, pollState, refresh, sheetIndexes, sheets:writable, stateful, texts,
   forgetView, treeWeight:writable, viewReport, watched, watchedSelector:writable, whenIdle */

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

const NODE_LENGTH = 24; // weights are in units of about what one node costs a reader

function weighTree() {
  let length = 0;
  for (const text of texts.keys()) length += text.length;
  for (const { size } of branches.values()) length += size;
  return texts.size + branches.size + length / NODE_LENGTH;
}

// Whether a reader would be better off with a new snapshot. Changes that have built the tree up are not in its way.
function isOutweighed() {
  const outweighs = (times) => changesWeight > times * Math.max(treeWeight, texts.size + branches.size) + 1000;
  if (!outweighs(2)) return false;
  treeWeight = Math.max(treeWeight, weighTree());
  return outweighs(1.5);
}

// Returns the weight of the report.
function send(isSnapshot, targets) {
  const time = performance.timeOrigin + performance.now();
  const report = JSON.stringify({ dom: changes, time, snapshot: isSnapshot, targets, ...(owners.length && { owners }) });
  changes = [];
  owners = [];
  globalThis.cdprecorderReport(report);
  return 4 + report.length / NODE_LENGTH;
}

function sendView(betweenSteps) {
  const report = !left && document === doc && branches.size && viewReport(betweenSteps);
  if (report) globalThis.cdprecorderReport(JSON.stringify({ dom: [], ...report }));
}

function snapshot(targets = {}) {
  if (document !== doc) return;
  observer.disconnect();
  observer.observe(doc, OBSERVED);
  for (const collection of [texts, branches, stateful, frameOwners, sheetIndexes, watched]) collection.clear();
  changes = [];
  owners = [];
  const root = { id: DOCUMENT, node: doc, name: "#document", parent: null, hidden: false, state: {}, size: 0 };
  branches.set(doc, root);
  insert(root, 0, [...doc.childNodes].filter(isKept));
  refresh(root, false);
  sheets = currentSheets();
  watchedSelector = null;
  checkAll();
  treeWeight = send(true, targets);
  changesWeight = 0;
  forgetView();
  sendView(false);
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
  if (isOutweighed()) snapshot(targets);
  else changesWeight += send(false, targets);
}

const observer = new MutationObserver((records) => {
  flush(() => {}, records);
  whenIdle(lookAround);
});

// As `catchUp`, but it leaves a check of every element to the timer or the next sync.
function lookAround() {
  pollState();
  checkWatched();
}
