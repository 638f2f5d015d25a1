// A list that builds only the rows in view.
/* global h, fill */
/* exported VirtualList */

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;

class VirtualList {
  items = [];

  // `view(item)` gives a link, and `address(item)` where it leads.
  constructor(label, view, address) {
    Object.assign(this, { view, address, inner: h("div") });
    this.element = h("nav.list", { "aria-label": label, onscroll: () => this.draw() }, this.inner);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  show(items, selected) {
    Object.assign(this, { items, selected });
    this.inner.style.height = `${items.length * ROW_HEIGHT}px`;
    const top = items.indexOf(selected) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.element;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.element.scrollTop = top - clientHeight / 2;
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const rows = this.items.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS).map((item, offset) => {
      const row = this.view(item);
      row.href = this.address(item);
      row.style.top = `${(first + offset) * ROW_HEIGHT}px`;
      row.setAttribute("aria-current", item === this.selected);
      return row;
    });
    fill(this.inner, rows.length ? rows : h("p.entry.muted", null, "Nothing to show."));
  }

  // The address of the next item in that direction for which `wanted` holds.
  neighbour(direction, wanted = () => true) {
    let place = this.items.indexOf(this.selected) + direction;
    while (this.items[place] && !wanted(this.items[place])) place += direction;
    return this.items[place] && this.address(this.items[place]);
  }
}
