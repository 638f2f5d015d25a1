// Moves a page's or a worker's clock. `past.shift` is in milliseconds, and can change.
/* exported moveClock */
function moveClock(past, realNow) {
  const now = Date.now;
  let ahead = 0; // `performance.now`, of the real one

  // A turn reads what it read then. Outside of one, `performance.now` never goes back.
  past.read = (isPerformance, real, turn) => {
    const left = turn?.recorded?.readings[isPerformance];
    if (!left?.length || past.isFree) return isPerformance ? real + ahead : Math.round(real + past.shift);
    const [value] = left;
    if (--left[1] <= 0) left.splice(0, 2);
    if (isPerformance) ahead = Math.max(ahead, value - real);
    return value;
  };
  const stamp = Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp").get;
  Object.defineProperty(Event.prototype, "timeStamp", {
    get() {
      return stamp.call(this) + ahead;
    },
  });

  const formats = Intl.DateTimeFormat.prototype;
  const { get } = Object.getOwnPropertyDescriptor(formats, "format");
  Object.defineProperty(formats, "format", {
    get() {
      const format = get.call(this);
      return (date = now()) => format(date);
    },
  });
  formats.formatToParts = new Proxy(formats.formatToParts, {
    apply: (original, self, [date = now()]) => original.call(self, date),
  });

  // Finding the element takes a while, so the clock is set again as the input arrives.
  let setFor;
  for (const type of ["pointerdown", "keydown"]) {
    const set = ({ isTrusted }) => {
      if (isTrusted && past.step && past.step !== setFor) past.shift = (setFor = past.step) - realNow();
    };
    globalThis.addEventListener(type, set, { capture: true, passive: true });
  }
}
