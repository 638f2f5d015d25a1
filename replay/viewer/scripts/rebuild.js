// Builds a recorded tree into a document, node by node. No recorded HTML is ever parsed.
/* exported Copy, attempt */

const NAMESPACES = {
  html: "http://www.w3.org/1999/xhtml",
  svg: "http://www.w3.org/2000/svg",
  math: "http://www.w3.org/1998/Math/MathML",
  other: "urn:other",
};

// A script can make names and nestings that these calls refuse. The rest of the page is still of use.
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

// An exact copy, for selectors. Its document has no window, so it can neither run nor load anything.
class Copy {
  elements = new Map(); // recorded node → element or shadow root

  constructor(tree, doc = new DOMParser().parseFromString(Copy.doctype(tree), "text/html")) {
    Object.assign(this, { tree, doc });
  }

  static doctype(tree) {
    return tree.root.state.quirks ? "" : "<!doctype html>";
  }

  build() {
    const top = this.doc.createDocumentFragment();
    const pending = [[this.tree.root, top]];
    while (pending.length) {
      const [node, into] = pending.pop();
      const shadow = node.shadow && attempt(() => into.attachShadow({ mode: "open" }));
      if (shadow) {
        this.elements.set(node.shadow, shadow);
        pending.push([node.shadow, shadow]);
      }
      for (const child of this.childrenOf(node)) {
        const made = child.name ? this.create(child) : this.doc.createTextNode(child.text);
        Node.prototype.appendChild.call(into, made); // a form's fields can shadow its methods
        if (!child.name) continue;
        this.elements.set(child, made);
        pending.push([child, made]);
      }
    }
    this.doc.documentElement?.remove();
    attempt(() => this.doc.append(top));
    for (const [node, element] of this.elements) attempt(() => this.restore(node, element));
    return this;
  }

  childrenOf(node) {
    return node.children;
  }

  create(node) {
    return this.element(node.name, node.attributes);
  }

  element(kind, attributes) {
    const [name, space = "html"] = kind.split(" ").reverse();
    const element = attempt(() => this.doc.createElementNS(NAMESPACES[space], name)) ?? this.doc.createElement("span");
    for (const [key, value] of Object.entries(attributes)) attempt(() => element.setAttribute(key, value));
    return element;
  }

  restore({ name, state }, element) {
    if (name === "option") element.selected = Boolean(state.selected);
    if (name === "input") Object.assign(element, { checked: Boolean(state.checked), indeterminate: Boolean(state.indeterminate) });
    if ((name === "input" || name === "textarea") && "value" in state) element.value = state.value;
  }
}
