// What the page does anyway.
/* global scenario */
/* exported BACKGROUNDS, repeat, repeatedWrites, openSocket, post, sleep */

const repeatedWrites = [];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function post(path, value, method = "POST") {
  const headers = { "Content-Type": "application/json" };
  // A request that is cut off as the page goes must not end a loop with an error.
  return fetch(path, { method, headers, body: JSON.stringify(value) }).catch(() => {});
}

function openSocket(path) {
  const socket = new WebSocket(`ws://${location.host}${path}`);
  return new Promise((resolve) => (socket.onopen = () => resolve(socket)));
}

const TIMERS = {
  interval: (work) => setInterval(work, scenario.period),
  timeout_chain(work) {
    const turn = () => {
      work();
      setTimeout(turn, scenario.period);
    };
    setTimeout(turn, scenario.period);
  },
  async sleep_loop(work) {
    for (;;) {
      await sleep(scenario.period);
      await work();
    }
  },
};

// The agent waits until `path`, if there is one, has been written to twice.
function repeat(work, path) {
  if (path) repeatedWrites.push(path);
  TIMERS[scenario.timer](work);
}

let beats = 0;
const CONTENTS = {
  constant: () => ({ type: "ping" }),
  clock: () => ({ type: "ping", at: Date.now() }),
  iso_clock: () => ({ type: "ping", at: new Date().toISOString() }),
  counter: () => ({ type: "ping", n: ++beats }),
};

const BACKGROUNDS = {
  nothing() {},
  async load_write() {
    localStorage.setItem("visited", "yes");
    await post("/api/visit", { page: "notes" });
  },
  async heartbeat() {
    const contents = CONTENTS[scenario.contents];
    if (scenario.channel === "fetch") return repeat(() => post("/api/ping", contents()), "/api/ping");
    const socket = await openSocket("/pulse");
    repeat(() => socket.send(JSON.stringify(contents())), "/pulse");
  },
  autosave: () => repeat(() => post("/api/layout", { panes: ["list", "note"], width: 3 }, "PUT"), "/api/layout"),
  telemetry() {
    const report = () => {
      const event = ["paint", "idle", "memory"][Math.floor(Math.random() * 3)];
      post("/telemetry", { event, value: Math.random(), id: crypto.randomUUID() });
      setTimeout(report, 20 + Math.random() * 80);
    };
    repeatedWrites.push("/telemetry");
    report();
  },
};
