// The recorded page as it looked.
/* global Assets, Copy, STATE_ATTRIBUTE, attempt */
/* exported Picture, inertFrame */

const UNSHOWN = /^(\w+ )?(script|noscript|meta|base|link|object|embed|portal|fencedframe|set|animate)$/i;
const ACTIVE = /^(on.*|src|srcset|srcdoc|imagesrcset|href|xlink:href|action|formaction|ping|target|poster|background|data|autofocus|autoplay|loading|sandbox|allow|is|attributionsrc)$/i;
const MARKS = {
  changed: { outline: "3px solid #f59e0b", outlineOffset: "1px" },
  reached: { outline: "6px solid #c026d3", outlineOffset: "-2px" }, // partly inside, where no parent clips it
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
  #states = new Map(); // node → the pseudo-classes that it had
  #revealed;

  // `page` has the `assets`, and hears of each node that is `clicked`.
  constructor(frame, tab, id, page, outerBase, drawn = new Set()) {
    const tree = tab.tree(id);
    const doc = frame.contentDocument;
    doc.open();
    doc.write(Copy.doctype(tree));
    doc.close();
    for (const type of ["click", "auxclick", "submit", "beforeinput"]) doc.addEventListener(type, (event) => event.preventDefault(), true);
    super(tree, doc);
    // A disabled control gets no click.
    doc.addEventListener("pointerup", (event) => page.clicked(this.#nodeOf(event.composedPath()[0])), true);
    doc.addEventListener("keydown", (event) => dispatchEvent(new KeyboardEvent("keydown", event)) || event.preventDefault(), true);
    const url = /^(?!about:)\w+:/.test(tree.url ?? "") ? tree.url : outerBase;
    const base = [...tree.nodes.values()].find((node) => node.name === "base" && node.attributes.href);
    Object.assign(this, { tab, page, assets: page.assets, drawn: drawn.add(id), base: base ? Assets.resolve(base.attributes.href, url) : url });
  }

  build() {
    const { view } = this.tree;
    this.#noteStates(view);
    super.build();
    this.#adopt(this.tree.root, this.doc);
    for (const id of view.modal ?? []) attempt(() => this.#showModal(this.#element(id)));
    // Images, imported sheets and fonts arrive later, and move things.
    this.doc.addEventListener("load", () => this.#settle(), true);
    this.#settle();
    this.doc.fonts.ready.then(() => this.#settle());
    return this;
  }

  #element(id) {
    return this.elements.get(this.tree.nodes.get(id));
  }

  #nodeOf(element) {
    return [...this.elements].find((pair) => pair[1] === element)?.[0];
  }

  #noteStates({ hover, focus, focus_ring: ring }) {
    const note = (nodes, state) => nodes.forEach((node) => this.#states.set(node, `${this.#states.get(node) ?? ""} ${state}`));
    note(this.tree.path(hover), "hover");
    note(this.tree.path(focus), "focus-within");
    note(this.tree.path(focus).slice(0, 1), ring ? "focus focus-visible" : "focus");
  }

  #showModal(dialog) {
    dialog.removeAttribute("open");
    dialog.showModal();
    this.doc.activeElement.blur();
  }

  #settle() {
    // Entrance animations would start again, and many begin unseen.
    for (const animation of this.doc.getAnimations()) attempt(() => animation.finish());
    for (const [id, left, top] of this.tree.view.scrolls ?? []) {
      attempt(() => (this.#element(id) ?? (id === 1 && this.doc.defaultView)).scrollTo({ left, top, behavior: "instant" }));
    }
    this.reveal(this.#revealed);
  }

  // Scrolls as little as it can, so that the page stays where the agent had it.
  reveal(element) {
    this.#revealed = element;
    attempt(() => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const { innerWidth, innerHeight } = element.ownerDocument.defaultView;
      const isLarge = bottom - top > innerHeight / 2 || right - left > innerWidth / 2;
      if (isLarge && right > 0 && bottom > 0 && left < innerWidth && top < innerHeight) return;
      const outer = [];
      for (let box = this.doc.defaultView.frameElement; box; box = box.parentElement) outer.push([box, box.scrollLeft, box.scrollTop]);
      element.scrollIntoView({ block: "nearest", behavior: "instant" });
      for (const [box, ...place] of outer) box.scrollTo(...place); // the viewer itself stays put
    });
  }

  childrenOf(node) {
    return UNSHOWN.test(node.name) || /^(svg )?style$/.test(node.name) ? [] : node.children;
  }

  create(node) {
    const { name, attributes } = node;
    const css = this.#sheetOf(node);
    if (css !== undefined) {
      const style = this.element(name === "link" ? "style" : name, { media: this.assets.media(attributes.media ?? "all") });
      style.textContent = css;
      return style;
    }
    if (UNSHOWN.test(name)) return this.element("template", {});
    const kept = Object.fromEntries(Object.entries(attributes).filter(([key]) => !ACTIVE.test(key)));
    if (kept.style) kept.style = this.assets.css(kept.style, this.base);
    if (kept.media) kept.media = this.assets.media(kept.media);
    if (this.#states.has(node)) kept[STATE_ATTRIBUTE] = this.#states.get(node);
    if (name === "canvas") kept.style = `${kept.style ?? ""}; content: url("${this.#drawing(node)}")`;
    if (/^i?frame$/.test(name)) return this.element(name, { ...kept, sandbox: "allow-same-origin" });
    return this.element(name, { ...kept, ...this.#references(node) });
  }

  // Where no script may run, a canvas has no size of its own. An image in its place has.
  #drawing({ id, attributes: { width, height } }) {
    const body = this.tree.canvases.has(id) && this.tab.run.body(this.tree.canvases.get(id));
    if (body) return Assets.dataUrl("image/png", body);
    const size = `width="${parseInt(width ?? 300) || 0}" height="${parseInt(height ?? 150) || 0}"`;
    return Assets.dataUrl("image/svg+xml", { text: `<svg xmlns="http://www.w3.org/2000/svg" ${size}/>` });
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

  #references({ name, attributes }) {
    const recorded = (references) => references.map((each) => each && this.assets.url(each, this.base)).find(Boolean);
    const href = attributes.href ?? attributes["xlink:href"];
    if (name === "img" || name === "input" || name === "source") {
      const found = { src: name !== "source" && recorded([attributes.src]), srcset: this.assets.srcset(attributes.srcset ?? "", this.base) };
      return Object.fromEntries(Object.entries(found).filter(([, url]) => url));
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
      this.frames.push(new Picture(element, this.tab, node.frame, this.page, this.base, this.drawn).build());
    }
  }

  #adopt(node, root) {
    const { view, root: { state } } = this.tree;
    const adopted = (node.state.adopted ?? []).map((index) => this.assets.css(state.sheets?.[index] ?? "", this.base));
    const asTheBrowser = `:where([${STATE_ATTRIBUTE}~=focus-visible]) { outline: auto 1px -webkit-focus-ring-color }
      ${view.thin_scrollbars ? ":where(*) { scrollbar-width: none }" : ""}`;
    root.adoptedStyleSheets = [`@layer { ${asTheBrowser} }`, ...adopted].map((css) => {
      const sheet = new this.doc.defaultView.CSSStyleSheet();
      sheet.replaceSync(css);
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
