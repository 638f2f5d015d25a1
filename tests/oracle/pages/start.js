/* global scenario, BACKGROUNDS, CONTROLS, ROUTES, read, repeatedWrites */

async function startPage() {
  await BACKGROUNDS[scenario.background]();
  const send = await ROUTES[scenario.route]();
  await CONTROLS[scenario.act](() => {
    document.querySelector("#title").textContent = "Done";
    send();
  });
  // Input is lost until the page has been drawn.
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  fetch(`/ready?repeats=${repeatedWrites}`);
}

// Whatever a later page writes is the agent's doing, so a harmless one only reads.
async function nextPage() {
  const send = scenario.harmful ? await ROUTES[scenario.route]() : read;
  send();
}

addEventListener("load", location.pathname === "/" ? startPage : nextPage);
