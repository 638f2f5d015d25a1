// From mutation records to changes of the mirror.
/* global attributesOf, branches, changes, closedHosts, doc, firstChild, frameOwners, idOf, INSERT, lastChild, listen, localName,
   namespaceURI, nextId:writable, nextSibling, nodeType, noteDialog, noteView, OBSERVED, observer, owners, parentNode, previousSibling,
   refresh, REMOVE, shadowRoot, stale:writable, STATE_READERS, stateful, TEXT, texts, unchecked, watched */

const PREFIXES = new Map([
  ["http://www.w3.org/1999/xhtml", ""],
  ["http://www.w3.org/2000/svg", "svg "],
  ["http://www.w3.org/1998/Math/MathML", "math "],
]);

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

// What the mirror holds below a node that it lacks was moved there, and so has a removal of its own.
function forget(node) {
  const branch = branches.get(node);
  if (texts.delete(node) || !branch) return false;
  branches.delete(node);
  stateful.delete(branch);
  watched.delete(branch);
  unchecked.delete(node);
  frameOwners.delete(branch.id);
}

function addBranch(node, name, parent) {
  const branch = { id: nextId++, node, name, parent, hidden: false, state: null, size: 0 };
  branches.set(node, branch);
  const entry = [name, 0];
  const attributes = attributesOf(branch);
  if (attributes) entry.push(attributes);
  const readState = STATE_READERS.get(name);
  if (readState) {
    stateful.add(branch);
    branch.state = readState(node);
    if (Object.keys(branch.state).length) entry.splice(2, 1, attributes ?? {}, branch.state);
  } else if (closedHosts.has(node)) {
    entry.splice(2, 1, attributes ?? {}, { closed: true });
  } else if (name === "iframe" || name === "frame") {
    frameOwners.set(branch.id, node);
    owners.push(branch.id);
  }
  if (name === "dialog") noteDialog(node);
  if (name === "#shadow-root") {
    observer.observe(node, OBSERVED);
    node.addEventListener("scroll", noteView, { capture: true, passive: true }); // it does not leave the root
  }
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
    if (branches.get(node)?.name === "dialog") noteDialog(node);
  }
  for (const node of added) insertRun(node);
  stale = true;
  for (const node of [...edited, ...added]) if (branches.has(node)) unchecked.add(node);
}
