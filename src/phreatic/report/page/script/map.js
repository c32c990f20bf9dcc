// The map's controls and its readout, for a mouse, a finger and the keyboard.
let shown, mapCursor, drag;

const mapTitle = ({ layer, field }) =>
  layer.name + (field.when ? `${/^(from|to) /.test(field.when) ? " " : ", "}${field.when}` : "");

function mapNote({ field }) {
  const [least, most] = extent(field.value ?? []),
    { breaks, plus } = field.scale ?? {};
  const clipped = breaks && (least * field.unit.factor < breaks[0] || most * field.unit.factor > breaks.at(-1));
  return [
    field.note,
    !field.grid &&
      new Set(WELLS.id.map((_, well) => `${WELLS.lon[well]} ${WELLS.lat[well]}`)).size < WELLS.id.length &&
      "Wells at one site hide each other. Choose the site to list them.",
    field.lower && "Brackets give the 90% interval.",
    clipped &&
      `The end colours hold everything beyond them: values run from ${number(least, field.unit, plus)} to ${amount(most, field.unit, plus)}.`,
    field.grid?.stride > 1 &&
      `To keep the page small, it holds one cell in ${field.grid.stride ** 2}. The netCDF files hold all.`,
  ]
    .filter(Boolean)
    .join(" ");
}

// A spot on the map is a `well`, or any point.
const wellSpot = (well) => ({ well, lon: WELLS.lon[well], lat: WELLS.lat[well] });

function chosenSpot() {
  const at = stateNumbers("at", 2),
    well = chosenWell();
  return well !== undefined ? wellSpot(well) : at && { lon: wrapped(at[1], MIDDLE[0]), lat: at[0] };
}

const chooseSpot = ({ well, lon, lat }) =>
  choosePlace(
    well !== undefined
      ? { well: WELLS.id[well] }
      : { at: [lat, wrapped(lon)].map((degrees) => Number(degrees.toFixed(5))).join() },
  );

function spotUnder(event) {
  const { map, field, picture } = shown,
    [x, y] = pointerAt(event, picture);
  if (y > map.height) return undefined;
  const wells = field.grid && state.wells === "off" ? [] : WELLS.id;
  const distances = wells.map((_, well) => Math.hypot(map.x(WELLS.lon[well]) - x, map.y(WELLS.lat[well]) - y)),
    [nearest] = extent(distances);
  if (nearest < (field.grid ? 5 : 12) * (event.pointerType === "touch" ? 2 : 1))
    return wellSpot(distances.indexOf(nearest));
  const [lon, lat] = map.degrees(x, y);
  return field.grid && { lon, lat };
}

function mark(id, spot, colour) {
  const { map, field } = shown,
    cell = spot && field.grid && spot.well === undefined ? cellAt(field, spot.lon, spot.lat) : -1;
  let d = spot && `M${point(map.x(spot.lon) - 9, map.y(spot.lat))}a9 9 0 1 0 0 -.01z`;
  if (cell >= 0) {
    const [width, height] = [field.grid.size[0] * SQUEEZE, field.grid.size[1]].map((degrees) =>
      Math.max(degrees * map.scale, 7),
    );
    d = `M${point(map.x(field.lon[cell]) - width / 2, map.y(field.lat[cell]) - height / 2)}h${width}v${height}h${-width}z`;
  }
  show(id, d && [stroke(d, "white", 4.5), stroke(d, colour, 2)]);
}

function readMap(spot) {
  mapCursor = spot;
  mark("map-cursor", spot, SOFT);
  spot ??= chosenSpot();
  if (!spot)
    return show(
      "map-readout",
      html(
        "span",
        { class: "hint" },
        "Click or tap the map to see a place's record. With the keyboard, use the arrows and Enter.",
      ),
    );
  const { field, layer } = shown,
    place = field.grid ? cellAt(field, spot.lon, spot.lat) : (spot.well ?? -1);
  const cell = field.grid && place >= 0,
    where = cell ? `Cell at ${placeWords(field.lon[place], field.lat[place])}` : placeWords(spot.lon, spot.lat);
  const name = spot.well === undefined ? where : `Well ${WELLS.id[spot.well]}`;
  show(
    "map-readout",
    html("strong", {}, `${name}. `),
    `${layer.name}${cell && spot.well !== undefined ? " in its cell" : ""}: ${place < 0 ? "no value here" : fieldWords(field, place)}.`,
  );
}

const moveView = ([lon, lat], zoom) =>
  choose({ view: [lon, lat, clamp(zoom, 1, MAX_ZOOM)].map((x) => Number(x.toFixed(5))).join() });

function zoomBy(factor) {
  const spot = [mapCursor, chosenSpot()].find((each) => each && shown.map.shows(each.lon, each.lat));
  moveView(spot ? [spot.lon, spot.lat] : shown.map.centre, shown.map.zoom * factor);
}

// The nearest cell or well that lies in the arrow's direction. The first press starts from the middle.
function nextSpot([east, north]) {
  const { field, map } = shown,
    from = mapCursor ?? chosenSpot(),
    [lon, lat] = from ? [from.lon, from.lat] : map.centre;
  const here = from && field.grid ? cellAt(field, lon, lat) : -1;
  const costs = Array.from(field.lon, (_, place) => {
    const [x, y] = [(field.lon[place] - lon) * SQUEEZE, field.lat[place] - lat],
      ahead = x * east + y * north;
    return !from ? Math.hypot(x, y) : ahead > 1e-9 && place !== here ? ahead + 4 * Math.abs(x * north - y * east) : NaN;
  });
  const place = costs.indexOf(extent(costs)[0]);
  return place < 0 ? from : field.grid ? { lon: field.lon[place], lat: field.lat[place] } : wellSpot(place);
}

function onMapKey(event) {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(direction || factor || event.key === "Enter")) return;
  event.preventDefault();
  if (factor) return zoomBy(factor);
  if (!direction) return mapCursor && chooseSpot(mapCursor);
  readMap(nextSpot(direction));
  if (mapCursor && !shown.map.shows(mapCursor.lon, mapCursor.lat))
    moveView([mapCursor.lon, mapCursor.lat], shown.map.zoom);
}

// The browser keeps a finger's swipe up or down for scrolling, and then cancels the drag.
function endDrag(event) {
  const { map } = shown,
    ended = drag;
  drag = undefined;
  byId("ground").removeAttribute("transform");
  if (!ended || event.type === "pointercancel") return;
  if (!ended.moved) return (mapCursor = spotUnder(event)) && chooseSpot(mapCursor);
  moveView(map.degrees(map.width / 2 - ended.moved[0], map.height / 2 - ended.moved[1]), map.zoom);
}

function onMapMove(event) {
  if (!drag) return event.pointerType === "mouse" && readMap(spotUnder(event));
  const moved = pointerAt(event, shown.picture).map((now, axis) => now - drag.start[axis]);
  if (drag.moved || Math.hypot(...moved) > 6) drag.moved = moved;
  if (drag.moved) byId("ground").setAttribute("transform", `translate(${moved})`);
}

function showMonths(id, days, month) {
  byId(`${id}-control`).hidden = !(days?.length > 1);
  if (!days) return;
  const words = dateWords(days[month], "month");
  fill(Object.assign(byId(id), { max: days.length - 1, value: month }), { "aria-valuetext": words }, []);
  show(`${id}-name`, words);
}

view(["layer", "month", "from", "units", "view", "wells"], async () => {
  const layer = chosenLayer(),
    field = await layer.field(),
    map = projection(widthOf("map"));
  shown = { layer, field, map, picture: await drawMap(layer, field, map) };
  show("map", shown.picture);
  show("map-title", mapTitle(shown));
  show("map-note", mapNote(shown));
  byId("layer").value = layer.id;
  showMonths("month", layer.days, field.month);
  showMonths("from", layer.hasFrom ? layer.days : undefined, field.from);
  show("month-label", layer.hasFrom ? "To" : "Month");
  byId("wells-control").hidden = !(field.grid && WELLS.id.length);
  byId("show-wells").checked = state.wells !== "off";
});

view(["layer", "month", "from", "units", "view", "wells", "well", "area", "at"], () => {
  mark("chosen-mark", chosenSpot(), INK);
  readMap(document.activeElement === byId("map") ? mapCursor : undefined);
});

function connectMap() {
  const groups = [...new Set(LAYERS.map((layer) => layer.group))];
  show(
    "layer",
    groups.map((group) =>
      html(
        "optgroup",
        { label: group },
        LAYERS.filter((layer) => layer.group === group).map(({ id, name }) => html("option", { value: id }, name)),
      ),
    ),
  );
  const on = (id, handlers) => fill(byId(id), handlers, []);
  on("layer", {
    onchange: ({ target }) =>
      choose({ layer: target.value, ...(layerOf(target.value).hasFrom && { month: undefined, from: undefined }) }),
  });
  for (const key of ["month", "from"])
    on(key, { oninput: ({ target }) => choose({ [key]: isoDate(shown.layer.days[target.value], "month") }) });
  on("show-wells", { onchange: ({ target }) => choose({ wells: target.checked ? undefined : "off" }) });
  on("zoom-in", { onclick: () => zoomBy(2) });
  on("zoom-out", { onclick: () => zoomBy(0.5) });
  on("zoom-reset", { onclick: () => choose({ view: undefined }) });
  on("map-csv", { onclick: () => saveField(shown.field, mapTitle(shown)) });
  on("map-picture", {
    onclick: () =>
      savePicture(
        shown.picture,
        mapTitle(shown),
        [chosenSpot() && `Marked: ${byId("place-name").textContent}.`, mapNote(shown), DATA.credit]
          .filter(Boolean)
          .join(" "),
      ),
  });
  on("map", {
    onkeydown: onMapKey,
    onpointerdown(event) {
      if (event.button) return;
      drag = { start: pointerAt(event, shown.picture) };
      byId("map").setPointerCapture(event.pointerId);
    },
    onpointermove: onMapMove,
    onpointerup: endDrag,
    onpointercancel: endDrag,
    onpointerleave: () => readMap(undefined),
  });
}
