// What a DOM check would see.
/* global Copy, embedded */
/* exported select */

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
