// One run: its checks and signs, its timeline, and the row in view.
/* global h, fill, link, code, Timeline, Inspector */
/* exported RunView */

const MOST_EVIDENCE = 30;

class RunView {
  constructor(run) {
    Object.assign(this, { run, timeline: new Timeline(run), inspector: new Inspector(run) });
    this.list = this.timeline.list;
    this.pages = [this.inspector.page];
    this.card = h("section.card.verdict", { hidden: "" });
    this.entries = run.checks.map((check, index) =>
      h(`a.entry.${check.verdict}`, { href: run.address(`check:${index + 1}`), title: check.message },
        h("span.pill", null, check.verdict), h("span.line", null, h("b", null, check.kind), " ", check.message)));
    const signs = run.signs.map(([party, text, [id = "end", ...more]]) =>
      h("a.entry.warn", { href: run.address(id), title: text }, h("span.pill", null, party),
        h("span.line.grow", null, text), more.length > 0 && h("span.muted", null, `+${more.length}`)));
    const block = (caption, entries) => entries.length > 0 && h("div.block", null, h("p.caption", null, caption), entries);
    this.element = h("main", null,
      h("aside", null, block("Checks", this.entries), block("Signs of trouble", signs), this.timeline.elements),
      h("div.work", null, this.card, this.inspector.element));
  }

  // `place` is an evidence id, `check:2`, `check:2/call:3`, or empty for where trouble starts.
  go(place) {
    const { checks, byId, signs, rows } = this.run;
    const [, number, id] = /^(?:check:(\d+)\/?)?(.*)$/s.exec(place);
    const cites = (check) => check.verdict !== "pass" && (!id || check.evidence.includes(id));
    const chosen = checks[number - 1] ?? (this.check ? null : checks.find((check) => check.verdict === "fail" && cites(check)) ?? checks.find(cites));
    if (chosen) this.#showCheck(chosen);
    const cited = chosen?.evidence.map((each) => byId.get(each)).filter(Boolean) ?? [];
    const opening = chosen ? cited.findLast((row) => row.group === "calls" && chosen.kind === "dom") ?? cited[0]
      : byId.get(signs[0]?.[2][0]) ?? rows.find((row) => row.group === "calls" || (row.group === "actions" && row.label !== "navigate"));
    const row = (id ? byId.get(id) : opening) ?? (id ? null : byId.get("end"));
    // A check of the final page is best seen with the step that left it so.
    const step = !id && row?.id.startsWith("dom:") && rows.findLast((each) => each.group !== "dom" && each.span?.[0] < row.at && row.at <= each.span[1]);
    const same = step && !this.run.dom.some((record) => record.tab === row.tab && record.at > row.at && record.at <= step.span[1]);
    this.timeline.show(same ? step : row);
    this.inspector.show(same ? step : row, same ? { ...step, tab: row.tab } : row);
  }

  #showCheck(check) {
    const { run } = this;
    this.check = check;
    this.timeline.cited = new Set(check.verdict === "pass" ? [] : check.evidence);
    this.entries.forEach((entry, index) => entry.setAttribute("aria-current", run.checks[index] === check));
    const links = (ids) => [ids.slice(0, MOST_EVIDENCE).map((id) => link(run, id)), ids.length > MOST_EVIDENCE && "…"];
    const value = (caption, text) => h("div", null, h("p.caption", null, caption), text === null ? h("p.muted", null, "See the evidence.") : code(text));
    this.card.hidden = false;
    this.card.className = `card verdict ${check.verdict}`;
    fill(this.card,
      h("div.bar", null, h("span.pill", null, check.verdict), h("h2.grow", null, check.message),
        h("button", { "aria-label": "Close the check", onclick: () => (this.card.hidden = true) }, "×")),
      check.violations.slice(0, MOST_EVIDENCE).map((each) => h("div.bar.wrap", null, h("span.chip", null, each.code), each.message, links(each.evidence ?? []))),
      (check.expected ?? check.actual) !== null && h("div.pair", null, value("Expected", check.expected && `${check.kind}: ${check.expected}`), value("Actual", check.actual)),
      check.evidence.length > 0 && h("div.bar.wrap", null, h("span.caption", null, "Evidence"), links(check.evidence)));
    this.inspector.page.ask(check.selector ?? "", Boolean(check.pierce));
  }
}
