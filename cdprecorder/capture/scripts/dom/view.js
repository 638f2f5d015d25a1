// How the document is shown: its size, scrolling, focus and so on. Only the viewer reads this, so it is no change.
/* global branches, doc, idOf, KEEPS_CANVASES, matches */

const MOST_CANVAS_PIXELS = 4e6;
const scrolled = new Set();
const dialogs = new Set(); // in the order in which they were opened
const pictures = new Map(); // canvas id → what was last sent of it
const DARK = matchMedia("(prefers-color-scheme: dark)");
let pointedAt = null;
let viewStale = true; // reading the view can force a layout, so it waits for a reason
let sentView = "";

function noteView(event) {
  const path = event.composedPath();
  viewStale = true;
  if (event.type === "scroll" && path[0] !== doc) scrolled.add(path[0]);
  if (event.type === "pointerover" || event.type === "pointerdown") pointedAt = path[0];
  // A client scrolls and clicks at once, but a scroll's event waits for the next frame.
  if (event.type === "pointerdown") path.forEach(noteIfScrolled);
}

function noteIfScrolled(node) {
  if (node !== doc.scrollingElement && (node.scrollTop > 0 || Math.abs(node.scrollLeft) > 0)) scrolled.add(node);
}

function noteDialog(dialog) {
  if (!matches(dialog, ":modal")) viewStale = dialogs.delete(dialog) || viewStale;
  else if (!dialogs.has(dialog)) viewStale = Boolean(dialogs.add(dialog));
}

function focused() {
  let element = doc.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element instanceof Element && element !== doc.body ? element : null;
}

function readView() {
  for (const nodes of [scrolled, dialogs]) for (const node of nodes) if (!branches.has(node)) nodes.delete(node);
  const focus = focused();
  const page = doc.scrollingElement;
  return {
    size: [innerWidth, innerHeight],
    dark: DARK.matches,
    thin_scrollbars: page?.scrollHeight > innerHeight && page.clientWidth === innerWidth,
    scrolls: [[idOf(doc), scrollX, scrollY], ...Array.from(scrolled, (node) => [idOf(node), node.scrollLeft, node.scrollTop])]
      .filter(([, left, top]) => left || top),
    modal: Array.from(dialogs, idOf),
    focus: idOf(focus) ?? 0,
    focus_ring: Boolean(focus) && matches(focus, ":focus-visible"),
    hover: idOf(pointedAt) ?? 0,
  };
}

function changedPictures() {
  const changed = [];
  for (const { id, node, name, hidden } of branches.values()) {
    if (name !== "canvas" || hidden || node.width * node.height > MOST_CANVAS_PIXELS) continue;
    try {
      const picture = node.toDataURL().split(",")[1];
      if (picture && picture !== pictures.get(id)) changed.push([id, picture]);
      pictures.set(id, picture);
    } catch {
      continue; // it holds an image from another origin
    }
  }
  return changed;
}

// The part of a report that tells of the view, if that has changed. Canvases are read only between steps.
function viewReport(betweenSteps) {
  if (!viewStale && !betweenSteps) return null;
  viewStale = false;
  const view = readView();
  const text = JSON.stringify(view);
  const canvases = KEEPS_CANVASES && betweenSteps ? changedPictures() : [];
  if (text === sentView && !canvases.length) return null;
  sentView = text;
  return { view, canvases };
}

// A snapshot gives every node a new id.
function forgetView() {
  sentView = "";
  viewStale = true;
  pictures.clear();
}

DARK.addEventListener("change", () => (viewStale = true));
