// When the elements that a check read became what it saw.
/* global attempt, select, tabAt */
/* exported lastChange */

const MOST_STEPS_BACK = 30; // each needs its page rebuilt

function latestWithin(root) {
  const nodes = [root];
  for (const node of nodes) for (const child of node.children ?? []) nodes.push(child);
  return nodes.reduce((latest, node) => Math.max(latest, node.changedAt), 0);
}

// `page` is the row of the DOM change that the check cites. Undefined if nothing matches, or did lately.
function lastChange(run, page, { selector, pierce }) {
  const look = (moment) => {
    const tab = tabAt(run, moment, page.tab, moment);
    const found = attempt(() => select(tab, selector, Boolean(pierce))) ?? [];
    return { tab, found, seen: JSON.stringify(found.map(({ node, text, visible }) => [node.attributes, node.state, text, visible])) };
  };
  let now = look(page.at);
  if (!now.found.length) {
    const recent = run.steps.filter((step) => step.span[0] < page.at).slice(-MOST_STEPS_BACK);
    const remover = recent.findLast((step) => look(step.span[0]).found.length);
    return remover && Math.min(remover.span[1], page.at);
  }
  while (now.found.length) {
    const latest = now.found.reduce((most, { node }) => Math.max(most, latestWithin(node)), 0);
    if (latest !== now.tab.tree().records[0]?.at) return latest;
    // A later snapshot of the same document makes every node anew, changed or not.
    const earlier = look(latest - 1e-9);
    if (earlier.seen !== now.seen) return latest;
    now = earlier;
  }
  return undefined;
}
