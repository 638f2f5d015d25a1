// One run: its checks and signs, its timeline, and the row in view.
/* global h, fill, link, code, lastChange, Timeline, Inspector, Strip, TurnCard */
/* exported RunView */

const MOST_EVIDENCE = 30;

class RunView {
  constructor(run) {
    Object.assign(this, { run, timeline: new Timeline(run), inspector: new Inspector(run), strip: new Strip(run), turn: new TurnCard(run) });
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
      h("div.work", null, this.card, this.turn.element, this.inspector.element, this.strip.element));
  }

  // `place` is an evidence id, `check:2`, `check:2/call:3`, or empty for where trouble starts. `check:0` is none.
  go(place) {
    const [, number, id] = /^(?:check:(\d+)\/?)?(.*)$/s.exec(place);
    const { run } = this;
    const check = number ? run.checks[number - 1] : this.#firstProblem(id);
    run.within = check || number ? `check:${run.checks.indexOf(check) + 1}/` : "";
    if (check && check !== this.check) this.#showCheck(check);
    this.check = check;
    this.card.hidden = !check;
    this.timeline.cited = new Set(!check || check.verdict === "pass" ? [] : check.evidence);
    this.entries.forEach((entry, index) => entry.setAttribute("aria-current", run.checks[index] === check));
    const [row, tab] = id ? [run.byId.get(id)] : check ? this.#whereSeen(check) : [this.#firstTrouble()];
    this.row = row;
    for (const part of [this.timeline, this.strip, this.turn]) part.show(row);
    this.inspector.show(row, tab ? { ...row, tab } : row, check && !id ? true : undefined);
  }

  close() {
    if (!this.check) return;
    this.run.within = "check:0/";
    location.hash = this.run.address(this.row?.id ?? "end");
  }

  #firstProblem(id) {
    const problems = this.run.checks.filter((check) => check.verdict !== "pass" && (!id || check.evidence.includes(id)));
    return problems.find((check) => check.verdict === "fail") ?? problems[0];
  }

  #firstTrouble() {
    const { byId, signs, rows } = this.run;
    const isMove = (row) => row.group === "calls" || (row.group === "actions" && row.span && row.label !== "navigate");
    return byId.get(signs[0]?.[2][0]) ?? rows.find(isMove) ?? byId.get("end");
  }

  // The row that a check rests on, and the tab that it read. A page is shown with the step that left it so.
  #whereSeen(check) {
    const { byId, dom } = this.run;
    const cited = check.evidence.map((id) => byId.get(id)).filter(Boolean);
    const page = cited.find((row) => row.id.startsWith("dom:"));
    if (!page || cited[0] !== page) return [cited[0] ?? byId.get("end"), page?.tab];
    const changer = check.selector && this.run.stepBefore(lastChange(this.run, page, check));
    if (changer) return [changer, page.tab];
    const step = this.run.stepBefore(page.at) ?? byId.get("end");
    const changedAgain = (record) => record.frame === page.tab && record.at > page.at && record.at <= step.span[1];
    return [!dom.some(changedAgain) ? step : page, page.tab];
  }

  #showCheck(check) {
    const { run } = this;
    const links = (ids) => [ids.slice(0, MOST_EVIDENCE).map((id) => link(run, id)), ids.length > MOST_EVIDENCE && "…"];
    const value = (caption, text) => h("div", null, h("p.caption", null, caption), text === null ? h("p.muted", null, "See the evidence.") : code(text));
    this.card.className = `card verdict ${check.verdict}`;
    fill(this.card,
      h("div.bar", null, h("span.pill", null, check.verdict), h("h2.grow", null, check.message),
        h("button", { "aria-label": "Close the check", onclick: () => this.close() }, "×")),
      check.violations.slice(0, MOST_EVIDENCE).map((each) => h("div.bar.wrap", null, h("span.chip", null, each.code), each.message, links(each.evidence ?? []))),
      (check.expected ?? check.actual) !== null && h("div.pair", null, value("Expected", check.expected && `${check.kind}: ${check.expected}`.replaceAll("\n", "\n".padEnd(check.kind.length + 3))), value("Actual", check.actual)),
      check.evidence.length > 0 && h("div.bar.wrap", null, h("span.caption", null, "Evidence"), links(check.evidence)));
    this.inspector.page.box.ask(check.selector ?? "", Boolean(check.pierce));
  }
}
