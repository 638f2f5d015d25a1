// The header, the address and the keyboard. The address is the only state, so every view has a link.
/* global h, fill, embedded, plural, Run, RunView, ComparisonView */

const diff = embedded("diff");
const runs = (diff ? ["a", "b"] : ["a"]).map((side) => new Run(side));
const makers = { a: () => new RunView(runs[0]), b: () => new RunView(runs[1]), both: () => new ComparisonView(runs, diff) };
const views = {};
const header = h("header.bar");
let current;

function switchTheme() {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function drawHeader(name) {
  const run = runs[Number(name === "b")];
  const facts = [
    run.case, ...Object.entries(run.tags).map((tag) => tag.join("=")), run.calls ? plural(run.calls, "call") : plural(run.steps.length, "step"),
    `${run.seconds.toFixed(1)} s`, run.tokens && plural(run.tokens, "token"), run.metadataOnly && "metadata only",
  ];
  const tab = (key, label, hash) => h("button", { "aria-pressed": key === name, onclick: () => (location.hash = hash) }, label);
  fill(header,
    embedded("back") && h("a", { href: embedded("back"), style: "flex: none" }, "← All trials"),
    name === "both" ? [h("h1.line", null, `${runs[0].name} against ${runs[1].name}`), h("span.grow")] : [
      run.verdict && h(`span.pill.${run.verdict}`, null, run.verdict), h("h1.line", null, run.name),
      h("span.line.grow.muted", null, facts.filter(Boolean).join(" · ")),
    ],
    h("span.line.muted.keys", null, "↑ ↓ rows · [ ] steps · p play · e errors · b before/after"),
    diff && [tab("both", "Side by side", "diff:1"), tab("a", "A", "a/"), tab("b", "B", "b/")],
    h("button", { onclick: switchTheme }, "Light/dark"));
}

function route() {
  const [, side, place] = /^#?(?:([ab])\/)?(.*)$/s.exec(location.hash.replace(/%3A/gi, ":"));
  const name = diff ? side ?? (/^(diff:|step:|$)/.test(place) ? "both" : "a") : "a";
  views[name] ??= makers[name]();
  if (current !== views[name]) {
    current?.strip?.stop();
    current?.element.remove();
    current = views[name];
    drawHeader(name);
    document.body.append(current.element);
  }
  current.go(place);
}

function move(direction, wanted) {
  const address = current.list.neighbour(direction, wanted);
  if (!address) return;
  history.replaceState(null, "", address);
  route();
}

const isStep = (row) => row.ids || row.group === "calls" || row.group === "actions";
const KEYS = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  j: () => move(1),
  k: () => move(-1),
  "]": () => move(1, isStep),
  "[": () => move(-1, isStep),
  e: () => move(1, (row) => row.tone),
  E: () => move(-1, (row) => row.tone),
  b: () => current.pages.forEach((page) => page.turn()),
  "/": () => current.timeline?.search.focus(),
  s: () => current.pages[0].box.input.focus(),
  p: () => current.strip?.play(),
  Escape: () => current.strip?.stop() || current.pages.some((page) => page.close()) || current.close?.(),
};

addEventListener("keydown", (event) => {
  const typing = event.target.type === "search";
  if (typing && (event.key === "Enter" || event.key === "Escape")) {
    event.preventDefault(); // Escape would empty the box
    event.target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key] || (typing && !event.key.startsWith("Arrow"))) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("hashchange", route);
document.body.append(header);
route();
