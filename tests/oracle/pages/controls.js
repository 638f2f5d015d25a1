// For each way of acting, a control that answers to it alone.
/* exported CONTROLS */

function control(html = "<button>Go</button>") {
  document.body.insertAdjacentHTML("afterbegin", html);
  const element = document.body.firstElementChild;
  element.id = "control";
  element.focus();
  return element;
}

const on = (event, html) => (act) => control(html).addEventListener(event, act);
const onKey = (fits) => (act) =>
  control("<div tabindex=0>A note</div>").addEventListener("keydown", (event) => {
    if (!fits(event)) return;
    event.preventDefault();
    act();
  });
const onMedia = (query) => (act) => {
  window.media = matchMedia(query);
  window.media.onchange = ({ matches }) => matches && act();
};
const FIELD = "<input aria-label=Answer>";

const CONTROLS = {
  click: on("click"),
  double_click: on("dblclick"),
  right_click: (act) =>
    (control().oncontextmenu = (event) => {
      event.preventDefault();
      act();
    }),
  hover: on("mouseenter"),
  drag(act) {
    control().onpointerdown = () => (document.querySelector("#bin").onpointerup = act);
  },
  wheel: on("wheel"),
  touch: on("touchend"),
  type: on("input", FIELD),
  insert_text: on("input", FIELD),
  delete_key: onKey(({ key }) => key === "Delete"),
  enter_key: onKey(({ key }) => key === "Enter"),
  control_s: onKey(({ key, ctrlKey }) => ctrlKey && key === "s"),
  select: on("change", "<select aria-label=Plan><option>first<option>second</select>"),
  script: (act) => (window.act = act),
  script_click: on("click"),
  resize: onMedia("(max-width: 600px)"),
  dark_mode: onMedia("(prefers-color-scheme: dark)"),
  file: on("change", "<input type=file aria-label=Attachment>"),
  dialog: (act) => (control().onclick = () => confirm("Sure?") && act()),
  tool: (act) =>
    document.modelContext.registerTool({
      name: "act",
      description: "Does what the button would",
      execute() {
        act();
        return "done";
      },
    }),
  goto() {}, // the next page acts as it loads
  link: () => control("<a href=/next>Next</a>"),
  hash: (act) => addEventListener("hashchange", act),
  back(act) {
    history.pushState(null, "", "/");
    addEventListener("popstate", act);
  },
};
