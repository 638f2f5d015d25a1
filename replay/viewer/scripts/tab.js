// One tab at one moment. It follows tabs.py and dom/page.py in replay/trial, and is tested against them.
/* global Tree */
/* exported tabAt */

// The tab with this id, or else the one that the agent had last used. Changes after `since` are marked.
function tabAt(run, moment, id, since) {
  const tabs = new Map();
  const tab = (key) => tabs.get(key) ?? tabs.set(key, new Tab(run, key, moment, since)).get(key);
  let used;
  for (const event of run.tabs) {
    if (event.at > moment) continue;
    if (event.record === "TabUsed") used = tab(event.tab);
    else if (event.record === "Navigated") tab(event.tab).navigated(event);
    else if (event.type === "page") tab(event.target).url ||= event.url ?? "";
    else if (event.record === "FrameRemoved" && event.frame !== event.tab) tabs.get(event.tab)?.loaded.delete(event.frame);
  }
  return tabs.get(id) ?? used ?? [...tabs.values()].at(-1);
}

class Tab {
  url = "";
  loaded = new Map(); // frame → when it got its present document, and from where
  #trees = new Map();

  constructor(run, id, moment, since) {
    Object.assign(this, { run, id, moment, since });
  }

  navigated({ frame, url, at = 0, same_document: sameDocument }) {
    if (frame === this.id) {
      this.url = url;
      if (!sameDocument) this.loaded.clear();
    }
    if (!sameDocument) this.loaded.set(frame, { at, url });
  }

  tree(frame = this.id) {
    if (!this.#trees.has(frame)) this.#trees.set(frame, this.#rebuild(frame));
    return this.#trees.get(frame);
  }

  // Older cassettes know it only from the steps.
  get size() {
    return this.tree().view.size ?? this.run.sizes.findLast(([at, tab]) => tab === this.id && at <= this.moment)?.[2];
  }

  // When the document that is loading now was first recorded.
  get loadedAt() {
    const next = this.run.tabs.find((event) =>
      event.record === "Navigated" && event.frame === this.id && !event.same_document && event.at > this.moment);
    return this.run.dom.find(({ frame, snapshot, at }) => snapshot && frame === this.id && at > this.moment && at < (next?.at ?? Infinity))?.at;
  }

  // The node that a step reached, if it is there to be seen. Its id means nothing after a later snapshot.
  reached({ frame = this.id, node, at }) {
    const tree = this.tree(frame);
    const [found] = tree.records[0]?.at <= at ? tree.path(node) : [];
    return found?.hidden ? undefined : found;
  }

  // Why this state may not be the true one.
  get doubts() {
    const { records, fault } = this.tree();
    const from = records[0]?.at ?? this.loaded.get(this.id)?.at ?? 0;
    const gaps = this.run.domGaps.filter((gap) =>
      (gap.tab ?? this.id) === this.id && (gap.at ?? 0) <= this.moment && (gap.until ?? Infinity) >= from);
    return [...gaps.map((gap) => gap.reason), ...(fault ? [fault] : [])];
  }

  #rebuild(frame) {
    const { at = 0, url } = this.loaded.get(frame) ?? {};
    const own = this.run.dom.filter((record) => record.frame === frame && record.at >= at && record.at <= this.moment);
    const start = own.findLastIndex((record) => record.snapshot);
    const tree = Object.assign(new Tree(), { url, records: start < 0 ? [] : own.slice(start) });
    const views = this.run.views.filter((view) => view.frame === frame && view.at >= tree.records[0]?.at && view.at <= this.moment);
    tree.view = views.at(-1) ?? {};
    tree.canvases = new Map(views.flatMap((view) => view.canvases ?? []));
    if (start < 0) tree.fault = "the page's document was not recorded";
    try {
      for (const record of tree.records) tree.apply(this.run.changesOf(record), record.at, record.at > this.since && !record.snapshot);
    } catch {
      tree.fault = "a change to the page does not fit its recorded document";
    }
    return tree;
  }
}
