// Copies logged objects as plain data, without running a getter. A long string is left out whole:
// what a cut left of a secret could not be recognised.
(...logged) => {
  let room = 500;
  const copy = (value, above) => {
    if (typeof value === "string") return value.length > 2000 ? "…" : value.toWellFormed();
    if (typeof value === "function") return "function";
    if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value !== "object") return String(value);
    if (above.length > 6 || above.includes(value)) return "…";
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind === "Date") return value.toJSON();
    if (kind !== "Object" && kind !== "Array") return kind;
    const entries = [];
    for (const key of Object.keys(value)) {
      const own = room-- > 0 ? Object.getOwnPropertyDescriptor(value, key) : {};
      entries.push([key, "value" in own ? copy(own.value, [...above, value]) : "…"]);
      if (room < 0) break;
    }
    return kind === "Array" ? entries.map((entry) => entry[1]) : Object.fromEntries(entries);
  };
  return logged.map((value) => copy(value, []));
}
