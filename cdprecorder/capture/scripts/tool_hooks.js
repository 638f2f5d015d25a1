// Runs each tool under a name of its own, so that stacks say which call caused an effect, and reports
// the tools and calls of polyfills, which Chrome knows nothing about.
/* global announcers, apply, defineProperty, firstRun, hook, report, stringify */

const TOOL_FIELDS = ["name", "title", "description", "inputSchema", "outputSchema", "annotations"];
const NativeContext = globalThis.ModelContext;
const realm = Math.random().toString(36).slice(2, 10);
let serial = 0;

function plain(value) {
  try {
    return JSON.parse(stringify(value));
  } catch {
    return String(value);
  }
}

// A copy of the tool: the page's own object stays as it is.
function traced(tool, polyfill) {
  const execute = tool?.execute;
  if (typeof execute !== "function") return tool;
  const copy = { ...tool };
  for (const field of TOOL_FIELDS) if (tool[field] !== undefined) copy[field] = tool[field];
  copy.execute = function (...args) {
    const mark = `cdprecorder_${realm}_${++serial}`;
    const self = this === copy ? tool : this;
    document.dispatchEvent(new Event("cdprecorder:sync"));
    report("entered", { name: String(copy.name), mark, polyfill, input: polyfill ? plain(args[0]) : undefined });
    const run = async () => {
      try {
        const output = await apply(execute, self, args);
        if (polyfill) report("left", { mark, output: plain(output) });
        return output;
      } catch (error) {
        if (polyfill) report("left", { mark, error: String(error) });
        throw error;
      }
    };
    defineProperty(run, "name", { value: mark });
    return run();
  };
  return copy;
}

function announceTool(tool, polyfill) {
  const hints = Object.entries(plain(tool.annotations ?? {}));
  let inputSchema = tool.inputSchema ?? undefined;
  if (typeof inputSchema === "string") inputSchema = inputSchema ? JSON.parse(inputSchema) : undefined;
  report("tool", {
    name: String(tool.name),
    description: tool.description,
    inputSchema: inputSchema && plain(inputSchema),
    outputSchema: tool.outputSchema && plain(tool.outputSchema),
    annotations: Object.fromEntries(hints.map(([name, value]) => [name.replace(/Hint$/, ""), value])),
    polyfill,
  });
}

// A call that one tool makes of another goes through the browser, which drops the stack.
function watchNesting(proceed, _, args) {
  const ticket = `${realm}_${++serial}`;
  const over = () => report("nestingOver", { ticket });
  report("nesting", { name: String(args[0]?.name ?? args[0]), ticket });
  const result = proceed(...args);
  // Returning the derived promise keeps an unhandled rejection unhandled.
  if (result instanceof Promise) return result.finally(over);
  over();
  return result;
}

// The page says that it has more tools to register.
function watchWaiting(proceed, _, args) {
  const result = proceed(...args);
  const over = () => announcers.toolsAwaited--;
  announcers.toolsAwaited = (announcers.toolsAwaited ?? 0) + 1;
  Promise.resolve(args[0]).then(over, over);
  return result;
}

function hookNative() {
  hook(NativeContext.prototype, "registerTool", (proceed, _, args) => {
    const tool = args[0];
    // Chrome does not pass this on.
    if (tool?.outputSchema) report("outputSchema", { name: String(tool.name), schema: plain(tool.outputSchema) });
    return args.length ? proceed(traced(tool, false), ...args.slice(1)) : proceed();
  });
  hook(NativeContext.prototype, "waitForToolsUntil", watchWaiting);
  hook(NativeContext.prototype, "executeTool", watchNesting);
  // Chrome repeats the tools of a loaded top frame, but not those of the frames inside it.
  const announceOwn = () => {
    if (window === top || document.readyState === "loading" || !document.modelContext) return;
    const own = (tools) => tools.filter((tool) => (tool.source ?? tool.window) === window);
    report("listing"); // now and then Chrome loses touch with a frame as it loads, and never answers
    document.modelContext
      .getTools()
      .then((tools) => own(tools).forEach((tool) => announceTool(tool, false)), () => {})
      .then(() => report("listed"));
  };
  announcers.push(announceOwn);
  if (location.href !== "about:blank") announceOwn();
}

// Chrome cannot call a polyfill's tools, so the recorder's own agents do it through here.
const polyfillTools = new Map();
if (firstRun) announcers.call = (name, input) => void traced(polyfillTools.get(name), true).execute(input, {}).catch(() => {});

const polyfills = new WeakMap(); // context → what to call when it gains a method

// Tells of assignments to properties that `owner` lacks, without giving it any.
function onNewProperty(owner, listener) {
  const set = (base, name, value, receiver) => {
    const done = Reflect.set(base, name, value, receiver);
    listener(name, value);
    return done;
  };
  Reflect.setPrototypeOf(owner, new Proxy(Object.create(Object.getPrototypeOf(owner)), { set }));
}

function adopt(context) {
  if (Object(context) !== context || polyfills.has(context)) return context;
  if (NativeContext && Object.getPrototypeOf(context) === NativeContext.prototype) return context;
  const tools = new Map();
  const add = (tool) => {
    tools.set(tool.name, tool);
    polyfillTools.set(tool.name, tool);
    announceTool(tool, true);
  };
  const undecided = new Set(); // registrations that the polyfill may yet reject
  const remove = (name) => {
    for (const each of undecided) if (each.name === name) undecided.delete(each);
    if (tools.delete(name)) report("toolRemoved", { name });
  };
  const clear = () => (undecided.clear(), [...tools.keys()].forEach(remove));
  // Methods call one another, and only the outermost should count.
  let inside = false;
  const watched = new Map();
  const arounds = new Map();
  const watch = (name, around) => {
    arounds.set(name, around);
    const original = context[name];
    if (typeof original !== "function" || original === watched.get(name)) return;
    const value = function (...args) {
      if (inside) return apply(original, this, args);
      inside = name !== "executeTool";
      try {
        return around((...given) => apply(original, this, given), this, args);
      } finally {
        inside = false;
      }
    };
    watched.set(name, value);
    if (!defineProperty(context, name, { value, writable: true, configurable: true })) report("unwatched");
  };
  watch("registerTool", (proceed, _, [tool, ...rest]) => {
    const result = proceed(traced(tool, true), ...rest);
    const [registration, signal] = [{ name: tool?.name }, rest[0]?.signal];
    const accept = (value) => {
      if (undecided.delete(registration) && tool?.name && !signal?.aborted) {
        add(tool);
        signal?.addEventListener("abort", () => remove(tool.name));
      }
      return value;
    };
    const reject = (error) => {
      undecided.delete(registration);
      throw error;
    };
    undecided.add(registration);
    return result instanceof Promise ? Object.assign(result.then(accept, reject), result) : accept(result);
  });
  watch("provideContext", (proceed, _, [given, ...rest]) => {
    const result = proceed({ ...given, tools: (given?.tools ?? []).map((tool) => traced(tool, true)) }, ...rest);
    clear();
    given?.tools?.forEach(add);
    return result;
  });
  watch("unregisterTool", (proceed, _, args) => (remove(args[0]?.name ?? args[0]), proceed(...args)));
  watch("clearContext", (proceed, _, args) => (clear(), proceed(...args)));
  watch("executeTool", watchNesting);
  watch("waitForToolsUntil", watchWaiting);
  const gained = (name) => arounds.has(name) && watch(name, arounds.get(name));
  polyfills.set(context, gained);
  if (!watched.has("registerTool")) onNewProperty(context, gained);
  announcers.push(() => tools.forEach((tool) => announceTool(tool, true)));
  return context;
}

function adopting(descriptor) {
  const get = descriptor?.get;
  if (typeof get !== "function") return (adopt(descriptor?.value), descriptor);
  return {
    ...descriptor,
    get() {
      return adopt(apply(get, this, []));
    },
  };
}

// Defining `navigator.modelContext` ourselves would stop a polyfill from installing, so we watch for it.
function watchForPolyfills() {
  const define = (proceed, _, args) => {
    if (args[1] === "modelContext") return proceed(args[0], args[1], adopting(args[2]));
    const result = proceed(...args);
    polyfills.get(args[0])?.(args[1]);
    return result;
  };
  hook(Object, "defineProperty", define);
  hook(Reflect, "defineProperty", define);
  hook(Object, "defineProperties", (proceed, _, [owner, descriptors]) =>
    descriptors?.modelContext
      ? proceed(owner, { ...descriptors, modelContext: adopting(descriptors.modelContext) })
      : proceed(owner, descriptors),
  );
  for (const { prototype } of NativeContext ? [Navigator] : [Navigator, Document]) {
    onNewProperty(prototype, (name, value) => name === "modelContext" && adopt(value));
  }
  // The tools of a polyfill that was there before us run unseen.
  for (const context of [navigator.modelContext, NativeContext ? undefined : document.modelContext]) {
    if (context && polyfills.has(adopt(context))) report("unwatched");
  }
}

// The recorder's own world cannot see into a closed shadow root, and stores no key without knowing its field.
function describeField(event) {
  const [field] = event.composedPath();
  const detail = stringify(Object.fromEntries(Array.from(field.attributes, ({ name, value }) => [name, value])));
  event.currentTarget.host.dispatchEvent(new CustomEvent("cdprecorder:field", { composed: true, detail }));
}

// A host that is not in the document yet has no way to the window, and a `detail` does not cross worlds.
function markClosed(host) {
  if (host instanceof HTMLElement) dispatchEvent(new SubmitEvent("cdprecorder:closed", { submitter: host }));
}

function reportAbsence() {
  if (NativeContext || window !== top || !/^(https?|file):/.test(location.href)) return;
  if (isSecureContext) report("webmcpOff");
  else report("insecure", { origin: location.origin });
}

if (firstRun && globalThis.document) {
  if (NativeContext) hookNative();
  watchForPolyfills();
  announcers.push(reportAbsence);
  reportAbsence();
  hook(Element.prototype, "attachShadow", (proceed, host, args) => {
    const root = proceed(...args);
    if (host.isConnected) host.dispatchEvent(new Event("cdprecorder:shadow", { composed: true }));
    if (root.mode === "closed") {
      root.addEventListener("beforeinput", describeField, true);
      markClosed(host);
    }
    return root;
  });
  for (const [owner, name] of [
    [Element.prototype, "setHTMLUnsafe"], [ShadowRoot.prototype, "setHTMLUnsafe"], [Document, "parseHTMLUnsafe"],
  ]) {
    hook(owner, name, (proceed, _, args) => {
      const made = proceed(...args);
      // Which element is the host cannot be seen, so the whole document is marked.
      if (/shadowrootmode\s*=\s*["']?closed/i.test(args[0])) markClosed(document.documentElement);
      return made;
    });
  }
}
