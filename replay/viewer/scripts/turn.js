// What the model was shown, beside what it then did.
/* global h, fill, code, embedded, link, rowLink, Assets */
/* exported TurnCard */

const MOST_STEPS_OF_A_TURN = 50;

class TurnCard {
  constructor(run) {
    Object.assign(this, { run, element: h("section.card.turn.pair", { hidden: "" }) });
  }

  show(row) {
    const { run } = this;
    const turn = row?.turn && embedded(`${run.side}-${row.turn}`);
    this.element.hidden = !turn;
    if (!turn) return;
    const said = ({ role, text, calls }) => [text && [h("p.muted", null, role), code(text, true)], calls.map((call) => code(call))];
    fill(this.element,
      h("div", null, h("p.caption", null, "The model was shown ", link(run, turn.id)),
        turn.images.map((base64) => h("img", { src: Assets.dataUrl("image/png", { base64 }), alt: "An image that the model was sent" })),
        turn.shown.length ? turn.shown.map(said) : h("p.muted", null, "No new message that can be read.")),
      h("div", null, h("p.caption", null, "It then did"), turn.replied.map(said),
        turn.steps.length ? turn.steps.slice(0, MOST_STEPS_OF_A_TURN).map((id) => rowLink(run, id)) : h("p.muted", null, "No step followed.")));
  }
}
