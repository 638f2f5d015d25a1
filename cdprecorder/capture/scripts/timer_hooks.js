// Tells an audit which timers are pending, and lets it run them before their time.
/* global announcers, apply, firstRun, hook, report */

function watchTimers() {
  const later = globalThis.setTimeout.bind(globalThis);
  const cancel = globalThis.clearTimeout.bind(globalThis);
  const hurries = new Map();
  const over = (id) => hurries.delete(id) && report("timerOver", { id });
  for (const name of ["setTimeout", "setInterval"]) {
    hook(globalThis, name, (proceed, _, [work, delay, ...rest]) => {
      if (typeof work !== "function") return proceed(work, delay, ...rest);
      const repeats = name === "setInterval";
      const pending = () => {
        // A promise made here keeps the stack of whoever set the timer.
        new Promise((resolve) => hurries.set(id, resolve)).then(() => later(() => hurries.has(id) && run(), 0));
        report("timer", { id, delay: Math.max(delay | 0, 0) });
      };
      const run = () => {
        if (!repeats) cancel(id);
        try {
          apply(work, globalThis, rest);
        } finally {
          if (!repeats) over(id);
          else if (hurries.has(id)) pending();
        }
      };
      const id = proceed(run, delay);
      pending();
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    hook(globalThis, name, (proceed, _, args) => (over(Number(args[0])), proceed(...args)));
  }
  announcers.hurry = (id) => (hurries.get(id)?.(), hurries.has(id));
}

if (firstRun) watchTimers();
