// Says which element a click or a key reached. Runs in the recorder's isolated world, after dom/.
/* global cdprecorderLabel, cdprecorderReport */
(() => {
  if (globalThis.cdprecorderInput) return;
  globalThis.cdprecorderInput = true;

  const CONTROLS = "a, button, input, select, textarea, label, summary, [role], [onclick]";
  const FIELD_ATTRIBUTES = ["type", "name", "id", "autocomplete", "aria-label", "placeholder"];
  const UNREMARKABLE_KEYS = /^(Shift|Control|Alt|Meta|CapsLock|Backspace|Delete|Dead|Unidentified|Process)$/;
  const LONGEST_CAPTION = 120;
  const passwords = new WeakSet();
  const closedFields = new WeakMap(); // host of a closed shadow root → attributes of the field being typed into
  let typing = { element: null, field: "", text: "" };

  function send(event, action, element, text, more) {
    const target = cdprecorderLabel(element);
    cdprecorderReport(JSON.stringify({ action, trusted: event.isTrusted, target, text, ...more }));
  }

  const listeners = [];
  const addListeners = () => listeners.forEach(([type, listener]) => addEventListener(type, listener, true));

  function listen(type, handle) {
    listeners.push([type, (event) => {
      const [element] = event.composedPath();
      if (element instanceof Element) handle(event, element);
    }]);
  }

  // Long text is left out whole: cutting it could leave part of a secret that nobody can recognise.
  function caption(element) {
    const isButton = element.matches("input:is([type=submit], [type=button], [type=reset])");
    const own = element.matches("textarea, select") ? "" : element.textContent;
    const text = element.getAttribute("aria-label") || (isButton ? element.value : own) || element.labels?.[0]?.textContent;
    const short = text?.length < 20 * LONGEST_CAPTION ? text.replace(/\s+/g, " ").trim() : "";
    return short.length <= LONGEST_CAPTION ? short : "";
  }

  function fieldOf(element) {
    const within = closedFields.get(element);
    const read = (name) => (within ? within[name] : element.getAttribute(name));
    const field = Object.fromEntries(FIELD_ATTRIBUTES.map((name) => [name, read(name) ?? undefined]));
    // A "show password" button changes the type, not the secret.
    if (element.type === "password") passwords.add(element);
    return passwords.has(element) ? { ...field, type: "password" } : field;
  }

  listen("cdprecorder:field", (event, host) => closedFields.set(host, JSON.parse(event.detail)));

  listen("click", (event, element) => {
    const control = element.closest(CONTROLS) ?? element;
    typing.element = null;
    send(event, "click", control, caption(control));
  });

  listen("keydown", (event, element) => {
    if (event.key?.length > 2 && !UNREMARKABLE_KEYS.test(event.key)) send(event, "press", element, event.key);
  });

  listen("input", (event, element) => {
    if (element instanceof HTMLSelectElement) {
      const chosen = [...element.selectedOptions].map((option) => option.label).join(", ");
      return send(event, "select", element, chosen, { field: fieldOf(element) });
    }
    if (element.type === "checkbox" || element.type === "radio") return;
    const field = fieldOf(element);
    const visible = "value" in element || element.isContentEditable;
    const known = visible || closedFields.has(element);
    const continued = typing.element === element && (visible || typing.field === JSON.stringify(field));
    const text = element.value ?? (continued ? typing.text : "") + (event.data ?? "");
    typing = { element, field: JSON.stringify(field), text: String(text) };
    send(event, "type", element, known || !text ? typing.text : null, { field, continued });
  });

  addListeners();
  // `document.open()` removes every listener.
  new MutationObserver(addListeners).observe(document, { childList: true });
})();
