// The panel with the rebuilt page, its before and after, and the selector box.
/* global h, fill, toggle, tabAt, Assets, Picture, inertFrame, select */
/* exported PageView */

const PAGE_WIDTH = 1280; // a cassette does not hold the window's size
const MOST_MATCHES = 50;

class PageView {
  #after = true;
  #highlight = true;
  #timer;

  constructor(run) {
    this.run = run;
    this.assets = new Assets(run);
    this.sides = ["Before", "After"].map((label, after) => h("button", { onclick: () => this.turn(Boolean(after)) }, label));
    this.url = h("span.line.grow.muted");
    this.notice = h("p.notice", { hidden: "" });
    this.stage = h("div.stage");
    this.selector = h("input", { type: "search", placeholder: "CSS selector: what would a DOM check see?", "aria-label": "Selector", oninput: () => this.#query() });
    this.pierce = h("input", { type: "checkbox", onchange: () => this.#query() });
    this.matches = h("div.matches", { role: "status" });
    const changes = toggle("Changes", true, (on) => {
      this.#highlight = on;
      this.#markChanges();
    });
    const enlarge = toggle("Enlarge", false, (on) => this.element.classList.toggle("large", on));
    this.element = h("section.card.page", null,
      h("div.bar", null, this.sides, this.url, changes, enlarge), this.notice, this.stage,
      h("div.bar", null, this.selector, h("label.bar", { title: "Also search shadow roots and frames" }, this.pierce, "pierce")),
      this.matches);
    new ResizeObserver(() => this.#fit()).observe(this.stage);
  }

  show(row) {
    this.row = row;
    this.turn(true);
  }

  ask(selector, pierce) {
    this.selector.value = selector;
    this.pierce.checked = pierce;
  }

  turn(after = !this.#after) {
    this.#after = after;
    // What a call caused shows that call's page.
    const step = this.row?.span ? this.row : this.run.byId.get(this.row?.parent);
    this.span = step?.span ?? [this.row?.at, this.row?.at];
    this.sides.forEach((button, side) => {
      button.hidden = this.span[0] === this.span[1];
      button.setAttribute("aria-pressed", Boolean(side) === after);
    });
    // The list is painted first, and a key that is held down draws only its last page.
    this.element.setAttribute("aria-busy", true);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#draw(), 30);
  }

  #draw() {
    this.element.removeAttribute("aria-busy");
    this.tab = this.row && tabAt(this.run, this.span[Number(this.#after)], this.row.tab, this.span[0]);
    const drawable = this.tab?.tree().records.length && this.tab.url !== "about:blank";
    const doubts = drawable ? this.tab.doubts : [];
    this.url.textContent = this.url.title = this.tab?.url ?? "";
    this.notice.hidden = !doubts.length;
    this.notice.textContent = `This state is in doubt: ${doubts.join("; ")}.`;
    this.picture = null;
    if (drawable) {
      const frame = inertFrame();
      frame.title = "The recorded page";
      fill(this.stage, frame);
      this.#fit();
      this.picture = new Picture(frame, this.tab, this.tab.id, this.assets).build();
      this.#reveal(this.#markChanges()?.[0]);
    } else {
      fill(this.stage, h("p", null, this.run.metadataOnly ? "This cassette holds metadata only." : "No page was recorded at this moment."));
    }
    this.#query();
  }

  #fit() {
    const { clientWidth, clientHeight, firstChild } = this.stage;
    if (firstChild?.localName !== "iframe" || !clientWidth) return;
    const scale = Math.min(1, clientWidth / PAGE_WIDTH);
    Object.assign(firstChild.style, { width: `${clientWidth / scale}px`, height: `${clientHeight / scale}px`, transform: `scale(${scale})` });
  }

  #reveal(element) {
    element?.scrollIntoView({ block: "nearest", behavior: "instant", container: "nearest" });
  }

  #markChanges() {
    return this.picture?.mark("changed", (node, tree) => this.#highlight && tree.isChanged(node));
  }

  #query() {
    const selector = this.selector.value.trim();
    let found = [];
    fill(this.matches);
    try {
      if (selector && this.picture) {
        found = select(this.tab, selector, this.pierce.checked);
        fill(this.matches, h("b", null, `count ${found.length}`), found.slice(0, MOST_MATCHES).map(PageView.#match));
      }
    } catch (error) {
      fill(this.matches, h("p.notice", null, error.name === "SyntaxError" ? "This is not a valid selector." : error.message));
    }
    const nodes = new Set(found.map((match) => match.node));
    this.#reveal(this.picture?.mark("matched", (node) => nodes.has(node))[0]);
  }

  static #match({ node, text, value, visible }) {
    const told = value === undefined ? `text ${JSON.stringify(text.slice(0, 300))}` : `value ${JSON.stringify(value)}`;
    return h("div.bar", null,
      h(`span.label.${visible ? "pass" : "warn"}`, null, visible ? "visible" : "hidden"),
      h("span.id.muted", null, node.name), h("span.line", { title: told }, told), (node.state.checked || node.state.selected) && h("span.chip", null, "checked"));
  }
}
