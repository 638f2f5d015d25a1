// Changes the page at random, and describes it as the browser sees it.
(() => {
  let seed = Number(new URLSearchParams(location.search).get("seed"));
  const random = (limit) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
  const pick = (choices) => choices[random(choices.length)];

  const NAMES = "div p span ul li table tr td a b form fieldset legend input input button select option optgroup textarea details summary slot progress x-card".split(" ");
  const ATTRIBUTES = {
    class: ["a", "b", "a b", "A", "a\tc", "off", "ghost", "solid", "flat", "next-off", ""],
    id: ["one", "two", "One", "1st"],
    "data-x": ["", "en", "en-GB", "EN", "a b", "É"],
    type: ["checkbox", "radio", "text", "CheckBox", "hidden"],
    name: ["group", "childNodes", "firstChild", "parentNode", "getAttribute", "localName", "nodeType"],
    value: ["1", "on"],
    viewBox: ["0 0 1 1"],
    href: ["/x", "#y"],
    slot: ["s"],
    disabled: [""], checked: [""], selected: [""], required: [""], open: [""], hidden: [""],
  };
  const TEXTS = ["", " ", "alpha", "<b>&amp;", "żółć 🛫", "\n"];
  const MARKUP = ["<p>one<b>two</b></p><!--c-->", "<svg viewBox='0 0 2 2'><foreignObject><p>in</p></foreignObject></svg>",
    "<select><optgroup><option>A<option value=b>B</select>", "<template><p>inert</p></template>",
    "<fieldset disabled><legend><input></legend><legend><input></legend><button></button></fieldset>",
    "<input type=radio name=group><input type=radio name=group><input type=checkbox>"];

  // Forms here have fields that shadow their properties.
  const call = (type, name, node, ...rest) => type.prototype[name].call(node, ...rest);
  const get = (type, name, node) => Reflect.get(type.prototype, name, node);
  const arena = document.getElementById("arena");
  const spare = [];

  function roots() {
    const found = [document];
    for (const root of found) {
      for (const element of root.querySelectorAll("*")) if (element.shadowRoot) found.push(element.shadowRoot);
    }
    return found;
  }

  const elements = () => [arena, ...roots().slice(1)].flatMap((root) => [...root.querySelectorAll("*")]);
  const anyElement = () => pick([...elements(), ...spare]) ?? create();
  const anyParent = () => pick([arena, ...roots().slice(1), ...elements(), ...spare]);
  const childrenOf = (node) => [...get(Node, "childNodes", node)];

  function decorate(element) {
    const name = pick(["class", "class", ...Object.keys(ATTRIBUTES)]);
    element.setAttribute(name, pick(ATTRIBUTES[name]));
    return element;
  }

  function create() {
    if (!random(10)) return decorate(document.createElementNS("http://www.w3.org/2000/svg", pick(["svg", "a", "linearGradient"])));
    return decorate(decorate(document.createElement(pick(NAMES))));
  }

  function place(node) {
    const parent = anyParent();
    try {
      parent.insertBefore(node, pick([null, ...childrenOf(parent)]));
    } catch (error) {
      if (error.name !== "HierarchyRequestError") throw error;
    }
  }

  const withAny = (selector, change) => {
    const element = pick(elements().filter((each) => each.matches(selector)));
    if (element) change(element);
  };
  const CHANGES = [
    ...Array(6).fill(() => place(create())),
    () => place(new Text(pick(TEXTS))),
    () => place(new Comment("c")),
    () => place(anyElement()),
    () => place(spare.pop() ?? create()),
    () => { const element = anyElement(); element.remove(); spare.push(element); },
    () => pick(childrenOf(anyParent()))?.remove(),
    () => decorate(anyElement()),
    () => decorate(anyElement()),
    () => { const element = anyElement(); element.removeAttribute(pick(element.getAttributeNames()) ?? "id"); },
    () => { anyElement().textContent = pick(TEXTS); },
    () => anyElement().insertAdjacentHTML("beforeend", pick(MARKUP)),
    () => { const text = childrenOf(anyParent()).find((node) => node instanceof Text); if (text) text.data += pick(TEXTS); },
    () => childrenOf(anyParent()).find((node) => node instanceof Text)?.splitText(0),
    () => anyElement().normalize(),
    () => withAny("input", (input) => { input.checked = !input.checked; }),
    () => withAny("input", (input) => { input.indeterminate = !input.indeterminate; }),
    () => withAny("input, textarea", (input) => { input.value = pick(TEXTS); }),
    () => withAny("option", (option) => { option.selected = !option.selected; }),
    () => withAny("div, span, x-card", (host) => {
      if (!host.shadowRoot) host.attachShadow({ mode: "open" }).innerHTML = pick(["<slot></slot>", "<p><slot name=s></slot></p>", ""]);
    }),
  ];

  function isVisible(element) {
    const style = getComputedStyle(element);
    if (style.display !== "contents") return element.checkVisibility({ visibilityProperty: true });
    return null; // the browser has no answer of its own for these
  }

  window.change = async (count) => {
    for (let done = 0; done < count; done++) {
      pick(CHANGES)();
      if (!random(5)) await null; // ends a batch of mutations
    }
  };

  window.describe = (selectors) => {
    const all = roots().flatMap((root) => [...root.querySelectorAll("*")]);
    const positions = new Map(all.map((element, position) => [element, position]));
    return {
      elements: all.map((element) => ({
        name: get(Element, "localName", element),
        attributes: Object.fromEntries(element.getAttributeNames().map((name) => [name, call(Element, "getAttribute", element, name)])),
        text: element.textContent,
        value: element instanceof HTMLElement && element.matches("input, textarea, select, option") ? element.value : null,
        visible: isVisible(element),
      })),
      matches: selectors.map((selector) =>
        roots().flatMap((root) => [...root.querySelectorAll(selector)].map((element) => positions.get(element)))),
    };
  };
})();
