// Moves a page's or a worker's clock by `shift` milliseconds, and gives it the recorded seeds that are left.
// It is run again whenever either changes.
/* exported returnToThePast */
function returnToThePast(shift, seeds) {
  const hooks = console[Symbol.for("cdprecorder")];
  const isFirst = hooks.clockShift === undefined;
  Object.assign(hooks, { clockShift: shift, seeds });
  if (!isFirst) return;

  const RealDate = Date;
  const realNow = Date.now;
  const now = () => realNow() + hooks.clockShift;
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
}
