// The map's layers. Each gives a `field`: the cells or wells that it covers, with a value or a class for each.

// A well's last reading is mapped if it is this close to the network's last.
const RECENT_DAYS = 731;

function wellLayers() {
  const column = (name) => Float64Array.from(WELLS[name] ?? [], (value) => value ?? NaN);
  const layer = (id, name, about, field) => ({
    id,
    name,
    group: "At the wells",
    ...about,
    field: async () => ({ lon: WELLS.lon, lat: WELLS.lat, ...field() }),
  });
  const value = column("trend"),
    lower = column("trend_lower"),
    upper = column("trend_upper"),
    layers = [];
  if (lower.some(known)) {
    layers.push(
      layer("well_trend", "Measured trend at each well", CHANGE, () => ({
        value: value.map((trend, well) => (known(lower[well]) ? trend : NaN)),
        lower,
        upper,
        unit: unitOf("rate"),
        scale: divergingScale(
          value.filter((_, well) => lower[well] * upper[well] > 0),
          unitOf("rate"),
          true,
        ),
        hatch: ["No clear change", (well) => lower[well] * upper[well] <= 0],
        blank: "Too few readings",
        note: "From readings alone, each over the well's own years of record.",
      })),
    );
  }
  const lastDay = column("last_day"),
    [, latest] = extent(lastDay);
  for (const kind of ["depth", "head"]) {
    const value = column("last_level_m").map((level, well) =>
      lastDay[well] >= latest - RECENT_DAYS ? levelAs(kind, well)(level) : NaN,
    );
    if (!value.some(known)) continue;
    layers.push(
      layer(
        `well_${kind}`,
        `${kind === "depth" ? "Depth to water" : "Head"} at the last reading`,
        { ends: GRIDS[kind].ends },
        () => ({
          value,
          unit: unitOf("length"),
          scale: risingScale(value, unitOf("length"), kind === "depth"),
          blank: "No recent value",
          note: `Wells read in the two years to ${dateWords(latest)}.`,
        }),
      ),
    );
  }
  const lastOf = (name, judged) =>
    extent((WELLS[name] ?? []).map((date, well) => (WELLS[judged][well] === "Not judged" ? NaN : dayOf(date))))[1];
  const dated = (day, words) => (known(day) ? words(day) : undefined),
    inMonth = (day) => dateWords(day, "month");
  const classed = {
    drought: [
      "Drought status",
      dated(lastOf("status_date", "drought"), inMonth),
      "Each well's latest level against the same season of its earlier years.",
    ],
    forecast: [
      "Forecast",
      dated(lastOf("forecast_to", "forecast"), (day) => `to the week of ${dateWords(day)}`),
      "Heading low means forecast under the well's usual low for the season.",
    ],
    outlook: [
      "Seasonal outlook",
      dated(lastOf("outlook_month", "outlook"), inMonth),
      "The chance of lying under the usual low in the outlook's last month. Likely is 50% or more, and unlikely is under 20%.",
    ],
  };
  for (const [id, [name, when, note]] of Object.entries(classed)) {
    if (WELLS[id])
      layers.push(
        layer(id, name, { classes: DATA.classes[id] }, () => ({
          names: WELLS[id].map((x) => x ?? "Not judged"),
          when,
          note,
        })),
      );
  }
  return layers;
}

const LAYERS = [
  ...DATA.grids.map(gridLayer).flatMap((layer) => (layer.grid.changes ? [layer, changeLayer(layer)] : [layer])),
  ...wellLayers(),
];
const NO_LAYER = { name: "Wells", field: async () => ({ lon: [], lat: [], names: [] }), classes: [] };
const layerOf = (id) => LAYERS.find((layer) => layer.id === id);
const chosenLayer = () => layerOf(state.layer) ?? layerOf(DATA.firstLayer) ?? LAYERS[0] ?? NO_LAYER;

// The cell that holds a point, or -1.
function cellAt({ grid, cells }, lon, lat) {
  const [column, row] = [lon, lat].map((degrees, axis) => Math.round((degrees - grid.first[axis]) / grid.size[axis]));
  return column >= 0 && column < grid.shape[0] ? cells.indexOf(row * grid.shape[0] + column) : -1;
}

// What the layer shown says of one of its cells or wells.
function fieldWords(field, place) {
  const value = field.value?.[place],
    name = field.names?.[place];
  if (!known(value)) return (name ?? field.blank ?? "No value").toLowerCase();
  const words = estimate(value, field.lower?.[place], field.upper?.[place], field.unit, field.scale?.plus);
  const steady = field.steady?.[place] && "too steady for a natural swing",
    doubt = field.hatch?.[1](place) && field.hatch[0].toLowerCase();
  return name ? `${name.toLowerCase()} (skill ${words})` : [words, doubt || steady].filter(Boolean).join(", ");
}

function saveField(field, title) {
  const numbers = ["value", "lower", "upper"].filter((name) => field[name]);
  const rows = range(field.lon.length).map((place) => [
    ...(field.grid ? [] : [WELLS.id[place]]),
    wrapped(field.lon[place]),
    field.lat[place],
    ...numbers.map((name) => field[name][place] * field.unit.factor),
    field.names?.[place] ?? (field.hatch?.[1](place) ? field.hatch[0] : ""),
  ]);
  saveCsv(
    title,
    [...(field.grid ? [] : ["well_id"]), "lon", "lat", ...numbers.map((name) => columnName(name, field.unit)), "note"],
    rows,
  );
}
