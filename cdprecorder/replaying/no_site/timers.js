// Makes the timers that a click or a key sets run between the same steps as they did, however quick the replay.
// `past.step` is the recorded time of the latest input, and no such timer runs that was due after `past.horizon`.
// Other timers are left alone: when they were set is not known well enough.
/* exported paceTimers */
function paceTimers(past) {
  const SHORTEST = { setTimeout: 200, setInterval: 50 }; // quicker ones are animations, or only yield
  const MOST_RUSHED = 500;
  const later = setTimeout.bind(globalThis);
  const cancel = clearTimeout.bind(globalThis);
  const NativePromise = Promise;
  const timers = new Map();
  let running;

  function recordedNow() {
    const { event } = globalThis;
    const isInput = event?.isTrusted && (event instanceof UIEvent || /^(change|submit)$/.test(event.type));
    return running ?? (isInput ? past.step : null);
  }

  function forget(id) {
    timers.delete(id);
    cancel(id);
  }

  function pace(set, repeats, work, delay, rest) {
    const timer = { due: recordedNow() + delay };
    const fire = () => {
      if (timers.get(id) !== timer) return;
      timer.held = timer.due > past.horizon && !repeats;
      if (timer.due > past.horizon) return;
      running = timer.due;
      if (repeats) timer.due += delay;
      else forget(id);
      try {
        work.apply(globalThis, rest);
      } finally {
        running = undefined;
      }
    };
    const id = set(fire, delay);
    // Going through a promise made here keeps the stack that says which step set the timer.
    const standBy = () =>
      new NativePromise((resolve) => (timer.fireIn = resolve)).then(({ wait, done }) => {
        later(() => (later(() => done?.()), fire()), wait);
        standBy();
      });
    standBy();
    timers.set(id, timer);
    return id;
  }

  for (const name of ["setTimeout", "setInterval"]) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(original, self, args) {
        const [work, delay, ...rest] = args;
        if (typeof work !== "function" || !(delay >= SHORTEST[name]) || !recordedNow()) return original.apply(self, args);
        return pace(original.bind(self), name === "setInterval", work, Number(delay), rest);
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply: (original, self, args) => (timers.delete(Number(args[0])), original.apply(self, args)),
    });
  }

  const owed = () => [...timers.values()].filter((timer) => timer.due <= past.horizon).sort((a, b) => a.due - b.due);
  past.resume = () => {
    for (const timer of owed().filter((each) => each.held)) {
      timer.held = false;
      timer.fireIn({ wait: Math.max(timer.due - Date.now(), 0) });
    }
  };
  past.rush = async () => {
    for (let count = 0, timer; count < MOST_RUSHED && (timer = owed()[0]); count++) {
      await new NativePromise((done) => timer.fireIn({ wait: 0, done }));
    }
  };
}
