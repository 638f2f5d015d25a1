// One frame's recorded tree, in the format that replay/cassette/dom_changes.py describes.
/* exported Tree */

const [INSERT, REMOVE, TEXT, ELEMENT, HIDE, SHOW, FRAME] = [0, 1, 2, 3, 4, 5, 6];

class Tree {
  root = { name: "#document", children: [], attributes: {}, state: {} };
  nodes = new Map([[1, this.root]]);
  changed = new Set(); // the nodes that the marked records touched

  // Throws if the changes do not fit this tree.
  apply(changes, at, marked) {
    const touch = (node) => {
      node.changedAt = at;
      if (marked) this.changed.add(node.name ? node : node.parent);
    };
    for (const [kind, subject, ...details] of changes) {
      const node = this.nodes.get(subject);
      if (kind === INSERT) {
        this.#insert(node, at, ...details).forEach(touch);
      } else if (kind === REMOVE) {
        node.parent.children.splice(Tree.#place(node.parent, node), 1);
        node.parent.changedAt = at;
        node.removed = true;
        if (marked) node.parent.lostChild = true;
      } else if (kind === TEXT) {
        node.text = details[0];
        touch(node);
      } else if (kind === ELEMENT) {
        [node.attributes, node.state] = details;
        touch(node);
      } else if (kind === HIDE || kind === SHOW) {
        const nodes = new Set(subject.map((id) => this.nodes.get(id)));
        for (const each of nodes) {
          Object.assign(each, { hidden: kind === HIDE, changedAt: at });
          if (!each.hidden && !nodes.has(each.parent)) touch(each);
        }
      } else if (kind === FRAME) {
        if (node) node.frame = details[0];
      } else {
        throw new Error(`unknown kind of change ${kind}`);
      }
    }
  }

  // The node and those above it, through shadow roots. Empty if it is not in the document.
  path(id) {
    const path = [];
    for (let node = this.nodes.get(id); node; node = node.parent) path.push(node);
    return path.some((node) => node.removed) ? [] : path;
  }

  // A parent that only lost children is the one place where that can be shown.
  isChanged(node) {
    return this.changed.has(node) || (node.lostChild && !node.children.some((child) => this.changed.has(child)));
  }

  static #place(parent, child) {
    const place = parent.children.lastIndexOf(child);
    if (place < 0) throw new Error("no such child");
    return place;
  }

  #insert(into, at, after, first, entries) {
    const forest = [];
    const open = [{ parent: into, siblings: forest, missing: Infinity }];
    entries.forEach((entry, offset) => {
      const level = open.at(-1);
      const { parent } = level;
      if (!--level.missing) open.pop();
      const node = typeof entry === "string"
        ? { parent, text: entry }
        : { parent, name: entry[0], children: [], attributes: entry[2] ?? {}, state: entry[3] ?? {} };
      this.nodes.set(first + offset, Object.assign(node, { id: first + offset, changedAt: at }));
      if (node.name === "#shadow-root") parent.shadow = node;
      else level.siblings.push(node);
      if (node.name && entry[1]) open.push({ parent: node, siblings: node.children, missing: entry[1] });
    });
    const later = into.children.splice(after ? Tree.#place(into, this.nodes.get(after)) + 1 : 0);
    for (const node of forest.concat(later)) into.children.push(node);
    return forest;
  }
}
