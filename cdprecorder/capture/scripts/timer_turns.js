// Notes when timers and animation frames ran, and what the clocks told them, so that a replay can do the same.
// A turn is one run of the page's code: for an input, for its loading, or for a callback that a turn asked for.
// What a response or a message starts is left out, since it need not come in the same place again.
/* global announcers, apply, clock, firstRun, getOwnPropertyDescriptor, hook, report, sinceStart, start */
/* exported framesAsked, getterOf, inTurn */
const [DATE, PERFORMANCE] = [0, 1];
const MOST_TURNS = 50_000;
const MOST_READINGS = 32; // different ones, of one clock in one turn
const BATCH = 500;
const getterOf = (owner, name) => owner && getOwnPropertyDescriptor(owner, name)?.get;
const [eventNow, scriptNow] = [getterOf(globalThis, "event"), getterOf(globalThis.Document?.prototype, "currentScript")];
const roots = new WeakMap(); // event or script → its turn, or null
const waiting = { timer: new Map(), frame: new Map() }; // by the browser's id
const framesToDraw = new Map(); // all that are asked for, in a turn or not
let turnCount = 0;
let turnsOver = [];
let turnAtWork;

function newTurn(parent, key, delay) {
  const turn = { number: ++turnCount, parent: parent?.number ?? 0, key, readings: [[], []] };
  announcers.past?.recognise?.(turn, parent, delay);
  return turn;
}

function isRoot(event) {
  if (!event.isTrusted) return false;
  if (event.target === document) return event.type === "load" || event.type === "DOMContentLoaded";
  return "detail" in event || event.type === "change" || event.type === "submit";
}

function currentTurn() {
  if (turnAtWork || !scriptNow || turnCount >= MOST_TURNS) return turnAtWork;
  const event = eventNow && apply(eventNow, globalThis, []);
  const cause = event ?? apply(scriptNow, document, []);
  if (cause && !roots.has(cause)) {
    let key = globalThis === globalThis.top ? 1 : 2;
    for (const letter of event?.type ?? "") key = (key * 31 + letter.charCodeAt(0)) % 1_000_003;
    roots.set(cause, !event || isRoot(event) ? endTurn(newTurn(null, key), "ran") : null);
  }
  return roots.get(cause);
}

function endTurn(turn, state) {
  if (turnsOver.length >= BATCH) sendTurns();
  turnsOver.push([turn, state, clock()]);
  return turn;
}

function sendTurns() {
  const turns = turnsOver.map(([turn, state, time]) => [turn.number, turn.parent, turn.key, state, time, ...turn.readings]);
  turnsOver = [];
  if (turns.length) report("turns", { document: start, time: clock(), turns });
}

// A turn's readings are pairs: a value, and how many times in a row it was read.
function reading(which, real) {
  const turn = currentTurn();
  const value = announcers.past?.read?.(which, real, turn) ?? real;
  const readings = turn?.readings[which];
  if (!readings || readings.length >= 2 * MOST_READINGS) return value;
  if (readings[readings.length - 2] === value) readings[readings.length - 1]++;
  else readings.push(value, 1);
  return value;
}

// Has `ask` give the browser a callback that does `work`. `size` and `delay` tell a turn's callbacks apart.
function inTurn(name, work, size, delay, ask) {
  const parent = turnCount < MOST_TURNS && currentTurn();
  if (!parent) return { id: ask(work) };
  const isFrame = name === "requestAnimationFrame";
  const key = size * 64 + (isFrame ? 0 : 33 - Math.clz32(delay));
  const queue = isFrame ? waiting.frame : waiting.timer;
  const job = { name, turn: newTurn(parent, key, delay) };
  job.run = (...args) => {
    const { turn } = job;
    const outer = turnAtWork;
    if (name === "setInterval" && turnCount < MOST_TURNS) job.turn = newTurn(turn, -key, delay);
    else if (!queue.delete(job.id)) return apply(work, globalThis, args);
    turnAtWork = turn;
    try {
      return apply(work, globalThis, args);
    } finally {
      turnAtWork = outer;
      endTurn(turn, "ran");
    }
  };
  job.id = ask(job.turn.recorded ? announcers.past.pace(job) : job.run);
  queue.set(job.id, job);
  return job;
}

function framesAsked() {
  if (globalThis.document?.hidden) return [];
  return Array.from(framesToDraw.values(), ({ job, size, set }) => ({ job, name: "requestAnimationFrame", size, wait: 0, began: set, set, due: set }));
}

function noteTurns() {
  const { setTimeout, setInterval, clearTimeout, cancelAnimationFrame } = globalThis;
  const owner = globalThis.WorkerGlobalScope?.prototype ?? globalThis;
  for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame"]) {
    const queue = name.startsWith("clear") ? waiting.timer : waiting.frame;
    hook(owner, name, (proceed, _, args) => {
      const job = queue.get(Number(args[0]));
      if (queue === waiting.frame) framesToDraw.delete(Number(args[0]));
      if (job) {
        queue.delete(job.id);
        job.drop?.();
        endTurn(job.turn, "cancelled");
      }
      return proceed(...args);
    });
  }
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  hook(globalThis, "requestAnimationFrame", (proceed, _, args) => {
    const [work] = args;
    if (typeof work !== "function") return proceed(...args);
    const draw = (time) => (framesToDraw.delete(job.id), work(reading(PERFORMANCE, time)));
    const size = sourceOf(work).length;
    const job = inTurn("requestAnimationFrame", draw, size, 0, proceed);
    framesToDraw.set(job.id, { job, size, set: clock() });
    return job.id;
  });

  const RealDate = Date;
  const { construct } = Reflect;
  const realNow = Date.now;
  const now = () => reading(DATE, realNow());
  RealDate.now = new Proxy(realNow, { apply: now });
  const NotedDate = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    // A proxy as the kind would take V8's slow way.
    construct: (_, args, kind) => construct(RealDate, args.length ? args : [now()], kind === NotedDate ? RealDate : kind),
  });
  globalThis.Date = RealDate.prototype.constructor = NotedDate;
  const { prototype } = Performance;
  prototype.now = new Proxy(prototype.now, { apply: (real, self) => reading(PERFORMANCE, apply(real, self, [])) });

  announcers.unmarked = { setTimeout, setInterval, clearTimeout, cancelAnimationFrame, now: sinceStart, date: realNow };
  announcers.sendTurns = () => {
    for (const { turn } of [...waiting.timer.values(), ...waiting.frame.values()]) endTurn(turn, "waiting");
    sendTurns();
  };
  // What is said as late as `pagehide` often does not arrive.
  globalThis.navigation?.addEventListener?.("navigate", ({ destination }) => destination.sameDocument || announcers.sendTurns());
}

if (firstRun) noteTurns();
