// Moves a page's or a worker's clock. `past.shift` is in milliseconds, and can change.
/* exported moveClock */
function moveClock(past) {
  const RealDate = Date;
  const realNow = Date.now;
  const now = () => Math.round(realNow() + past.shift);
  const MovedDate = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_, args, kind) => Reflect.construct(RealDate, args.length ? args : [now()], kind),
  });
  RealDate.now = new Proxy(realNow, { apply: now });
  globalThis.Date = RealDate.prototype.constructor = MovedDate;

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
