// Builds a recorded tree into a document, node by node. No recorded HTML is ever parsed.
/* global Assets */
/* exported Copy, Picture, inertFrame */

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

const UNSHOWN = /^(\w+ )?(script|noscript|meta|base|link|object|embed|portal|fencedframe|set|animate)$/i;
const ACTIVE = /^(on.*|src|srcset|srcdoc|imagesrcset|href|xlink:href|action|formaction|ping|target|poster|background|data|autofocus|autoplay|loading|sandbox|allow|is|attributionsrc)$/i;
const MARKS = {
  changed: { outline: "3px solid #f59e0b", outlineOffset: "1px" },
  matched: { outline: "4px solid #2f62d6", outlineOffset: "2px" },
};

// Without `allow-scripts` nothing in it runs. The same origin is what lets the viewer build into it.
function inertFrame(doc = document) {
  const frame = doc.createElement("iframe");
  frame.setAttribute("sandbox", "allow-same-origin");
  return frame;
}

// A copy to look at, in a frame from `inertFrame`, with the recorded files in place of every URL.
class Picture extends Copy {
  frames = [];
  #marks = new Map();

  constructor(frame, tab, id, assets, outerBase, drawn = new Set()) {
    const tree = tab.tree(id);
    const doc = frame.contentDocument;
    doc.open();
    doc.write(Copy.doctype(tree));
    doc.close();
    for (const type of ["click", "auxclick", "submit"]) doc.addEventListener(type, (event) => event.preventDefault(), true);
    super(tree, doc);
    const url = /^(?!about:)\w+:/.test(tree.url ?? "") ? tree.url : outerBase;
    const base = [...tree.nodes.values()].find((node) => node.name === "base" && node.attributes.href);
    Object.assign(this, { tab, assets, drawn: drawn.add(id), base: base ? Assets.resolve(base.attributes.href, url) : url });
  }

  build() {
    super.build();
    this.#adopt(this.tree.root, this.doc);
    // Entrance animations would start again, and many begin unseen.
    for (const animation of this.doc.getAnimations()) attempt(() => animation.finish());
    return this;
  }

  childrenOf(node) {
    return UNSHOWN.test(node.name) || /^(svg )?style$/.test(node.name) ? [] : node.children;
  }

  create(node) {
    const { name, attributes } = node;
    const css = this.#sheetOf(node);
    if (css !== undefined) {
      const style = this.element(name === "link" ? "style" : name, { media: attributes.media ?? "all" });
      style.textContent = css;
      return style;
    }
    if (UNSHOWN.test(name)) return this.element("template", {});
    const kept = Object.fromEntries(Object.entries(attributes).filter(([key]) => !ACTIVE.test(key)));
    if (kept.style) kept.style = this.assets.css(kept.style, this.base);
    if (/^i?frame$/.test(name)) return this.element(name, { ...kept, sandbox: "allow-same-origin" });
    return this.element(name, { ...kept, ...this.#references(node) });
  }

  #sheetOf({ name, attributes, state, children }) {
    if (name === "style" || name === "svg style") {
      return this.assets.css(state.css ?? children.map((child) => child.text ?? "").join(""), this.base);
    }
    const rel = name === "link" ? (attributes.rel ?? "").toLowerCase().split(/\s+/) : [];
    if (!rel.includes("stylesheet") || rel.includes("alternate") || "disabled" in attributes) return undefined;
    const href = attributes.href ?? "";
    if ("css" in state) return this.assets.css(state.css, Assets.resolve(href, this.base));
    return /^data:/i.test(href) ? `@import ${JSON.stringify(href)};` : this.assets.sheet(href, this.base);
  }

  #references({ name, attributes, parent }) {
    const recorded = (references) => references.map((each) => each && this.assets.url(each, this.base)).find(Boolean);
    const href = attributes.href ?? attributes["xlink:href"];
    if (name === "img" || name === "input") {
      // Of the candidates, the one that the browser chose is the one that was recorded.
      const sets = parent.name === "picture" ? parent.children.map((child) => child.attributes?.srcset) : [attributes.srcset];
      const candidates = sets.flatMap((set) => set?.split(",").map((each) => each.trim().split(/\s/)[0]) ?? []);
      const src = recorded([...candidates.filter((each) => !each.startsWith("data:")), attributes.src]);
      return src ? { src } : {};
    }
    if (name === "video" && attributes.poster) return { poster: recorded([attributes.poster]) ?? "" };
    if (href === undefined) return {};
    return { href: name === "a" || name === "area" || name === "svg a" ? "#" : recorded([href]) ?? "#" };
  }

  restore(node, element) {
    super.restore(node, element);
    if (node.name === "#shadow-root") this.#adopt(node, element);
    if ("popover" in node.attributes && !node.hidden) element.showPopover();
    if (node.frame && element.contentDocument && !this.drawn.has(node.frame)) {
      this.frames.push(new Picture(element, this.tab, node.frame, this.assets, this.base, this.drawn).build());
    }
  }

  #adopt(node, root) {
    root.adoptedStyleSheets = (node.state.adopted ?? []).map((index) => {
      const sheet = new this.doc.defaultView.CSSStyleSheet();
      sheet.replaceSync(this.assets.css(this.tree.root.state.sheets?.[index] ?? "", this.base));
      return sheet;
    });
  }

  // Outlines the elements for which `wanted(node, tree)` holds, and gives them. An animation does
  // that without touching their attributes, and reaches into shadow roots.
  mark(kind, wanted) {
    for (const animation of this.#marks.get(kind) ?? []) animation.cancel();
    const found = [...this.elements]
      .filter(([node, element]) => wanted(node, this.tree) && !node.hidden && typeof element.animate === "function")
      .map(([, element]) => element);
    this.#marks.set(kind, found.slice(0, 500).map((element) => element.animate(MARKS[kind], { fill: "forwards" })));
    return found.concat(this.frames.flatMap((frame) => frame.mark(kind, wanted)));
  }
}
