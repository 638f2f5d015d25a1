// Runs after the recorder's hooks, and again whenever the replay has news for them.
/* global moveClock, paceTimers */
/* exported returnToThePast */
function returnToThePast({ shift, horizon, seeds, ...more }) {
  const hooks = console[Symbol.for("cdprecorder")];
  const isFirst = !hooks.past;
  const past = (hooks.past ??= {});
  if (shift !== past.given) past.shift = past.given = shift;
  Object.assign(past, more, { horizon: Math.max(horizon, past.horizon ?? 0) });
  hooks.seeds = seeds;
  if (isFirst) {
    moveClock(past, hooks.unmarked.date);
    if (globalThis.document) paceTimers(past, hooks);
  }
  past.resume?.();
}
