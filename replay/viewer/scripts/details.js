// The details of one row, beside its page.
/* global h, fill, link, code, plural, Assets, PageView */
/* exported Inspector, labelOf, rowLink */

const MOST_LISTED = 200;

const labelOf = (row) => h(`span.label.${row.group}.${row.tone ?? ""}.${row.facts?.includes("writes") ? "writes" : ""}`, null, row.label);

// What is folded is built when it is opened.
function section(title, content, folded = false) {
  const details = h("details", folded ? null : { open: "" }, h("summary", null, title));
  const build = () => details.childNodes.length === 1 && fill(details, details.firstChild, content());
  if (folded) details.ontoggle = build;
  else build();
  return details;
}

function inBatches(items, view) {
  const shown = items.slice(0, MOST_LISTED).map(view);
  const rest = items.slice(MOST_LISTED);
  if (!rest.length) return shown;
  const more = h("button", { onclick: () => more.replaceWith(...inBatches(rest, view).flat().filter(Boolean)) }, `${rest.length} more`);
  return [...shown, more];
}

function indented(text) {
  try {
    // Numbers keep their digits, however many.
    const exact = (_, value, context) => (typeof value === "number" && context ? JSON.rawJSON(context.source) : value);
    return JSON.stringify(JSON.parse(text, exact), null, 2);
  } catch {
    return text;
  }
}

function bodyView(run, number) {
  const body = run.body(number);
  if (!body) return [h("p.muted", null, "Not in the cassette.")];
  if (!body.size) return [h("p.muted", null, "Empty.")];
  const size = plural(body.size, "byte");
  const mime = Object.values(run.assets).find((asset) => asset[0] === number)?.[1];
  if (mime?.startsWith("image/") && body.kept === body.size) return [h("img", { src: Assets.dataUrl(mime, body), alt: size })];
  if (body.text === undefined) return [h("p.muted", null, `${size} that are not text.`)];
  const cut = `Cut: the first ${body.kept.toLocaleString("en")} of ${size}. “cdprecorder export” gives all of it.`;
  return [body.kept < body.size && h("p.notice", null, cut), code(indented(body.text))];
}

function rowLink(run, id) {
  const row = run.byId.get(id);
  return h("a.entry", { href: run.address(id) }, row && labelOf(row),
    h("span.line.grow", null, row?.title, " ", h("span.muted", null, row?.note)), h("span.id.muted", null, id));
}

function sectionView(run, { title, text, pairs, bodies, links, prose, folded }) {
  return section(title, () => {
    if (pairs) return h("dl", null, pairs.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
    if (bodies) return inBatches(bodies, (number) => bodyView(run, number));
    if (links) return h("div", null, inBatches(links, (id) => rowLink(run, id)));
    return code(text ?? "", prose);
  }, folded);
}

const toolView = (tool) => [
  code(tool.description || "(no description)", true),
  h("div.bar.wrap", null, tool.marks.map((mark) => h("span.chip", null, mark))),
  tool.schema && code(tool.schema),
];

function toolSections(run, row) {
  if (!["calls", "model", "actions"].includes(row.group) || (row.group !== "calls" && !run.tools.length)) return [];
  const offered = run.toolsAt(row.at);
  const tool = run.tools[row.tool];
  return [
    row.group === "calls" && (tool ? section("Tool", () => toolView(tool)) : h("p.notice", null, "No tool of this name was seen on offer.")),
    section(`Tools on offer (${offered.length})`, () => offered.map((each) => section(each.name, () => toolView(each), true)), true),
  ];
}

class Inspector {
  constructor(run, caption) {
    Object.assign(this, { run, caption, details: h("section.card.details"), page: new PageView(run) });
    this.element = h("div.inspector", null, this.details, this.page.element);
  }

  // `after` fixes the side of the page that is shown.
  show(row, pageRow = row, after = undefined) {
    const { run } = this;
    fill(this.details, this.caption && this.caption(), row ? [
      h("div.bar", null, labelOf(row), h("h2.grow", null, row.title), link(run, row.id)),
      h("div.bar.wrap", null, [`at ${row.at.toFixed(2)} s`, ...(row.facts ?? [])].map((fact) => fact && h("span.chip", null, fact))),
      (row.sections ?? []).map((each) => sectionView(run, each)),
      row.id.startsWith("dom:") && this.#stepBefore(row),
      toolSections(run, row),
    ] : h("p.muted", null, "This run has no such step. Its page at that point is shown."));
    this.details.scrollTop = 0;
    this.page.show(pageRow, after);
  }

  #stepBefore({ at }) {
    const step = this.run.stepBefore(at);
    return step && section("The last step before it", () => rowLink(this.run, step.id));
  }
}
