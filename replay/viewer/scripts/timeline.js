// The timeline, with its search and filters.
/* global h, toggle, labelOf, VirtualList */
/* exported Timeline */

const FILTERS = {
  messages: "Messages", model: "Model", calls: "Calls", actions: "Actions", network: "Network",
  effects: "Effects", console: "Console", pages: "Pages", files: "Files", dom: "DOM", retries: "Retries",
};

const OFF_AT_FIRST = ["files", "dom", "retries"];

class Timeline {
  off = new Set(OFF_AT_FIRST);
  cited = new Set(); // the evidence of the check in view
  #texts = new Map();

  constructor(run) {
    this.run = run;
    this.list = new VirtualList("Timeline", (row) => this.#view(row), (row) => run.address(row.id));
    this.search = h("input", { type: "search", placeholder: "Search  ( / )", "aria-label": "Search", oninput: () => this.show() });
    const present = new Set(run.rows.map((row) => row.group));
    const filters = Object.keys(FILTERS).filter((group) => present.has(group)).map((group) =>
      toggle(FILTERS[group], !this.off.has(group), (on) => {
        this.off[on ? "delete" : "add"](group);
        this.show();
      }));
    this.elements = [h("div.tools", null, h("div.bar", null, this.search), h("div.bar.wrap", null, filters)), this.list.element];
  }

  show(selected = this.list.selected) {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const shown = this.run.rows.filter((row) =>
      (!this.off.has(row.group) || this.cited.has(row.id) || (row === selected && OFF_AT_FIRST.includes(row.group)))
      && words.every((word) => this.#text(row).includes(word)));
    this.list.show(shown, selected);
  }

  #text(row) {
    if (!this.#texts.has(row)) {
      const details = (row.sections ?? []).map((section) => section.text ?? section.pairs?.join(" "));
      this.#texts.set(row, [row.id, row.label, row.title, row.note, ...details].join(" ").toLowerCase());
    }
    return this.#texts.get(row);
  }

  #view(row) {
    const classes = [row.group, row.tone, row.parent && "nested", this.cited.has(row.id) && "cited"];
    return h(`a.row.${classes.filter(Boolean).join(".")}`, null,
      h("time", null, row.at.toFixed(row.at < 100 ? 2 : 0)), labelOf(row),
      h("span.line.grow", null, h("span.title", null, row.title), " ", h("span.muted", null, row.note)),
      (row.during ?? row.parent) && h("span.step", { title: row.during ? "The last step before it" : "Its cause" }, `${row.during ? "after" : "by"} ${row.during ?? row.parent}`),
      h("span.id", null, row.id));
  }
}
