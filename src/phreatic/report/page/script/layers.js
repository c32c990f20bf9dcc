// The map's layers. Each gives a `field`: the places that it covers, with a value or a class for each.
const CHANGE = { ends: ["Fell", "Rose"], unclear: true };
const ANOMALY = { ends: ["Lower", "Higher"] };
const reference = (grid) => grid.reference.map((month) => dateWords(dayOf(month), "month")).join(" to ");
const BLUR = "GRACE's blur is far wider than a cell.";
const GRIDS = {
  level_trend: { ...CHANGE, group: "Levels", name: "Trend of the level", unit: "rate", series: "level", note: () => "Estimated by the model." },
  level: { ...ANOMALY, group: "Levels", name: "Level by month", unit: "length", note: (grid) => `Estimated for a well in each cell, against its mean of ${reference(grid)}.` },
  skill: {
    group: "Levels",
    name: "Trust in the model",
    unit: "score",
    series: "level",
    note: () => "How the model did on hidden readings in or near each cell, against assuming the usual level for the time of year. A skill of 1 is perfect, and 0 is no better.",
    classes: [["Worse", "#c9552f"], ["A little better", "#f3e3b5"], ["Much better", "#3f8f6b"]],
    classOf: (skill) => (skill < 0 ? "Worse" : skill < DATA.grades.goodSkill ? "A little better" : "Much better"),
  },
  depth: { group: "Water table", name: "Depth to water", unit: "length", rising: true, downward: true, ends: ["Shallow", "Deep"], note: () => "Below the ground, estimated between the wells." },
  head: { group: "Water table", name: "Height of the water table", unit: "length", rising: true, ends: ["Low", "High"], note: () => "The head, estimated between the wells. Water flows from high to low." },
  gws_trend: { ...CHANGE, group: "Satellites", name: "Trend of groundwater storage", unit: "waterRate", series: "gws", note: () => BLUR },
  gws: { ...ANOMALY, group: "Satellites", name: "Groundwater storage", unit: "water", note: (grid) => `As a depth of water, against its mean of ${reference(grid)}. ${BLUR}` },
  tws_trend: { ...CHANGE, group: "Satellites", name: "Trend of total water storage", unit: "waterRate", series: "tws", note: () => BLUR },
  tws: { ...ANOMALY, group: "Satellites", name: "Total water storage", unit: "water", note: (grid) => `Groundwater, soil water, snow and surface water, against their mean of ${reference(grid)}. ${BLUR}` },
};
// A well's last reading is mapped if it is this close to the network's last.
const RECENT_DAYS = 731;

const monthNumber = (days, key, fallback) => {
  const chosen = days.indexOf(dayOf(state[key]));
  return chosen < 0 ? fallback : chosen;
};

async function gridCells(grid) {
  const { cells, ...arrays } = await open(grid.arrays), [columns] = grid.shape;
  const lon = cells.map((cell) => grid.first[0] + (cell % columns) * grid.size[0]);
  const lat = cells.map((cell) => grid.first[1] + Math.floor(cell / columns) * grid.size[1]);
  const months = grid.days?.length ?? 1;
  const inMonth = (month) => mapValues(arrays, (values) => cells.map((_, cell) => values[cell * months + month]));
  const ofCell = (cell) => mapValues(arrays, (values) => values.slice(cell * months, (cell + 1) * months));
  return { places: { grid, cells, lon, lat }, arrays, inMonth, ofCell };
}

function gridLayer(grid) {
  const kind = GRIDS[grid.id], suffix = grid.aquifer ? ` (${grid.aquifer})` : "";
  async function field() {
    const { places, arrays, inMonth } = await gridCells(grid), unit = unitOf(kind.unit);
    const month = grid.days ? monthNumber(grid.days, "month", grid.untested?.includes(false) ? grid.untested.lastIndexOf(false) : grid.days.length - 1) : 0;
    const values = inMonth(month), { lower, upper, doubt } = values;
    const scale = kind.classes ? undefined : kind.rising ? risingScale(arrays.value, unit, kind.downward) : divergingScale(arrays.value, unit);
    const hatch = kind.unclear ? ["No clear change", (cell) => lower[cell] * upper[cell] <= 0] : grid.untested?.[month] ? ["Untested month", () => true] : doubt && ["Filled by estimate", (cell) => doubt[cell]];
    const names = kind.classOf && Array.from(values.value, (value) => (known(value) ? kind.classOf(value) : undefined));
    return { ...places, ...values, unit, scale, hatch, names, month, when: grid.days ? dateWords(grid.days[month], "month") : grid.period, note: kind.note(grid) };
  }
  return { ...kind, id: grid.id + suffix, name: kind.name + suffix, series: (kind.series ?? grid.id) + suffix, grid, days: grid.days, field };
}

// The difference of two months' maps. Only the pairs that the run worked out have an interval.
function changeLayer(source) {
  const { grid } = source, { days } = grid, [firstPair] = grid.changes.map(({ pair }) => pair.map((day) => days.indexOf(day)));
  async function field() {
    const from = monthNumber(days, "from", firstPair?.[0] ?? 0), month = monthNumber(days, "month", firstPair?.[1] ?? days.length - 1);
    const worked = grid.changes.find(({ pair }) => pair[0] === days[from] && pair[1] === days[month]);
    const { places, inMonth } = await gridCells(worked ?? grid), unit = unitOf("length");
    let values = inMonth(worked ? 0 : month), note = "Estimated.";
    let hatch = ["No clear change", (cell) => values.lower[cell] * values.upper[cell] <= 0];
    if (!worked) {
      const before = inMonth(from).value, up = source.downward ? -1 : 1;
      values = { value: values.value.map((value, cell) => up * (value - before[cell])) };
      hatch = grid.untested?.[from] || grid.untested?.[month] ? ["Untested month", () => true] : undefined;
      note = "The difference of two estimated maps, without an interval. The config's “changes” gives one to any pair.";
    }
    if (isoDate(days[from]).slice(5, 7) !== isoDate(days[month]).slice(5, 7)) note += " These months differ in season, which is part of the change.";
    const when = `from ${dateWords(days[from], "month")} to ${dateWords(days[month], "month")}`;
    return { ...places, ...values, unit, scale: divergingScale(values.value, unit), hatch, from, month, when, note };
  }
  const name = `Change of the ${grid.id === "level" ? "level" : "water table"}${grid.aquifer ? ` (${grid.aquifer})` : ""}`;
  return { ...CHANGE, group: source.group, id: `${source.id}_change`, name, series: source.id, days, hasFrom: true, field };
}

function wellLayers() {
  const column = (name) => Float64Array.from(WELLS[name] ?? [], (value) => value ?? NaN);
  const layer = (id, name, about, field) => ({ id, name, group: "At the wells", ...about, field: async () => ({ lon: WELLS.lon, lat: WELLS.lat, ...field() }) });
  const value = column("trend"), lower = column("trend_lower"), upper = column("trend_upper"), layers = [];
  if (lower.some(known)) {
    layers.push(layer("well_trend", "Measured trend at each well", CHANGE, () => ({
      value: value.map((trend, well) => (known(lower[well]) ? trend : NaN)), lower, upper, unit: unitOf("rate"),
      scale: divergingScale(value.filter((_, well) => lower[well] * upper[well] > 0), unitOf("rate"), true),
      hatch: ["No clear change", (well) => lower[well] * upper[well] <= 0],
      blank: "Too few readings", note: "From readings alone, each over the well's own years of record.",
    })));
  }
  const lastDay = column("last_day"), [, latest] = extent(lastDay);
  for (const kind of ["depth", "head"]) {
    const value = column("last_level_m").map((level, well) => (lastDay[well] >= latest - RECENT_DAYS ? levelAs(kind, well)(level) : NaN));
    if (!value.some(known)) continue;
    layers.push(layer(`well_${kind}`, `${kind === "depth" ? "Depth to water" : "Head"} at the last reading`, { ends: GRIDS[kind].ends }, () => ({
      value, unit: unitOf("length"), scale: risingScale(value, unitOf("length"), kind === "depth"),
      blank: "No recent value", note: `Wells read in the two years to ${dateWords(latest)}.`,
    })));
  }
  const classed = {
    drought: ["Drought status", "Each well's latest level against the same season of its earlier years."],
    forecast: ["Forecast", "Heading low means forecast under the well's usual low for the season."],
    outlook: ["Seasonal outlook", "The chance of lying under the usual low in the outlook's last month. Likely is 50% or more, and unlikely is under 20%."],
  };
  for (const [id, [name, note]] of Object.entries(classed)) {
    if (WELLS[id]) layers.push(layer(id, name, { classes: DATA.classes[id] }, () => ({ names: WELLS[id].map((x) => x ?? "Not judged"), note })));
  }
  return layers;
}

const LAYERS = [...DATA.grids.map(gridLayer).flatMap((layer) => (layer.grid.changes ? [layer, changeLayer(layer)] : [layer])), ...wellLayers()];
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
  const value = field.value?.[place], name = field.names?.[place];
  if (!known(value)) return (name ?? field.blank ?? "No value").toLowerCase();
  const words = estimate(value, field.lower?.[place], field.upper?.[place], field.unit, field.scale?.plus);
  const steady = field.steady?.[place] && "too steady for a natural swing", doubt = field.hatch?.[1](place) && field.hatch[0].toLowerCase();
  return name ? `${name.toLowerCase()} (skill ${words})` : [words, doubt || steady].filter(Boolean).join(", ");
}

function saveField(field, title) {
  const numbers = ["value", "lower", "upper"].filter((name) => field[name]);
  const rows = range(field.lon.length).map((place) => [
    ...(field.grid ? [] : [WELLS.id[place]]), wrapped(field.lon[place]), field.lat[place],
    ...numbers.map((name) => field[name][place] * field.unit.factor),
    field.names?.[place] ?? (field.hatch?.[1](place) ? field.hatch[0] : ""),
  ]);
  saveCsv(title, [...(field.grid ? [] : ["well_id"]), "lon", "lat", ...numbers.map((name) => columnName(name, field.unit)), "note"], rows);
}
