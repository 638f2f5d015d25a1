// Gives `Math.random` a seed that can be recorded. Each document and worker draws its own from `crypto`, as it
// first needs one, so no two share a sequence. A replay offers the recorded ones in `announcers.seeds`.
/* global announcers, firstRun, report */
function seedRandom() {
  const { imul, random } = Math;
  const fill = crypto.getRandomValues.bind(crypto);
  const state = new Uint32Array(4);
  let seeded = false;
  let stopped = false;

  function placeOf(frame) {
    const { parent } = frame;
    if (!parent || parent === frame) return "top";
    let index = parent.length - 1;
    while (index >= 0 && parent[index] !== frame) index--;
    return `${placeOf(parent)}.${index}`;
  }

  function takeSeed() {
    seeded = true;
    const path = location.protocol === "blob:" || location.protocol === "data:" ? "" : location.pathname;
    let place = globalThis.document ? "top" : "worker";
    try {
      if (globalThis.document) place = placeOf(globalThis);
    } catch {
      // The page has a `parent` of its own.
    }
    const here = (announcers.seeds ?? []).filter((each) => each.place === place);
    const recorded = here.find((each) => (each.path ?? "") === path) ?? here.find((each) => each.path?.includes("["));
    if (recorded) state.set(recorded.seed.match(/.{8}/g).map((word) => parseInt(word, 16)));
    else fill(state);
    report("seed", { seed: [...state].map((word) => word.toString(16).padStart(8, "0")).join(""), place, path });
  }

  // xoshiro128**
  function next() {
    const scaled = imul(state[1], 5);
    const shifted = state[1] << 9;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = (state[3] << 11) | (state[3] >>> 21);
    return imul((scaled << 7) | (scaled >>> 25), 9);
  }

  Math.random = new Proxy(random, {
    apply() {
      if (stopped) return random();
      if (!seeded) takeSeed();
      return ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
    },
  });
  // A tab can outlive the recording, whose seed must not tell what the page draws later.
  announcers.stopSeeding = () => void (stopped = true);
}

if (firstRun) seedRandom();
