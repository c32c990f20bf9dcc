// The layers that are grids: levels, the water table and storage, with their trends and changes.
const CHANGE = { ends: ["Fell", "Rose"], unclear: true };
const ANOMALY = { ends: ["Lower", "Higher"] };
const reference = (grid) => grid.reference.map((month) => dateWords(dayOf(month), "month")).join(" to ");
const doubtOf = ({ id, aquifer }) =>
  (id.startsWith("level") ? DATA.poorBetweenWells : DATA.poorWaterTables.includes(aquifer))
    ? " Between the wells it tested poorly, so trust it only near them."
    : "";
const BLUR = "GRACE's blur is far wider than a cell.";
const GRIDS = {
  level_trend: {
    ...CHANGE,
    group: "Levels",
    name: "Trend of the level",
    unit: "rate",
    series: "level",
    note: () => "Estimated by the model.",
  },
  level: {
    ...ANOMALY,
    group: "Levels",
    name: "Level by month",
    unit: "length",
    note: (grid) => `Estimated for a well in each cell, against its mean of ${reference(grid)}.`,
  },
  skill: {
    group: "Levels",
    name: "Trust in the model",
    unit: "score",
    series: "level",
    note: () =>
      "How the model did on hidden readings in or near each cell, against assuming the usual level for the time of year. A skill of 1 is perfect, and 0 is no better.",
    classes: [
      ["Worse", "#c9552f"],
      ["A little better", "#f3e3b5"],
      ["Much better", "#3f8f6b"],
    ],
    classOf: (skill) => (skill < 0 ? "Worse" : skill < DATA.goodSkill ? "A little better" : "Much better"),
  },
  depth: {
    group: "Water table",
    name: "Depth to water",
    unit: "length",
    rising: true,
    downward: true,
    ends: ["Shallow", "Deep"],
    note: () => "Below the ground, estimated between the wells.",
  },
  head: {
    group: "Water table",
    name: "Height of the water table",
    unit: "length",
    rising: true,
    ends: ["Low", "High"],
    note: () => "The head, estimated between the wells. Water flows from high to low.",
  },
  gws_trend: {
    ...CHANGE,
    group: "Satellites",
    name: "Trend of groundwater storage",
    unit: "waterRate",
    series: "gws",
    note: () => BLUR,
  },
  gws: {
    ...ANOMALY,
    group: "Satellites",
    name: "Groundwater storage",
    unit: "water",
    note: (grid) => `As a depth of water, against its mean of ${reference(grid)}. ${BLUR}`,
  },
  tws_trend: {
    ...CHANGE,
    group: "Satellites",
    name: "Trend of total water storage",
    unit: "waterRate",
    series: "tws",
    note: () => BLUR,
  },
  tws: {
    ...ANOMALY,
    group: "Satellites",
    name: "Total water storage",
    unit: "water",
    note: (grid) =>
      `Groundwater, soil water, snow and surface water, against their mean of ${reference(grid)}. ${BLUR}`,
  },
};

const monthNumber = (days, key, fallback) => {
  const chosen = days.indexOf(dayOf(state[key]));
  return chosen < 0 ? fallback : chosen;
};

async function gridCells(grid) {
  const { cells, ...arrays } = await open(grid.arrays),
    [columns] = grid.shape;
  const lon = cells.map((cell) => grid.first[0] + (cell % columns) * grid.size[0]);
  const lat = cells.map((cell) => grid.first[1] + Math.floor(cell / columns) * grid.size[1]);
  const months = grid.days?.length ?? 1;
  const inMonth = (month) => mapValues(arrays, (values) => cells.map((_, cell) => values[cell * months + month]));
  const ofCell = (cell) => mapValues(arrays, (values) => values.slice(cell * months, (cell + 1) * months));
  return { places: { grid, cells, lon, lat }, arrays, inMonth, ofCell };
}

function gridLayer(grid) {
  const kind = GRIDS[grid.id],
    suffix = grid.aquifer ? ` (${grid.aquifer})` : "";
  async function field() {
    const { places, arrays, inMonth } = await gridCells(grid),
      unit = unitOf(kind.unit);
    const month = grid.days
      ? monthNumber(
          grid.days,
          "month",
          grid.untested?.includes(false) ? grid.untested.lastIndexOf(false) : grid.days.length - 1,
        )
      : 0;
    const values = inMonth(month),
      { lower, upper, doubt } = values;
    const scale = kind.classes
      ? undefined
      : kind.rising
        ? risingScale(arrays.value, unit, kind.downward)
        : divergingScale(arrays.value, unit);
    const hatch = kind.unclear
      ? ["No clear change", (cell) => lower[cell] * upper[cell] <= 0]
      : grid.untested?.[month]
        ? ["Untested month", () => true]
        : doubt && ["Filled by estimate", (cell) => doubt[cell]];
    const names = kind.classOf && Array.from(values.value, (value) => (known(value) ? kind.classOf(value) : undefined));
    return {
      ...places,
      ...values,
      unit,
      scale,
      hatch,
      names,
      month,
      when: grid.days ? dateWords(grid.days[month], "month") : grid.period,
      note: kind.note(grid) + doubtOf(grid),
    };
  }
  return {
    ...kind,
    id: grid.id + suffix,
    name: kind.name + suffix,
    series: (kind.series ?? grid.id) + suffix,
    grid,
    days: grid.days,
    field,
  };
}

// The difference of two months' maps. Only the pairs that the run worked out have an interval.
function changeLayer(source) {
  const { grid } = source,
    { days } = grid,
    [firstPair] = grid.changes.map(({ pair }) => pair.map((day) => days.indexOf(day)));
  async function field() {
    const from = monthNumber(days, "from", firstPair?.[0] ?? 0),
      month = monthNumber(days, "month", firstPair?.[1] ?? days.length - 1);
    const worked = grid.changes.find(({ pair }) => pair[0] === days[from] && pair[1] === days[month]);
    const { places, inMonth } = await gridCells(worked ?? grid),
      unit = unitOf("length");
    let values = inMonth(worked ? 0 : month),
      note = "Estimated.";
    let hatch = ["No clear change", (cell) => values.lower[cell] * values.upper[cell] <= 0];
    if (!worked) {
      const before = inMonth(from).value,
        up = source.downward ? -1 : 1;
      values = { value: values.value.map((value, cell) => up * (value - before[cell])) };
      hatch = grid.untested?.[from] || grid.untested?.[month] ? ["Untested month", () => true] : undefined;
      note = "The difference of two estimated maps, without an interval. The config's “changes” gives one to any pair.";
    }
    if (isoDate(days[from]).slice(5, 7) !== isoDate(days[month]).slice(5, 7))
      note += " These months differ in season, which is part of the change.";
    const when = `from ${dateWords(days[from], "month")} to ${dateWords(days[month], "month")}`;
    return {
      ...places,
      ...values,
      unit,
      scale: divergingScale(values.value, unit),
      hatch,
      from,
      month,
      when,
      // The water table's test is of its heads, whose errors largely cancel in a change.
      note: note + (grid.id === "level" ? doubtOf(grid) : ""),
    };
  }
  const name = `Change of the ${grid.id === "level" ? "level" : "water table"}${grid.aquifer ? ` (${grid.aquifer})` : ""}`;
  return {
    ...CHANGE,
    group: source.group,
    id: `${source.id}_change`,
    name,
    series: source.id,
    days,
    hasFrom: true,
    field,
  };
}
