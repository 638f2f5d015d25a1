// Run in each page and worker, and again whenever the replay has news for them.
/* global moveClock, paceTimers */
/* exported returnToThePast */
function returnToThePast({ shift, step, horizon, seeds }) {
  const hooks = console[Symbol.for("cdprecorder")];
  const isFirst = !hooks.past;
  const past = (hooks.past ??= {});
  if (shift !== past.given) past.shift = past.given = shift;
  Object.assign(past, { step, horizon });
  hooks.seeds = seeds;
  if (isFirst) {
    moveClock(past);
    if (globalThis.document) paceTimers(past);
  }
  past.resume?.();
}
