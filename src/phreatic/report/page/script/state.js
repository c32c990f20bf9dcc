// All that the reader has chosen. It lives in the address, so that a link reopens the same view.
const state = {};
const views = [];
let drawing = Promise.resolve(),
  waiting = 0;

const byId = (id) => document.getElementById(id);
const widthOf = (id) => Math.max(byId(id).clientWidth, 240);

// `draw` runs whenever one of the state's `keys`, or the page's width, has changed.
const view = (keys, draw) => views.push({ keys, draw });

async function drawViews() {
  const focused = document.activeElement?.id;
  for (const each of views) {
    const seen = JSON.stringify([document.body.clientWidth, ...each.keys.map((key) => state[key])]);
    if (seen !== each.seen) await each.draw();
    each.seen = seen;
  }
  if (focused && document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
}

function redraw() {
  waiting++;
  delete document.body.dataset.ready;
  drawing = drawing
    .then(drawViews)
    .catch(reportError)
    .then(() => {
      if (!--waiting) document.body.dataset.ready = "";
    });
  return drawing;
}

// A key that is set to undefined goes back to its default.
function choose(changes) {
  Object.assign(state, changes);
  const chosen = Object.entries(state).filter(([, value]) => value !== undefined);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  return redraw();
}

const choosePlace = (place) => choose({ well: undefined, area: undefined, at: undefined, ...place });

function readAddress() {
  for (const key in state) delete state[key];
  Object.assign(state, Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  return redraw();
}

// The numbers of a key such as `at`, or undefined where a link holds something else.
function stateNumbers(key, count) {
  const numbers = state[key]?.split(",").map(parseFloat);
  return numbers?.length === count && numbers.every(known) ? numbers : undefined;
}

// With nothing chosen, the page shows its first area or, if it has none, its first well.
const chosenWell = () =>
  WELL_NUMBERS.get(state.well) ?? (DATA.areas.length || stateNumbers("at", 2) || !WELLS.id.length ? undefined : 0);
