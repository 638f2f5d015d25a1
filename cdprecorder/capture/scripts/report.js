// The start of the hooks that run in the page's own world and in workers. The recorder joins this file,
// and the other hooks inside one function.
/* exported announcers, clock, hook, report, reportsAtOnce, firstRun */

const INSTALLED = Symbol.for("cdprecorder");
const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { stringify } = JSON;
const sinceStart = performance.now.bind(performance);
const start = performance.timeOrigin;
const clock = () => start + sinceStart(); // whatever a test or an audit does to the page's own clock
const defer = Promise.prototype.then.bind(Promise.resolve());

// A later recording of the same document finds the hooks in place, and only asks what it has missed.
const firstRun = !console[INSTALLED];
const announcers = console[INSTALLED] ?? [];
if (firstRun) defineProperty(console, INSTALLED, { value: announcers });
else for (const announce of announcers) announce();

// Only a console trace carries the async stack that names the call. The proxy hides these from the agent.
const { debug, trace } = console.context("cdprecorder");
const STACKLESS = { __proto__: null, rested: true, seed: true, turns: true }; // an async stack can run to 20 kB
const TRACED_PER_TASK = 50;
let sent = 0;
let overflow = [];
const reportsAtOnce = () => sent < TRACED_PER_TASK;

function report(kind, fields) {
  const message = stringify({ report: kind, ...fields });
  if (sent++ === 0) defer(() => (sent = 0));
  if (STACKLESS[kind]) debug(`__cdprecorder__[${message}]`);
  else if (sent <= TRACED_PER_TASK || kind !== "effect") trace(`__cdprecorder__[${message}]`);
  else if (overflow.push(message) === 1) defer(sendOverflow);
}

function sendOverflow() {
  trace(`__cdprecorder__[${overflow}]`);
  overflow = [];
}

// Replaces a method, a setter or a lone getter by `around(original, self, args)`. A proxy keeps its name, length and source.
function hook(owner, name, around) {
  const descriptor = owner && getOwnPropertyDescriptor(owner, name);
  const part = descriptor?.set ? "set" : descriptor?.get ? "get" : "value";
  if (typeof descriptor?.[part] !== "function") return;
  const wrapped = new Proxy(descriptor[part], {
    apply: (original, self, args) => around((...given) => apply(original, self, given), self, args),
  });
  defineProperty(owner, name, { ...descriptor, [part]: wrapped });
}
