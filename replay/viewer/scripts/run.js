// One trial's data. Bodies and DOM changes are parsed when they are first needed.
/* global embedded */
/* exported Run, END */

const END = Number.MAX_VALUE;

class Run {
  #changes;
  within = ""; // the part of the address that names the open check

  constructor(side) {
    Object.assign(this, embedded(`${side}-run`));
    this.side = side;
    this.dom = this.dom.map(([id, at, tab, frame, snapshot], index) => ({ id, at, tab, frame, snapshot, index }));
    this.rows = this.#withDomRows(this.rows);
    this.byId = new Map(this.rows.map((row) => [row.id, row]));
    this.byId.get("end").span = [END, END];
    this.steps = this.rows.filter((row) => row.span && !row.parent && /^(call|action):/.test(row.id));
  }

  #withDomRows(rows) {
    const merged = [];
    let next = 0;
    const addUntil = (moment) => {
      for (; next < this.dom.length && this.dom[next].at < moment; next++) {
        const { id, at, tab, snapshot } = this.dom[next];
        const title = snapshot ? "The page's document" : "A change to the page";
        merged.push({ id, at, tab, title, group: "dom", label: "DOM", span: [at - 1e-9, at] });
      }
    };
    for (const row of rows) {
      if (!row.parent) addUntil(row.at);
      merged.push(row);
    }
    addUntil(END);
    return merged;
  }

  address(id) {
    return this.side === "a" ? `#${this.within}${id}` : `#b/${this.within}${id}`;
  }

  stepBefore(moment) {
    return this.steps.findLast((step) => step.span[0] < moment);
  }

  body(number) {
    return embedded(`${this.side}-body-${number}`);
  }

  changesOf(record) {
    this.#changes ??= embedded(`${this.side}-changes`);
    return JSON.parse(this.#changes[record.index]);
  }

  toolsAt(moment) {
    return this.tools.filter((tool) => tool.at <= moment && moment < (tool.until ?? Infinity));
  }
}
