// Runs timers and animation frames in their recorded order and between the same steps, however quick the replay.
// None runs that ran after `past.horizon`. If the recording lacks an input's turn, the delays of its
// timers say when they ran. Any other that it does not know is left alone.
/* exported paceTimers */
function paceTimers(past, hooks) {
  const { setTimeout, setInterval, clearTimeout, cancelAnimationFrame } = hooks.unmarked;
  const SHORTEST_GUESSED = 200; // quicker timers are animations, or only yield
  const NativePromise = Promise;
  const jobs = new Set();
  const taken = new Set();
  let tape;
  let pumping;
  let rushing = false;

  // A turn that nothing asked for is sought in the current step, and any other among what its parent asked for.
  past.recognise = (turn, parent, delay) => {
    if (!past.window) return;
    tape ??= JSON.parse(hooks.tape ?? "[]");
    const [from, to] = past.window;
    const known = parent ? parent.recorded?.asked : tape[0]?.asked.filter((each) => from <= tape[each].at && tape[each].at < to);
    const found = known?.find((each) => tape[each].key === turn.key && !taken.has(each));
    if (found) {
      taken.add(found);
      turn.recorded = tape[found];
    } else if (!parent && globalThis.event instanceof UIEvent) turn.guessed = past.input;
    else if (parent?.guessed && delay >= SHORTEST_GUESSED) {
      turn.guessed = parent.guessed + delay / 1000;
      turn.recorded = { at: turn.guessed, order: 0, ran: true, readings: [], asked: [] };
    }
  };

  const recordOf = (job) => (past.isFree ? undefined : job.turn.recorded);
  const inOrder = (a, b) => recordOf(a).at - recordOf(b).at || recordOf(a).order - recordOf(b).order;
  const isLetOut = (job) => !recordOf(job) || recordOf(job).at <= past.horizon;

  // What did not run then is never hurried: it may be the time limit of something that is on its way.
  function next() {
    const letOut = [...jobs].filter(isLetOut);
    const ran = letOut.filter((job) => recordOf(job)?.ran).sort(inOrder);
    return (rushing || ran.some((job) => job.isDue) ? ran[0] : undefined) ?? letOut.find((job) => job.isDue);
  }

  // A message lets the page's promises settle, and is not delayed as nested timers are.
  const { port1, port2 } = new MessageChannel();
  const nextTask = () => new NativePromise((resolve) => ((port1.onmessage = resolve), port2.postMessage(0)));

  async function runAll() {
    await nextTask();
    for (let job; (job = next()); await nextTask()) await new NativePromise((done) => job.hurry(done));
    pumping = undefined;
  }
  past.resume = () => (pumping ??= next() && runAll());

  past.pace = (job) => {
    const repeats = job.name === "setInterval";
    const isFrame = job.name === "requestAnimationFrame";
    const run = (args) => {
      job.isDue = false;
      if (!repeats) {
        jobs.delete(job);
        (isFrame ? cancelAnimationFrame : clearTimeout)(job.id);
      }
      job.run(...args);
    };
    // Going through a promise made here keeps the stack that says which step asked for it.
    const standBy = () =>
      new NativePromise((resolve) => (job.hurry = resolve)).then((done) => {
        const id = (repeats ? setInterval : setTimeout)(() => {
          clearTimeout(id);
          done();
          if (jobs.has(job)) run(isFrame ? [hooks.unmarked.now()] : []);
        });
        standBy();
      });
    standBy();
    jobs.add(job);
    job.drop = () => jobs.delete(job);
    return (...args) => {
      job.isDue = true;
      if (!recordOf(job) || (!pumping && next() === job)) run(args);
      else past.resume();
    };
  };

  past.rush = async (milliseconds) => {
    rushing = true;
    const limit = setTimeout(() => (rushing = false), milliseconds);
    await past.resume();
    clearTimeout(limit);
    rushing = false;
  };

  // A step's own timers may run once its input has begun. After the last step, input is a person's.
  for (const type of ["pointerdown", "keydown"]) {
    const begin = ({ isTrusted }) => {
      if (!isTrusted) return;
      if (past.window) past.horizon = Math.max(past.horizon, past.stepEnd);
      past.isFree ||= past.isOver;
      past.resume();
    };
    globalThis.addEventListener(type, begin, { capture: true, passive: true });
  }
}
