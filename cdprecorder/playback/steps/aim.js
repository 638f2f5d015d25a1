// Makes an element ready for input, in the recorder's isolated world. Each function gets the element's id in the
// recorded tree. One that gives a string says why the element is not ready.
/* global cdprecorderId, cdprecorderLabel */
globalThis.cdprecorderAim ??= (() => {
  const CONTROLS = "a, button, input, select, textarea, summary, [onclick], [role=button], [role=link], [role=checkbox]";
  const SET_WHOLE = ["color", "date", "time", "datetime-local", "month", "range", "week"];
  const HIDDEN_TAB_MS = 50; // which draws no frames
  const GONE = "has left the page";

  function find(id, root = document) {
    for (const element of root.querySelectorAll("*")) {
      const found = cdprecorderId(element) === id ? element : element.shadowRoot && find(id, element.shadowRoot);
      if (found) return found;
    }
    return null;
  }

  const above = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  function* outwards(node) {
    for (; node; node = above(node)) yield node;
  }

  function topmost(x, y) {
    let hit = document.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
    return hit;
  }

  // A control inside the element would take the input for itself.
  function reaches(hit, element) {
    for (const each of outwards(hit)) {
      if (each === element) return true;
      if (each.matches(CONTROLS)) return false;
    }
    return false;
  }

  function focused() {
    let active = document.activeElement;
    while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
    return active;
  }

  const nextFrame = () => new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, HIDDEN_TAB_MS);
  });
  const boxOf = (element) => JSON.stringify(element.getBoundingClientRect());

  async function isStill(element) {
    await nextFrame();
    const before = boxOf(element);
    await nextFrame();
    return boxOf(element) === before;
  }

  function scrollTo(element, point, always) {
    for (const holder of [...outwards(above(element) ?? element)]) {
      const isPage = holder === document.documentElement;
      const box = isPage ? { left: 0, top: 0 } : holder.getBoundingClientRect();
      const scroller = isPage ? document.scrollingElement ?? holder : holder;
      if (!isPage && (holder === document.scrollingElement || getComputedStyle(holder).overflow === "visible")) continue;
      const [x, y] = point();
      const off = (at, length) => (always || at < 0 || at >= length ? at - length / 2 : 0);
      const [left, top] = [off(x - box.left, scroller.clientWidth), off(y - box.top, scroller.clientHeight)];
      scroller.scrollBy({ left, top, behavior: "instant" });
    }
  }

  // Where it was hit before, in proportion if it has been resized; else wherever it can be hit.
  function pointsIn(element, { point, size, within }) {
    const box = element.getBoundingClientRect();
    if (within) {
      const style = getComputedStyle(element);
      const scale = box.width / element.offsetWidth || 1;
      return [[
        box.left + (element.clientLeft + parseFloat(style.paddingLeft) + within[0]) * scale,
        box.top + (element.clientTop + parseFloat(style.paddingTop) + within[1]) * scale,
      ]];
    }
    const scaled = (at, then, now) => (then && Math.abs(now - then) > 0.1 ? (at * now) / then : at);
    const middles = Array.from(element.getClientRects(), (part) => [part.left + part.width / 2, part.top + part.height / 2]);
    if (!point) return middles;
    const isPage = element === document.body || element === document.documentElement;
    const [x, y] = isPage ? point : [scaled(point[0], size[0], box.width), scaled(point[1], size[1], box.height)];
    const isResized = Math.abs(box.width - size[0]) + Math.abs(box.height - size[1]) > 1;
    return [[box.left + x, box.top + y], ...(isResized || middles.length > 1 ? middles : [])];
  }

  const isPinned = (hit) => [...outwards(hit)].some((each) => /fixed|sticky/.test(getComputedStyle(each).position));

  function optionsFor(select, text) {
    const options = Array.from(select.options ?? []);
    const isOne = !select.multiple || options.some((option) => option.label === text);
    const labels = isOne ? [text] : text.split(", ").filter(Boolean);
    const chosen = options.filter((option) => labels.includes(option.label));
    if (chosen.length === labels.length) return chosen;
    return `has ${chosen.length < labels.length ? "no" : "more than one"} option "${text}"`;
  }

  const functions = {
    element: (element) => element,

    async point(element, how) {
      if (!element.getClientRects().length) return "is not shown";
      if (how.enabled && element.matches(":disabled, [aria-disabled=true]")) return "is disabled";
      const points = () => pointsIn(element, how);
      const open = () => points().find((point) => reaches(topmost(...point), element));
      if (how.scroll && !open()) {
        const cover = topmost(...points()[0]);
        scrollTo(element, () => points()[0], how.insist && Boolean(cover) && isPinned(cover));
      }
      if (how.still && !(await isStill(element))) return "keeps moving";
      if (!element.isConnected || !element.getClientRects().length) return GONE;
      const cover = topmost(...points()[0]);
      return open() ?? (cover ? `is covered by ${cdprecorderLabel(cover)}` : "is out of view");
    },

    isAt: (element, x, y) => [...outwards(topmost(x, y))].includes(element),

    state(element, enabled) {
      if (enabled && (element.matches(":disabled") || element.readOnly)) return "is disabled";
      const whole = element.localName === "input" && SET_WHOLE.includes(element.type);
      return { focused: focused() === element, whole, field: element.matches("input, textarea") };
    },

    focus(element, selectAll) {
      if (element === document.body) focused()?.blur();
      else if (focused() !== element) element.focus();
      if (focused() !== element) return "does not take the focus";
      if (selectAll && element.select) element.select();
      else if (selectAll) getSelection().selectAllChildren(element);
      return true;
    },

    offers(element, text) {
      const chosen = optionsFor(element, text);
      return typeof chosen === "string" ? chosen : true;
    },

    // Neither a list of options nor a date picker is part of the page, so input cannot reach them.
    set(element, value) {
      if (element.localName === "select") {
        const chosen = optionsFor(element, value);
        if (typeof chosen === "string") return chosen;
        for (const option of element.options) option.selected = chosen.includes(option);
      } else element.value = value;
      element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
      element.dispatchEvent(new Event("change", { bubbles: true }));
      return true;
    },

    click: (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true })) || true,
  };

  return (name, id, ...rest) => {
    const element = find(id);
    return element ? functions[name](element, ...rest) : GONE;
  };
})();
