// The panel with the rebuilt page, before and after a step.
/* global h, fill, toggle, tabAt, Assets, Picture, SelectorBox, inertFrame */
/* exported PageView */

const UNKNOWN_WIDTH = 1280; // for a cassette that does not hold the viewport's size

class PageView {
  #after; // undefined: whichever side has the element that the step reached
  #outlines = true;
  #timer;

  constructor(run) {
    Object.assign(this, { run, assets: new Assets(run), box: new SelectorBox(this) });
    this.sides = ["Before", "After"].map((label, after) => h("button", { onclick: () => this.turn(Boolean(after)) }, label));
    this.url = h("span.line.grow.muted");
    this.size = h("span.id.muted");
    this.notice = h("p.notice", { hidden: "" });
    this.stage = h("div.stage");
    const outlines = toggle("Outlines", true, (on) => {
      this.#outlines = on;
      this.#outline();
    });
    this.enlarge = toggle("Enlarge", false, (on) => this.element.classList.toggle("large", on));
    this.element = h("section.card.page", null,
      h("div.bar", null, this.sides, this.url, this.size, outlines, this.enlarge), this.notice, this.stage, this.box.elements);
    new ResizeObserver(() => this.#fit()).observe(this.stage);
  }

  show(row, after) {
    this.row = row;
    this.#after = after;
    // What a step caused shows that step's page.
    this.step = row?.span ? row : this.run.byId.get(row?.parent);
    this.span = this.step?.span ?? [row?.at, row?.at];
    this.#drawSoon();
  }

  turn(after = this.#after === false) {
    this.#after = after;
    this.#drawSoon();
  }

  clicked(node) {
    this.box.clicked(node);
  }

  // Whether anything was open.
  close() {
    if (this.box.picking) this.box.pick(false);
    else if (this.element.classList.contains("large")) this.enlarge.click();
    else return false;
    return true;
  }

  // The list is painted first, and a key that is held down draws only its last page.
  #drawSoon() {
    this.element.setAttribute("aria-busy", true);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#draw(), 30);
  }

  #tabOn(after) {
    const at = (moment) => tabAt(this.run, moment, this.row.tab, this.span[0]);
    const tab = at(this.span[Number(after)]);
    // A document is first recorded when it has been parsed.
    const loadedAt = tab && !tab.tree().records.length && tab.loadedAt;
    return loadedAt ? at(loadedAt) : tab;
  }

  #reachedIn(tab) {
    return (this.step?.reached ?? []).map((each) => tab?.reached(each)).filter(Boolean);
  }

  #chooseTab() {
    const tab = this.#tabOn(this.#after ?? true);
    const isGone = this.#after === undefined && this.row.reached && !this.#reachedIn(tab).length;
    const before = isGone && this.#tabOn(false);
    const turns = before && this.#reachedIn(before).length > 0;
    this.#after ??= !turns;
    return turns ? before : tab;
  }

  #draw() {
    this.element.removeAttribute("aria-busy");
    const tab = (this.tab = this.row && this.#chooseTab());
    const drawable = tab?.tree().records.length && tab.url !== "about:blank";
    this.sides.forEach((button, side) => {
      button.hidden = this.span[0] === this.span[1];
      button.setAttribute("aria-pressed", Boolean(side) === this.#after);
    });
    this.url.textContent = this.url.title = tab?.url ?? "";
    this.size.textContent = (drawable && tab.size?.join("×")) || "";
    this.picture = null;
    if (drawable) this.#paint(tab);
    else fill(this.stage, h("p", null, this.#whyNot(tab)));
    this.notice.textContent = drawable ? this.#caveats(tab).join(" ") : "";
    this.notice.hidden = !this.notice.textContent;
    const { reached, changed } = this.#outline();
    const isScroll = this.step?.label === "scroll";
    this.picture?.reveal(isScroll ? undefined : reached?.[0] ?? (tab.tree().view.size ? undefined : changed?.[0]));
    this.box.query();
  }

  #paint(tab) {
    const focused = document.activeElement;
    const frame = inertFrame();
    frame.title = "The recorded page";
    this.assets.dark = Boolean(tab.tree().view.dark);
    frame.style.colorScheme = this.assets.dark ? "dark" : "light";
    fill(this.stage, frame);
    this.#fit();
    this.picture = new Picture(frame, tab, tab.id, this).build();
    if (document.activeElement !== focused) focused?.focus({ preventScroll: true }); // a dialog takes it
  }

  #whyNot(tab) {
    if (this.run.metadataOnly) return "This cassette holds metadata only.";
    return tab?.url === "about:blank" ? "The tab was blank at this moment." : "No page was recorded at this moment.";
  }

  #caveats(tab) {
    const { canvases } = tab.tree();
    const lacksCanvas = [...this.picture.elements.keys()].some((node) => node.name === "canvas" && !node.hidden && !canvases.has(node.id));
    return [
      tab.doubts.length > 0 && `This state is in doubt: ${tab.doubts.join("; ")}.`,
      lacksCanvas && "A canvas is left empty. Recording with --keep-screenshots keeps those that can be read.",
    ].filter(Boolean);
  }

  #fit() {
    const { clientWidth, clientHeight, firstChild } = this.stage;
    if (firstChild?.localName !== "iframe" || !clientWidth) return;
    const unknown = Math.max(UNKNOWN_WIDTH, clientWidth);
    const [width, height] = this.tab.size ?? [unknown, (clientHeight * unknown) / clientWidth];
    const scale = Math.min(1, clientWidth / width, clientHeight / height);
    const left = Math.floor((clientWidth - width * scale) / 2);
    Object.assign(firstChild.style, { width: `${width}px`, height: `${height}px`, left: `${left}px`, transform: `scale(${scale})` });
  }

  #outline() {
    const reached = this.#reachedIn(this.tab);
    return {
      changed: this.picture?.mark("changed", (node, tree) => this.#outlines && tree.isChanged(node)),
      reached: this.picture?.mark("reached", (node) => this.#outlines && reached.includes(node)),
    };
  }
}
