// Reports the writes that Chrome has no event for, or no stack for. Names follow Effectprint's vocabulary.
/* global firstRun, hook, report, reportsAtOnce */

// `describe(self, args)` gives the target, or [target, further fields].
function watchEffect(className, names, kind, prefix, describe) {
  for (const name of names) {
    hook(globalThis[className]?.prototype, name, (proceed, self, args) => {
      try {
        const [target, fields] = [describe(self, args, name)].flat();
        if (target !== null) report("effect", { kind, operation: prefix + name, target: String(target), ...fields });
      } catch {
        // Bad arguments are the browser's to refuse, just below.
      }
      return proceed(...args);
    });
  }
}

const absolute = (url) => new URL(url ?? "", globalThis.document?.baseURI ?? location.href).href;

function watchStorage() {
  watchEffect("Storage", ["setItem", "removeItem", "clear"], "storage", "", (storage, [key, value], name) => [
    name === "clear" ? "*" : String(key),
    {
      operation: `${storage === globalThis.localStorage ? "local" : "session"}Storage.${name}`,
      value: name === "setItem" ? String(value) : undefined,
    },
  ]);
  const first = (_, [name]) => name?.url ?? String(name);
  watchEffect("IDBObjectStore", ["add", "put", "delete", "clear"], "storage", "indexedDB.", (store) => store.name);
  watchEffect("IDBCursor", ["update", "delete"], "storage", "indexedDB.cursor.", () => "cursor");
  watchEffect("IDBDatabase", ["createObjectStore", "deleteObjectStore"], "storage", "indexedDB.", first);
  watchEffect("IDBFactory", ["deleteDatabase"], "storage", "indexedDB.", first);
  watchEffect("Cache", ["add", "addAll", "put", "delete"], "storage", "cache.", first);
  watchEffect("CacheStorage", ["delete"], "storage", "caches.", first);
  const created = (_, [name, options]) => (options?.create ? name : null);
  const writers = ["createWritable", "createSyncAccessHandle"];
  watchEffect("FileSystemFileHandle", writers, "storage", "fileSystem.", (file) => file.name);
  watchEffect("FileSystemDirectoryHandle", ["removeEntry"], "storage", "fileSystem.", first);
  watchEffect("FileSystemDirectoryHandle", ["getFileHandle", "getDirectoryHandle"], "storage", "fileSystem.", created);
  for (const className of ["FileSystemHandle", "FileSystemFileHandle"]) {
    const own = ["move", "remove"].filter((name) => Object.hasOwn(globalThis[className]?.prototype ?? {}, name));
    watchEffect(className, own, "storage", "fileSystem.", (entry) => entry.name);
  }
}

function watchCookies() {
  watchEffect("Document", ["cookie"], "cookie", "", (_, [assignment]) => {
    const [, name = "", value] = /^\s*(?:([^=;]*)=)?([^;]*)/.exec(assignment);
    return [name.trim(), { operation: "cookie.set", value: value.trim() }];
  });
  watchEffect("CookieStore", ["set", "delete"], "cookie", "cookieStore.", (_, [cookie, value]) => [
    cookie.name ?? cookie,
    { value: cookie.value ?? value },
  ]);
}

// Attributes, because a field named `action` or `method` hides the form's own property.
function describeForm(form, submitter) {
  const setting = (name) => submitter?.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(form, name);
  const method = setting("method")?.toUpperCase();
  return [method === "DIALOG" ? null : absolute(setting("action")), { method: method === "POST" ? method : "GET" }];
}

function reportLink(link) {
  if (!link?.href || link.protocol === "javascript:") return;
  const [kind, operation] = link.hasAttribute("download")
    ? ["download", "anchor.download"]
    : ["navigation", "anchor.click"];
  report("effect", { kind, operation, target: link.href });
}

function watchNavigation() {
  watchEffect("HTMLFormElement", ["submit", "requestSubmit"], "form", "form.", (form, [submitter]) =>
    describeForm(form, submitter),
  );
  const reportSubmit = (event) => {
    const [target, fields] = describeForm(event.target, event.submitter);
    if (target) report("effect", { kind: "form", operation: "form.submit-event", target, ...fields });
  };
  watchEffect("History", ["pushState", "replaceState"], "navigation", "history.", (_, args) => absolute(args[2]));
  hook(globalThis, "open", (proceed, _, args) => {
    const target = URL.parse(args[0] || "about:blank", document.baseURI)?.href;
    if (target) report("effect", { kind: "navigation", operation: "window.open", target });
    return proceed(...args);
  });
  const isLink = (node) => node instanceof HTMLAnchorElement;
  const reportClick = (event) => reportLink(event.composedPath().find(isLink));
  const listen = () => {
    addEventListener("submit", reportSubmit, true);
    addEventListener("click", reportClick, true);
  };
  listen();
  // `document.open()` removes every listener.
  new MutationObserver(listen).observe(document, { childList: true });
  // A link outside the document sends no event to the window.
  hook(HTMLElement.prototype, "click", (proceed, element, args) => {
    if (isLink(element) && !element.isConnected) reportLink(element);
    return proceed(...args);
  });
}

function watchClipboard() {
  watchEffect("Clipboard", ["write", "writeText"], "clipboard", "clipboard.", (_, [text]) => [
    "system clipboard",
    { value: typeof text === "string" ? text : undefined },
  ]);
  watchEffect("Document", ["execCommand"], "clipboard", "", (_, [command]) => [
    /^(copy|cut)$/i.test(command) ? "system clipboard" : null,
    { operation: "clipboard.write" },
  ]);
}

// Chrome tells what a message held only when the task is over, which a page that is being left may not live to see.
const LONGEST_TOLD = 1024;
function describeMessage(socket, [data]) {
  const leaves = socket.readyState === socket.OPEN && typeof data === "string" && data.length <= LONGEST_TOLD;
  return [socket.url, { method: "WEBSOCKET", text: leaves && reportsAtOnce() ? data : undefined }];
}

if (firstRun) {
  watchStorage();
  watchCookies();
  watchEffect("WebSocket", ["send"], "network", "websocket.", describeMessage);
  // Nothing can be sent to a peer before this has succeeded.
  hook(globalThis.RTCPeerConnection?.prototype, "setRemoteDescription", (proceed, _, args) =>
    proceed(...args).then(() => report("peer")),
  );
  if (globalThis.document) {
    watchNavigation();
    watchClipboard();
  }
}
