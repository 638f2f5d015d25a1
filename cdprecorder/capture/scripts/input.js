// Says which element each input reached, before the page's own handlers run. In the recorder's isolated
// world, after dom/.
/* global cdprecorderFieldLabel, cdprecorderId, cdprecorderIsMasked, cdprecorderLabel, cdprecorderReport */
(() => {
  if (globalThis.cdprecorderInput) return;
  globalThis.cdprecorderInput = true;

  const WIDGETS = "button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem textbox combobox";
  const CONTROLS = `a, button, input, select, textarea, label, summary, [onclick], [contenteditable=true], ${
    WIDGETS.split(" ").map((role) => `[role=${role}]`)}`;
  const ROLES = { a: "link", button: "button", select: "combobox", textarea: "textbox", summary: "button" };
  const INPUT_ROLES = { checkbox: "checkbox", radio: "radio", range: "slider", submit: "button", button: "button", reset: "button" };
  const FIELD_ATTRIBUTES = ["type", "name", "id", "autocomplete", "aria-label", "placeholder"];
  const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];
  const LONGEST_CAPTION = 120;
  let keyIsDown = false; // and its text is still to come
  const passwords = new WeakSet();
  const closedFields = new WeakMap(); // host of a closed shadow root → attributes of the field being typed into
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);
  const isEditable = (element) => element.isContentEditable || element.matches("input, textarea");

  function roleOf(element) {
    const implied = element.localName === "input" ? INPUT_ROLES[element.type] ?? "textbox" : ROLES[element.localName];
    return attribute(element, "role") ?? implied ?? "";
  }

  // Rendered text has spaces between its parts, which its text nodes may lack.
  function wordsIn(element) {
    const text = element.textContent.trim();
    return element.childElementCount && text.length <= LONGEST_CAPTION ? element.innerText?.trim() || text : text;
  }

  // Long text is left out whole: cutting it could leave part of a secret that nobody can recognise.
  function caption(element) {
    const isButton = element.matches("input:is([type=submit], [type=button], [type=reset])");
    const own = isEditable(element) || element.matches("select, body, html") ? "" : wordsIn(element);
    const text = attribute(element, "aria-label") || (isButton ? element.value : own)
      || element.labels?.[0]?.textContent || attribute(element, "placeholder") || attribute(element, "title");
    const short = text?.length < 20 * LONGEST_CAPTION ? text.replace(/\s+/g, " ").trim() : "";
    return short.length <= LONGEST_CAPTION ? short : "";
  }

  function send(event, element, more, place) {
    cdprecorderReport(JSON.stringify({
      event: event.type,
      trusted: event.isTrusted,
      time: performance.timeOrigin + performance.now(),
      target: cdprecorderLabel(element),
      name: caption(element),
      viewport: [innerWidth, innerHeight],
      reached: { node: cdprecorderId(element) ?? 0, role: roleOf(element), ...place },
      ...more,
    }));
  }

  const listeners = [];
  const addListeners = () =>
    listeners.forEach(([type, listener]) => addEventListener(type, listener, { capture: true, passive: true }));
  function listen(types, handle) {
    for (const type of types.split(" ")) {
      listeners.push([type, (event) => {
        const [element] = event.composedPath();
        if (element instanceof Element) handle(event, element);
      }]);
    }
  }

  function pointed(event, element) {
    const control = element.closest(CONTROLS) ?? element;
    const box = control.getBoundingClientRect();
    const rounded = (...pair) => pair.map((each) => Math.round(each * 10) / 10);
    const point = event.isTrusted ? rounded(event.clientX - box.left, event.clientY - box.top) : undefined;
    send(event, control, {}, { point, size: rounded(box.width, box.height) });
  }

  function fieldOf(element) {
    const within = closedFields.get(element);
    const read = (name) => (within ? within[name] : attribute(element, name));
    const field = Object.fromEntries(FIELD_ATTRIBUTES.map((name) => [name, read(name) ?? undefined]));
    if (isEditable(element)) field.label = cdprecorderFieldLabel(element) || undefined;
    // A "show password" button changes the type, not the secret.
    if (element.type === "password" || (isEditable(element) && cdprecorderIsMasked(element))) passwords.add(element);
    return { field: passwords.has(element) ? { ...field, type: "password" } : field, editable: Boolean(within || isEditable(element)) };
  }

  function isAllSelected(element) {
    if (element.isContentEditable) return !getSelection().isCollapsed && String(getSelection()).trim() === element.innerText.trim();
    return element.value?.length > 0 && String(getSelection()).length >= element.value.length;
  }

  const isEmpty = (element) => !(element.isContentEditable ? element.textContent : element.value);

  listen("cdprecorder:field", (event, host) => closedFields.set(host, JSON.parse(event.detail)));
  listen("pointermove pointerdown pointerup drop wheel", (event, element) => event.isTrusted && pointed(event, element));
  listen("click", (event, element) => event.isTrusted || pointed(event, element));
  listen("focusin", (event, element) => event.isTrusted && send(event, element));
  listen("keydown beforeinput", (event, element) => {
    if (!event.isTrusted) return;
    const isKey = event.type === "keydown";
    const stroke = isKey ? !MODIFIERS.includes(event.key) : !keyIsDown;
    keyIsDown = isKey && stroke;
    send(event, element, { ...fieldOf(element), replaces: isAllSelected(element), empty: isEmpty(element), stroke });
  });
  listen("keyup", () => (keyIsDown = false));
  function chose(event, list) {
    const value = Array.from(list.selectedOptions, (option) => option.label).join(", ");
    send(event, list, { ...fieldOf(list), event: "input", chosen: true, value });
  }
  // Selenium chooses an option with no `input` event.
  listen("change", (event, element) => !event.isTrusted && element instanceof HTMLSelectElement && chose(event, element));
  listen("input", (event, element) => {
    const about = fieldOf(element);
    if (element.type === "file") send(event, element, { ...about, files: Array.from(element.files, (file) => file.name) });
    else if (element.type === "checkbox" || element.type === "radio") return;
    else if (element instanceof HTMLSelectElement) chose(event, element);
    else if (!event.isTrusted && typeof element.value === "string") send(event, element, { ...about, value: element.value });
    // Keys that reached a field which we cannot see, in a closed shadow root.
    else if (!isEditable(element)) send(event, element, { ...about, hidden: !about.editable });
  });

  addListeners();
  // `document.open()` removes every listener.
  new MutationObserver(addListeners).observe(document, { childList: true });
})();
