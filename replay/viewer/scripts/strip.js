// The run's steps in a strip, to scrub and play through.
/* global h */
/* exported Strip */

const PLAY_MS = 900;

class Strip {
  #timer = 0;
  #place = 0;

  constructor(run) {
    this.run = run;
    this.stops = [...run.steps, ...run.rows.filter((row) => row.id.startsWith("wait:"))].sort((a, b) => a.at - b.at);
    this.stops.push(run.byId.get("end"));
    this.tiles = this.stops.map((row, place) =>
      h(`a.${row.tone ?? ""}`, { href: run.address(row.id), title: `${row.label} ${row.title} ${row.note ?? ""}`, onclick: (event) => {
        event.preventDefault();
        this.stop();
        location.hash = run.address(row.id);
      } }, h("span.line", null, h("b", null, `${place + 1} ${row.label}`)), h("span.line", null, (row.group !== "calls" && row.note) || row.title || "–")));
    this.button = h("button", { onclick: () => this.play() }, "Play");
    this.slider = h("input", { type: "range", min: 0, max: this.stops.length - 1, "aria-label": "Step", oninput: () => {
      this.stop();
      this.#go(this.slider.valueAsNumber);
    } });
    this.count = h("span.id.muted");
    this.nav = h("nav", { "aria-label": "Steps" }, this.tiles);
    this.element = h("section.card.strip", this.stops.length > 1 ? null : { hidden: "" },
      h("div.bar", null, this.button, this.slider, this.count), this.nav);
  }

  show(row) {
    const { run, stops } = this;
    const step = stops.includes(row) ? row : run.byId.get(row?.parent) ?? run.stepBefore(row?.at);
    this.tiles[this.#place].removeAttribute("aria-current");
    this.slider.value = this.#place = Math.max(0, stops.indexOf(step));
    this.count.textContent = `${this.#place + 1} / ${stops.length}`;
    const tile = this.tiles[this.#place];
    tile.setAttribute("aria-current", true);
    this.nav.scrollLeft = tile.offsetLeft - (this.nav.clientWidth - tile.offsetWidth) / 2;
  }

  // Starts, or else stops.
  play() {
    if (this.stop()) return;
    const last = this.stops.length - 1;
    if (this.#place === last) this.#go(0);
    this.button.textContent = "Pause";
    this.#timer = setInterval(() => {
      const next = Math.min(this.#place + 1, last);
      this.#go(next);
      if (next === last) this.stop();
    }, PLAY_MS);
  }

  // Whether it was playing.
  stop() {
    const playing = this.#timer !== 0;
    clearInterval(this.#timer);
    this.#timer = 0;
    this.button.textContent = "Play";
    return playing;
  }

  #go(place) {
    location.replace(this.run.address(this.stops[place].id));
  }
}
