// What a DOM check would see.
/* global Copy, embedded */
/* exported select, selectorOf */

const CHECKED_PSEUDO_CLASSES = new Set([
  ...embedded("pseudo-classes"), "is", "where", "not", "has", "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type",
]);

// Each match has its recorded `node`, `text`, `value` and `visible`. Throws where a check would refuse the selector.
function select(tab, selector, pierce) {
  for (const [pseudo, colons, name] of selector.replace(/\\.|"[^"]*"|'[^']*'|\[[^\]]*\]/g, "").matchAll(/(::?)([\w-]+)/g)) {
    if (colons === "::" || !CHECKED_PSEUDO_CLASSES.has(name.toLowerCase())) throw new Error(`DOM checks do not support ${pseudo}`);
  }
  const matches = [];
  const frames = new Map([[tab.id, true]]); // frame → whether it is shown
  const search = ([frame, shown]) => {
    const tree = tab.tree(frame);
    tree.copy ??= new Copy(tree).build();
    const nodes = new Map([...tree.copy.elements].map(([node, element]) => [element, node]));
    const roots = [tree.copy.doc];
    for (const root of roots) {
      for (const element of root.querySelectorAll(selector)) {
        const node = nodes.get(element);
        const value = /^(input|textarea|select)$/.test(node.name) ? node.state.value ?? node.attributes.value ?? "" : undefined;
        matches.push({ node, value, text: element.textContent.trim(), visible: shown && !node.hidden });
      }
      for (const element of pierce ? root.querySelectorAll("*") : []) {
        const node = nodes.get(element);
        if (node.shadow && element.shadowRoot) roots.push(element.shadowRoot);
        if (node.frame && !frames.has(node.frame)) frames.set(node.frame, shown && !node.hidden);
      }
    }
  };
  for (const frame of frames) search(frame);
  for (const frame of pierce ? tab.loaded.keys() : []) if (!frames.has(frame)) search([frame, true]);
  return matches;
}

// A short selector whose first match is this node, and whether it needs `pierce`.
function selectorOf(tab, node) {
  const finds = (selector, pierce) => select(tab, selector, pierce);
  const pierce = !finds("*", false).some((match) => match.node === node);
  let selector = "";
  for (let each = node; each.name[0] !== "#"; each = each.parent) {
    const { id, name, class: classes = "" } = each.attributes;
    const tag = CSS.escape(each.name.split(" ").at(-1));
    const place = each.parent.children.filter((child) => child.name).indexOf(each) + 1;
    const named = [id && `#${CSS.escape(id)}`, name && `${tag}[name="${CSS.escape(name)}"]`,
      ...classes.split(/\s+/).filter(Boolean).slice(0, 3).map((word) => `${tag}.${CSS.escape(word)}`)];
    const below = selector && ` > ${selector}`;
    selector = `${tag}:nth-child(${place})${below}`;
    for (const candidate of [...named.filter(Boolean).map((start) => start + below), tag + below]) {
      const found = finds(candidate, pierce);
      if (found.length === 1 && found[0].node === node) return [candidate, pierce];
    }
  }
  return [selector, pierce];
}
