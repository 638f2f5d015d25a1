// The filters of a folder's index. They are kept in the address, so Back and a reload give the same list.

const AT_ONCE = 200; // laying out ten thousand rows would take seconds
const form = document.querySelector(".filters");
const search = form.querySelector("input");
const selects = [...form.querySelectorAll("select")];
const more = document.getElementById("more");
const rows = [...document.getElementById("trials").children].map((element) => (
  { element, facets: element.dataset.facets.split(" "), text: element.textContent.toLowerCase() }));
let shown = [];

function draw(most) {
  const words = search.value.toLowerCase().split(/\s+/);
  const wanted = selects.map((select) => select.value);
  const fitting = rows.filter((row) =>
    wanted.every((value, at) => !value || value === row.facets[at]) && words.every((word) => row.text.includes(word)));
  for (const row of shown) row.element.hidden = true;
  shown = fitting.slice(0, most);
  for (const row of shown) row.element.hidden = false;
  more.hidden = shown.length === fitting.length;
  document.querySelector("[role=status]").textContent =
    `${fitting.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
}

function change(most = AT_ONCE) {
  const state = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (most > AT_ONCE) state.set("rows", most);
  history.replaceState(null, "", `#${state}`);
  draw(most);
}

function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const field of [search, ...selects]) field.value = state.get(field.name) ?? "";
  draw(Number(state.get("rows")) || AT_ONCE);
}

form.oninput = () => change();
form.onsubmit = (event) => event.preventDefault();
more.onclick = () => change(shown.length + 5 * AT_ONCE);
for (const button of document.querySelectorAll("[data-cause]")) {
  button.onclick = () => {
    for (const field of [search, ...selects]) field.value = field.name === "cause" ? button.dataset.cause : "";
    change();
    document.getElementById("list").scrollIntoView();
  };
}
addEventListener("hashchange", restore);
restore();
