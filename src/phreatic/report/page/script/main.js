// The page's own controls, printing, and the start.
view(["units"], () => {
  document.body.dataset.units = system();
  byId(`units-${system()}`).checked = true;
});

function jumpTo(id) {
  byId(id).scrollIntoView();
  byId(id).focus({ preventScroll: true });
}

// The address holds the view, so a link within the page must not replace it.
function onClick(event) {
  const { well, layer } = event.target.closest("[data-well], [data-layer]")?.dataset ?? {},
    link = event.target.closest("a[href^='#']");
  if (well !== undefined) goToPlace({ well });
  if (layer) choose({ layer }).then(() => jumpTo("where"));
  if (!link) return;
  event.preventDefault();
  jumpTo(link.hash.slice(1));
}

async function copyLink() {
  await choose({});
  const copied = await navigator.clipboard?.writeText(location.href).then(
    () => true,
    () => false,
  );
  show("copy-link", copied ? "Link copied" : "Copy the address bar");
  setTimeout(() => show("copy-link", "Copy link"), 3000);
}

let openedForPrint = [];

function setPrinting(on) {
  printing = on;
  if (on) openedForPrint = [...openedForPrint, ...document.querySelectorAll("details:not([open], .screen-only)")];
  for (const fold of openedForPrint) fold.open = on;
  if (!on) openedForPrint = [];
  drawWellTable();
}

connectMap();
connectSearch();
document.addEventListener("click", onClick);
for (const units of ["metric", "us"]) byId(`units-${units}`).addEventListener("change", () => choose({ units }));
byId("area").addEventListener(
  "change",
  ({ target }) => target.value && choosePlace({ area: DATA.areas[target.value] }),
);
byId("copy-link").addEventListener("click", copyLink);
byId("print").addEventListener("click", () => print());
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
addEventListener("hashchange", readAddress);
addEventListener("resize", () => printing || redraw());
await readAddress();
if (["well", "at", "area", "layer"].some((key) => key in state)) byId("where").scrollIntoView();
