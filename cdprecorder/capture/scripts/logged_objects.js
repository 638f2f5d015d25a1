// Copies logged objects as plain data, without running a getter. A long string is left out whole:
// what a cut left of a secret could not be recognised.
(...logged) => {
  const budget = { room: 500 }; // Chrome takes a change to an outer variable for a side effect
  const copy = (value, above) => {
    if (typeof value === "string") return value.length > 2000 ? "…" : value.toWellFormed();
    if (typeof value === "function") return "function";
    if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value !== "object") return String(value);
    if (above.length > 6 || above.includes(value)) return "…";
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind === "Date") return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
    if (kind === "Error") return copy(`${value.name}: ${value.message}`, above);
    if (kind !== "Object" && kind !== "Array") return kind;
    const copied = kind === "Array" ? [] : { __proto__: null };
    for (const key of Object.keys(value)) {
      const own = budget.room-- > 0 ? Object.getOwnPropertyDescriptor(value, key) : {};
      copied[kind === "Array" ? copied.length : key] = "value" in own ? copy(own.value, [...above, value]) : "…";
      if (budget.room < 0) break;
    }
    return copied;
  };
  return logged.map((value) => copy(value, []));
}
