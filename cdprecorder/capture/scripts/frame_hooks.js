// Lets the recorder's own agents wait for what a page is about to draw or do.
/* global announcers, firstRun, hook */

// A page often finishes its layout a few frames after it has loaded. One that asks for none is not waited for.
function watchFrames() {
  const MOST_FRAMES = 6; // an animation never stops asking
  const nextFrame = globalThis.requestAnimationFrame?.bind(globalThis);
  const animations = () => globalThis.document?.getAnimations() ?? [];
  let older = new WeakSet();
  let asked = false;
  hook(globalThis, "requestAnimationFrame", (proceed, _, args) => ((asked = true), proceed(...args)));
  const framesDrawn = async () => {
    for (let frames = 0; asked && frames < MOST_FRAMES; frames++) {
      asked = false;
      await new Promise((resolve) => nextFrame(resolve));
    }
  };
  announcers.drawn = async () => {
    await globalThis.document?.fonts.ready;
    await framesDrawn();
    older = new WeakSet(animations());
  };
  // A call's work may wait for the end of an animation, which is told with the next frame.
  announcers.animated = async () => {
    const ends = (each) => each.playState === "running" && Number.isFinite(each.effect?.getComputedTiming().endTime);
    const begun = animations().filter((each) => !older.has(each) && ends(each));
    for (const animation of begun) animation.finish();
    if (begun.length) await new Promise((resolve) => nextFrame(resolve));
  };
  // A task of the lowest priority runs once a framework has worked off its queue.
  const postTask = globalThis.scheduler?.postTask.bind(globalThis.scheduler);
  announcers.upcoming = async () => {
    await postTask?.(() => {}, { priority: "background" });
    // Chrome draws no frames for a document that is hidden or out of sight.
    if (window === top && !document.hidden) await framesDrawn();
    const left = (each) => each.effect?.getComputedTiming().endTime - each.currentTime;
    return {
      timers: announcers.timers(),
      animations: animations().filter((each) => each.playState === "running").map(left).filter(Number.isFinite),
      toolsAwaited: announcers.toolsAwaited ?? 0,
    };
  };
}

if (firstRun) watchFrames();
