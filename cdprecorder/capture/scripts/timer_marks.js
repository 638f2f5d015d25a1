// Runs each timer under a name that says when it was set, so that a stack tells which step began a chain.
/* global announcers, apply, clock, defer, defineProperty, firstRun, framesAsked, hook, inTurn, report */
function markTimers() {
  const SHORTEST_SLEEP = 20;
  const TURNS_TO_RESUME = 8; // of microtasks, within which the code after `await sleep()` goes on
  const LONG_CHAIN = 8; // of timers that each set the next, whose start Chrome's stack may soon lose
  const SHORT_CHAIN = 3; // such as a debounce that looks again before it acts
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  const NativePromise = Promise;
  const owner = globalThis.WorkerGlobalScope?.prototype ?? globalThis;
  const pending = new Map(); // id → what reports it with the stack that set it, describes it, and puts it off

  let stopped = false;
  let running; // of the timer that is at work: when its chain began, and how long that is
  const reportRest = (turns) => (turns ? defer(() => reportRest(turns - 1)) : report("rested"));

  for (const name of ["setTimeout", "setInterval"]) {
    hook(owner, name, (proceed, _, args) => {
      const [given, delay] = args;
      const work = typeof given === "string" ? () => globalThis.eval(given) : given;
      if (typeof work !== "function") return proceed(...args);
      const set = clock();
      const wait = typeof delay === "object" ? 0 : Math.max(Number(delay) | 0, 0);
      // What follows `await sleep()` has no stack that leads here.
      const size = sourceOf(work).length;
      const wakes = wait >= SHORTEST_SLEEP && name === "setTimeout" && size < 48;
      const chain = { began: running?.began ?? set, length: (running?.length ?? 0) + 1 };
      // The delays since the chain began, unless it may be a poller's.
      chain.delays = name === "setTimeout" && chain.length <= SHORT_CHAIN ? (running?.delays ?? 0) + wait : NaN;
      let due = set + wait;
      let isPutOff = false;
      const run = function () {
        if (stopped) return;
        if (name === "setTimeout") pending.delete(id);
        else due = clock() + wait;
        if (wakes) {
          report("woke", { time: clock(), set });
          reportRest(TURNS_TO_RESUME);
        }
        running = chain;
        try {
          return apply(work, this, args.slice(2));
        } finally {
          running = undefined;
        }
      };
      defineProperty(run, "name", { value: `cdprecorder_timer_${set}` });
      const unlessPutOff = (callback) => function ring() {
        if (!isPutOff) return apply(callback, this, []);
        isPutOff = false;
        apply(announcers.unmarked.setTimeout, globalThis, [() => pending.has(id) && apply(ring, this, []), due - clock()]);
      };
      const job = inTurn(name, run, size, wait, (callback) => proceed(unlessPutOff(callback), delay));
      const { id } = job;
      const describe = (time) => ({
        code: sourceOf(work).slice(0, 200), repeats: name === "setInterval", set, wait, age: time - set, left: due - time,
      });
      const putOff = (left) => ((due = clock() + left), (isPutOff = true));
      const outline = () => ({
        job, name, size, wait, due, began: chain.began, delays: chain.delays || 0, set: name === "setTimeout" ? set : due - wait,
      });
      const watch = () =>
        new NativePromise((resolve) => pending.set(id, { tell: resolve, describe, outline, putOff })).then(() => {
          if (!pending.has(id)) return;
          const time = clock();
          const began = chain.length >= LONG_CHAIN ? chain.began : undefined;
          // One that a replay holds back is not on its way.
          if (!job.isDue) report("pending", { time, set, chain: began, left: due - time, loaded: performance.timeOrigin });
          watch();
        });
      watch();
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    hook(owner, name, (proceed, _, args) => (pending.delete(Number(args[0])), proceed(...args)));
  }
  // A task with a delay is pending work too, for which an idle timer stands in.
  const [later, cancel] = [globalThis.setTimeout.bind(globalThis), globalThis.clearTimeout.bind(globalThis)];
  hook(globalThis.Scheduler?.prototype, "postTask", (proceed, _, args) => {
    const [task, options] = [proceed(...args), args[1]];
    if (options?.delay > 0 && !options.signal?.aborted) {
      const id = later(() => {}, options.delay);
      options.signal?.addEventListener?.("abort", () => cancel(id));
    }
    return task;
  });
  announcers.stopTimers = () => void (stopped = true);
  announcers.pending = () => pending.forEach(({ tell }) => tell());
  // Unlike `pending`, this can be asked often: it does not lengthen the timers' stacks.
  announcers.timers = () => Array.from(pending.values(), ({ describe }) => describe(clock()));
  // For a replay: the timers and frames that are on their way, which those that it holds back are not.
  announcers.work = () => ({
    time: clock(),
    work: [...Array.from(pending.values(), ({ outline }) => outline()), ...framesAsked()]
      .filter(({ job }) => !job.isDue)
      .map(({ job, ...rest }) => ({ ...rest, id: job.id, key: job.turn?.key, isPaced: Boolean(job.turn?.recorded) })),
  });
  announcers.putOff = (id, left) => void pending.get(id)?.putOff(left);
}

if (firstRun) markTimers();
