// Tells an audit which timers are pending, and lets it run them before their time.
/* global announcers, apply, firstRun, hook, report */

// Work that waits until it is old enough needs the clock to move too.
function leap(milliseconds) {
  hook(Date, "now", (proceed) => proceed() + milliseconds);
  hook(Performance.prototype, "now", (proceed) => proceed() + milliseconds);
  const construct = (type, args, made) => Reflect.construct(type, args.length ? args : [Date.now()], made);
  globalThis.Date = new Proxy(Date, { construct });
}

function watchTimers() {
  const later = globalThis.setTimeout.bind(globalThis);
  const cancel = globalThis.clearTimeout.bind(globalThis);
  const owner = globalThis.WorkerGlobalScope?.prototype ?? globalThis;
  const hurries = new Map();
  const over = (id) => hurries.delete(id) && report("timerOver", { id });
  for (const name of ["setTimeout", "setInterval"]) {
    hook(owner, name, (proceed, _, [given, delay, ...rest]) => {
      const work = typeof given === "string" ? () => globalThis.eval(given) : given;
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
    hook(owner, name, (proceed, _, args) => (over(Number(args[0])), proceed(...args)));
  }
  announcers.leap = leap;
  announcers.hurry = (id) => (hurries.get(id)?.(), hurries.has(id));
}

// Other ways to put work off become timers, so that they are waited for or run early too.
function deferByTimers() {
  const later = globalThis.setTimeout.bind(globalThis);
  const cancel = globalThis.clearTimeout.bind(globalThis);
  const WHEN_THE_PAGE_GOES = 86_400_000; // so far off that only a call's own are run early
  hook(globalThis.Scheduler?.prototype, "postTask", (proceed, _, [work, options]) =>
    options?.delay > 0
      ? new Promise((resolve) => later(resolve, options.delay)).then(() => proceed(work, { ...options, delay: 0 }))
      : proceed(work, options),
  );
  hook(globalThis.AbortSignal, "timeout", (proceed, _, [delay]) => {
    const signal = proceed(delay); // it refuses a bad delay
    const early = new AbortController();
    const wake = () => early.abort(new DOMException("signal timed out", "TimeoutError"));
    later(wake, Math.min(delay, WHEN_THE_PAGE_GOES));
    return AbortSignal.any([signal, early.signal]);
  });
  hook(globalThis, "fetchLater", (_, __, [url, options]) => {
    later(() => fetch(url, options).catch(() => {}), options?.activateAfter ?? WHEN_THE_PAGE_GOES);
    return { activated: false };
  });
  const leaving = new Map(["pagehide", "beforeunload", "unload"].map((type) => [type, new WeakMap()]));
  hook(globalThis.EventTarget?.prototype, "addEventListener", (proceed, _, args) => {
    const [type, listener, options] = args;
    if (typeof listener === "function" && leaving.get(type)?.has(listener) === false) {
      const leave = () => options?.signal?.aborted || apply(listener, globalThis, [new Event(type)]);
      leaving.get(type).set(listener, later(leave, WHEN_THE_PAGE_GOES));
    }
    return proceed(...args);
  });
  hook(globalThis.EventTarget?.prototype, "removeEventListener", (proceed, _, args) => {
    const timer = leaving.get(args[0])?.get(args[1]);
    if (timer && leaving.get(args[0]).delete(args[1])) cancel(timer);
    return proceed(...args);
  });
  for (const type of leaving.keys()) {
    hook(globalThis, `on${type}`, (proceed, _, [handler]) => {
      const leave = () => globalThis[`on${type}`] === handler && apply(handler, globalThis, [new Event(type)]);
      if (typeof handler === "function") later(leave, WHEN_THE_PAGE_GOES);
      return proceed(handler);
    });
  }
}

// A worker starts a while after it is made, and the timers that it sets then are its maker's.
function watchWorkers() {
  for (const name of ["Worker", "SharedWorker"].filter((each) => each in globalThis)) {
    const construct = (...args) => {
      const worker = Reflect.construct(...args);
      report("workerMade");
      return worker;
    };
    globalThis[name] = new Proxy(globalThis[name], { construct });
  }
}

if (firstRun) {
  watchWorkers();
  watchTimers();
  deferByTimers();
}
