// Building the viewer's own elements. Recorded text only ever becomes a text node.
/* exported h, embedded, link, toggle, code, plural, fill */

// h("a.id", { href }, …children). Children that are not nodes or text are left out.
function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element[key] = value;
    else element.setAttribute(key, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

function embedded(name) {
  const holder = document.getElementById(`data-${name}`);
  return holder && JSON.parse(holder.textContent);
}

const link = (run, id) => h("a.id", { href: run.address(id) }, id);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function toggle(label, pressed, changed) {
  const button = h("button", { "aria-pressed": pressed }, label);
  button.onclick = () => {
    button.setAttribute("aria-pressed", (pressed = !pressed));
    changed(pressed);
  };
  return button;
}

const FIRST_CHARACTERS = 10_000;

function coloured(text) {
  if (!/^(\w+: )?[[{]/.test(text)) return text;
  const pieces = text.split(/("(?:[^"\\\n]|\\.)*")/);
  return pieces.map((piece, index) =>
    index % 2 ? h(pieces[index + 1].startsWith(":") ? "span.key" : "span.string", null, piece) : piece);
}

function code(text, prose = false) {
  const start = text.slice(0, FIRST_CHARACTERS);
  const block = h(prose ? "pre.prose" : "pre", null, prose ? start : coloured(start));
  if (start.length < text.length) {
    const more = plural(text.length - start.length, "more character");
    block.append("\n", h("button", { onclick: () => fill(block, text) }, `Show ${more}`));
  }
  return block;
}
