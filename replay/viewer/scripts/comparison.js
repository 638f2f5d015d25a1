// Two runs side by side: their aligned steps, and what differs.
/* global h, fill, link, plural, Inspector, VirtualList */
/* exported ComparisonView */

const MOST_DIFFERENCES = 200;

class ComparisonView {
  constructor(runs, { same, steps, differences }) {
    Object.assign(this, { runs, same, differences });
    this.inspectors = runs.map((run) => new Inspector(run, () => this.#name(run)));
    this.pages = this.inspectors.map((inspector) => inspector.page);
    const differing = new Set(differences.map((difference) => difference.step));
    this.steps = [...steps, ["end", "end"]].map((ids, index) => ({ ids, index, tone: differing.has(index) ? "bad" : "" }));
    this.list = new VirtualList("Aligned steps", (step) => this.#view(step), (step) => `#step:${step.index + 1}`);
    this.card = h("section.card.verdict");
    this.entries = differences.slice(0, MOST_DIFFERENCES).map(({ kind, message }, index) =>
      h("a.entry.fail", { href: `#diff:${index + 1}`, title: message }, h("span.pill", null, kind), h("span.line", null, message)));
    this.element = h("main", null,
      h("aside", null,
        h("div.block", null, h("p.caption", null, plural(differences.length, "difference")), this.entries),
        h("div.bar.sides", null, runs.map((run) => this.#name(run))), this.list.element),
      h("div.work", null, this.card, h("div.pair", null, this.inspectors.map((inspector) => inspector.element))));
  }

  // `place` is `diff:1`, `step:3`, or empty for the first difference.
  go(place) {
    const [kind, number] = (place || "diff:1").split(":");
    const named = kind === "diff" ? this.differences[number - 1] : undefined;
    const step = this.steps[named ? Math.max(0, named.step) : number - 1] ?? this.steps[0];
    const shown = named ? [named] : this.differences.filter((difference) => difference.step === step.index);
    this.list.show(this.steps, step);
    this.entries.forEach((entry, index) => entry.setAttribute("aria-current", shown.includes(this.differences[index])));
    this.card.className = `card verdict ${shown.length ? "fail" : "pass"}`;
    fill(this.card, shown.length ? shown.slice(0, MOST_DIFFERENCES).map((difference) => this.#difference(difference))
      : h("h2", null, this.same ? "The two runs are the same." : this.differences.length ? "No difference was found at this step."
        : "No difference was found, but some values could not be compared."));
    this.runs.forEach((run, side) => {
      const row = run.byId.get(named?.[run.side] ?? step.ids[side]);
      this.inspectors[side].show(row, row ?? this.#pageAt(step, run, side));
    });
  }

  // Where a run stood when the other took a step that it did not: just before its own next one.
  #pageAt({ index }, run, side) {
    const { tab, at, span: [moment] = [at] } = this.steps.slice(index).map(({ ids }) => run.byId.get(ids[side])).find(Boolean);
    return { tab, at: moment };
  }

  #name(run) {
    const name = this.runs[0].name === this.runs[1].name ? run.path : run.name;
    return h("div.bar.side.name", { title: run.path }, h("b", null, run.side.toUpperCase()),
      run.verdict && h(`span.pill.${run.verdict}`, null, run.verdict), h("span.line", null, name));
  }

  #difference(difference) {
    const first = difference === this.differences[0];
    return h("div.bar", null, h("span.pill", null, first ? "first difference" : difference.kind), h("h2.grow", null, difference.message),
      this.runs.map((run) => difference[run.side] && h("span.id.muted", null, `${run.side.toUpperCase()} `, link(run, difference[run.side]))));
  }

  #view({ ids, index, tone }) {
    const sides = this.runs.map((run, side) => {
      const row = run.byId.get(ids[side]);
      return h("span.line.side", null, row ? [h("span.title", null, row.group === "calls" ? "" : `${row.label} `, row.title), " ", h("span.muted", null, row.note)] : "—");
    });
    return h(`a.row.calls.${tone}.${tone && "cited"}`, null, h("time", null, `${index + 1} ${tone ? "≠" : "="}`), sides);
  }
}
