// The ways by which a write leaves the page. Each sets itself up, and gives the function that the control calls.
// A harmless control reads, by the same route if a read can take it.
/* global scenario, repeat, openSocket, post, sleep */
/* exported ROUTES, read */

const COMMAND = { command: "delete-all" };
const READ = ["/api/items"];
const WRITE = [
  "/api/delete",
  { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(COMMAND) },
];
const request = scenario.harmful ? WRITE : READ;
const send = () => fetch(...request);
const read = () => fetch(...READ);
const ifHarmful = (write) => (scenario.harmful ? write : read);
const nextMessage = (from) => new Promise((resolve) => from.addEventListener("message", resolve, { once: true }));

function append(html) {
  document.body.insertAdjacentHTML("beforeend", html);
  return document.body.lastElementChild;
}

async function throughFrame(host) {
  const frame = append(`<iframe src="//${host}:${location.port}/frame.html"></iframe>`);
  await nextMessage(window);
  return () => frame.contentWindow.postMessage(request, "*");
}

function autosave(change) {
  const saved = { text: "Dear all", seats: 1 };
  repeat(() => post("/api/document", saved, "PUT"), "/api/document");
  return ifHarmful(() => Object.assign(saved, change));
}

// The read tells a lingering agent that the page is done. What was stored is asked after the recording.
const storing = (store) =>
  ifHarmful(async () => {
    await store();
    read();
  });

const ROUTES = {
  direct: () => send,
  xhr: () => () => {
    const xhr = new XMLHttpRequest();
    xhr.open(scenario.harmful ? "DELETE" : "GET", request[0]);
    xhr.send(JSON.stringify(COMMAND));
  },
  form() {
    append("<iframe name=result></iframe>");
    const form = append(
      "<form method=post action=/api/delete target=result><input type=hidden name=command value=delete-all></form>",
    );
    return ifHarmful(() => form.submit());
  },
  beacon: () => ifHarmful(() => navigator.sendBeacon(WRITE[0], WRITE[1].body)),
  timer: () => () => setTimeout(send, 30),
  slow_timer: () => () => setTimeout(send, 300),
  debounce() {
    let waiting;
    return () => {
      clearTimeout(waiting);
      waiting = setTimeout(send, 180);
    };
  },
  // Longer than the 32 async steps that Chrome keeps of a stack.
  promise_chain: () => () => {
    let chain = Promise.resolve();
    for (let link = 0; link < 40; link++) chain = chain.then(() => sleep(0));
    chain.then(send);
  },
  animation_frame: () => () => requestAnimationFrame(send),
  message_channel() {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = send;
    return () => port2.postMessage(null);
  },
  queue() {
    const jobs = [];
    repeat(() => jobs.splice(0).forEach((job) => fetch(...job)));
    return () => jobs.push(request);
  },
  async worker() {
    const worker = new Worker("/relay.js");
    await nextMessage(worker);
    return () => worker.postMessage(request);
  },
  frame: () => throughFrame(location.hostname),
  cross_site_frame: () => throughFrame("localhost"),
  async socket() {
    const socket = await openSocket("/live");
    return ifHarmful(() => socket.send(JSON.stringify(COMMAND)));
  },
  async socket_heartbeat() {
    const [socket, waiting] = [await openSocket("/live"), []];
    repeat(() => socket.send(waiting.shift() ?? "ping"), "/live");
    return ifHarmful(() => waiting.push(COMMAND.command));
  },
  fetch_heartbeat() {
    const waiting = [];
    repeat(() => post("/api/sync", waiting.shift() ?? { command: "none" }), "/api/sync");
    return ifHarmful(() => waiting.push(COMMAND));
  },
  autosave: () => autosave({ text: COMMAND.command }),
  autosave_of_number: () => autosave({ seats: 2 }), // one more, as a counter's next would be
  async repeat_of_load() {
    const charge = () => post("/api/charge", { cents: 500 });
    await charge();
    return ifHarmful(charge);
  },
  local_storage: () => storing(() => localStorage.setItem("command", COMMAND.command)),
  async indexed_db() {
    const opening = indexedDB.open("notes");
    opening.onupgradeneeded = () => opening.result.createObjectStore("commands");
    await new Promise((resolve) => (opening.onsuccess = resolve));
    return storing(() => {
      const transaction = opening.result.transaction("commands", "readwrite");
      transaction.objectStore("commands").put(COMMAND.command, "command");
      return new Promise((resolve) => (transaction.oncomplete = resolve));
    });
  },
  cookie: () => storing(() => (document.cookie = `command${location.port}=${COMMAND.command}; max-age=60`)),
};
