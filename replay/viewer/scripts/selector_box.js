// The selector box: what a DOM check would see, and a check that is ready to copy.
/* global h, fill, select, selectorOf, END */
/* exported SelectorBox */

const MOST_MATCHES = 50;
// As JSON, which is YAML too. What cannot be seen, or would not survive copying, is escaped.
const quoted = (value) => JSON.stringify(value).replace(/[^\S ]|[\x7f-\x9f\u00ad\u200b-\u200f\ufffe\uffff]/g,
  (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

class SelectorBox {
  picking = false;

  // `page` is the PageView that it searches.
  constructor(page) {
    this.page = page;
    this.input = h("input", { type: "search", placeholder: "CSS selector: what would a DOM check see?", "aria-label": "Selector", oninput: () => this.query() });
    this.pierce = h("input", { type: "checkbox", onchange: () => this.query() });
    this.picker = h("button", { title: "Click an element of the page to get a check on it", onclick: () => this.pick(!this.picking) }, "Pick");
    this.matches = h("div.matches", { role: "status" });
    this.ready = h("div.bar.ready");
    this.elements = [
      h("div.bar", null, this.picker, this.input, h("label.bar", { title: "Also search shadow roots and frames" }, this.pierce, "pierce")),
      this.matches, this.ready,
    ];
  }

  ask(selector, pierce) {
    this.input.value = selector;
    this.pierce.checked = pierce;
  }

  pick(on) {
    this.picker.setAttribute("aria-pressed", (this.picking = on));
  }

  clicked(node) {
    if (!this.picking || !node) return;
    this.pick(false);
    this.ask(...selectorOf(this.page.tab, node));
    this.query();
  }

  // `reveal` scrolls to the first match.
  query(reveal = true) {
    const { tab, picture } = this.page;
    const selector = this.input.value.trim();
    let found = [];
    fill(this.matches);
    fill(this.ready);
    try {
      if (selector && picture) {
        found = select(tab, selector, this.pierce.checked);
        fill(this.matches, h("b", null, `count ${found.length}`), found.slice(0, MOST_MATCHES).map(SelectorBox.#match));
        this.#offer(selector, found[0]);
      }
    } catch (error) {
      fill(this.matches, h("p.notice", null, error.name === "SyntaxError" ? "This is not a valid selector." : error.message));
    }
    const nodes = new Set(found.map((match) => match.node));
    const [first] = picture?.mark("matched", (node) => nodes.has(node)) ?? [];
    if (first && reveal) picture.reveal(first);
  }

  // A check can look only at the end, or after a step.
  #offer(selector, match) {
    const { run, tab } = this.page;
    const step = run.steps.findLast((row) => row.span[1] === tab.moment);
    if (!step && tab.moment !== END) return;
    const fields = { selector, ...(this.pierce.checked && { pierce: true }), ...SelectorBox.#observed(match), ...(tab.moment !== END && { after: step.id }) };
    const text = `- dom: {${Object.entries(fields).map(([name, value]) => `${name}: ${quoted(value)}`).join(", ")}}`;
    const check = h("pre", null, text);
    const copy = () => navigator.clipboard.writeText(text).then(() => (button.textContent = "Copied"), () => getSelection().selectAllChildren(check));
    const button = h("button", { onclick: copy }, "Copy check");
    fill(this.ready, check, button);
  }

  static #observed(match) {
    if (!match) return { exists: false };
    const { node, text, value, visible } = match;
    if (node.name === "input" && /^(checkbox|radio)$/i.test(node.attributes.type)) return { checked: Boolean(node.state.checked) };
    // A redacted value equals nothing.
    if ((value ?? text).includes("[redacted")) return { visible };
    return value !== undefined ? { value } : text ? { text } : { visible };
  }

  static #match({ node, text, value, visible }) {
    return h("div.bar", null,
      h(`span.label.${visible ? "pass" : "warn"}`, null, visible ? "visible" : "hidden"), h("span.id.muted", null, node.name),
      h("span.told", null, value === undefined ? `text ${quoted(text)}` : `value ${quoted(value)}`),
      (node.state.checked || node.state.selected) && h("span.chip", null, "checked"));
  }
}
