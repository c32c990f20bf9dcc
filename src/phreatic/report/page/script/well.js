// One well's view: its record, and what comes next.
const BLUE = "#1f66a8",
  GREEN = "#2b7f5c",
  PURPLE = "#7b52a1",
  ORANGE = "#c4561f",
  RED = "#9e2a1f";
const WELL_SERIES = {
  reconstruction: { name: "Reconstruction", colour: BLUE, swatch: "band", doubtName: "Untested month" },
  simulation: { name: "Simulation", colour: GREEN, swatch: "band" },
  filled: { name: "Filled record", colour: PURPLE, swatch: "band" },
  water_table: { name: "Estimate between wells", colour: BLUE, swatch: "band" },
  readings: { name: "Readings", colour: INK, swatch: "dots" },
  weekly: { name: "Weekly mean", colour: INK, swatch: "dots" },
  forecast: { name: "Forecast", colour: ORANGE, swatch: "band" },
  outlook: { name: "Outlook", colour: GREEN, swatch: "band" },
};
const ESTIMATES = ["reconstruction", "simulation", "filled"];
const LEVELS = ["value", "lower", "upper", "usual_low", "trigger"];
const NO_SKILL = "The model showed no skill, so read no trend from the years without readings.";

const hiddenSeries = () => (state.hide ?? "filled").split(",");

function aheadTables({ forecast, outlook }, measure) {
  const length = unitOf("length"),
    heading = `${measure} (${length.symbol})`;
  const cell = (value, words) => (known(value) ? words(value) : ""),
    level = (value) => cell(value, (x) => number(x, length));
  const rows = (series, more) =>
    range(series.day.length).map((row) => [
      dateWords(series.day[row], series.period === "month" ? "month" : "day", 3),
      level(series.value[row]),
      cell(series.lower[row], () => interval(series.lower[row], series.upper[row], length)),
      level(series.usual_low[row]),
      ...more(row),
    ]);
  const triggered = outlook?.trigger.some(known);
  return html(
    "details",
    {
      id: "ahead-values",
      open: state.values === "open",
      ontoggle: ({ target }) => (state.values = target.open ? "open" : undefined),
    },
    html("summary", {}, "The values ahead"),
    forecast &&
      table(
        "Forecast",
        ["Week of", heading, "90% interval", "Usual low", "Interval held in the test"],
        rows(forecast, (row) => [cell(forecast.coverage[row], (x) => amount(x, unitOf("share")))]),
      ),
    outlook &&
      table(
        "Outlook",
        [
          "Month",
          heading,
          "90% interval",
          "Usual low",
          "Chance of lower",
          ...(triggered ? ["Chance past trigger"] : []),
        ],
        rows(outlook, (row) => [
          cell(outlook.chance_low[row], chance),
          ...(triggered ? [cell(outlook.chance_trigger[row], chance)] : []),
        ]),
      ),
  );
}

function radios(key, name, options, chosen) {
  const option = ([value, text]) =>
    html(
      "label",
      {},
      html("input", {
        type: "radio",
        name: key,
        id: `${key}-${value}`,
        value,
        checked: value === chosen,
        onchange: () => choose({ [key]: value }),
      }),
      html("span", {}, text),
    );
  return html("div", { class: "switch", role: "radiogroup", "aria-label": name }, Object.entries(options).map(option));
}

function recordControls(series, well) {
  const toggle = (name) =>
    choose({
      hide: (hiddenSeries().includes(name) ? hiddenSeries().filter((x) => x !== name) : [...hiddenSeries(), name])
        .filter(Boolean)
        .join(),
    });
  const estimates = ESTIMATES.filter((name) => series[name]);
  return html(
    "div",
    { class: "controls" },
    canShowAs("depth", well) &&
      canShowAs("head", well) &&
      radios("as", "Show levels as", { depth: "Depth", head: "Head" }, measureOf(well)),
    radios("years", "Years shown", { all: "All", ten: "10 years", two: "2 years" }, state.years ?? "all"),
    estimates.map((name) =>
      html(
        "label",
        {},
        html("input", {
          type: "checkbox",
          id: `show-${name}`,
          checked: !hiddenSeries().includes(name),
          onchange: () => toggle(name),
        }),
        WELL_SERIES[name].name,
      ),
    ),
  );
}

async function wellView(well, width) {
  const row = wellRow(well),
    kind = measureOf(well),
    convert = levelAs(kind, well),
    subject = `Well ${row.id}`;
  const series = mapValues(await seriesAt(DATA.wellSeries, well), (columns, name) => ({
    ...WELL_SERIES[name],
    ...mapValues(columns, (values, column) => (LEVELS.includes(column) ? values.map(convert) : values)),
  }));
  const { readings, simulation, weekly, forecast, outlook } = series,
    common = { subject, measure: kind, axis: MEASURES[kind], unit: unitOf("length"), downward: kind === "depth" };
  const note = [
    series.reconstruction && DATA.withoutSkill && NO_SKILL,
    simulation && "The simulation knows only weather and other drivers.",
    simulation &&
      row.simulation_status !== "explained" &&
      "They were not shown to explain this well, so trust it little.",
    series.filled && !hiddenSeries().includes("filled") && "The filled record also uses every reading.",
    readings?.stepDays > 1 && `Readings are means over up to ${readings.stepDays} days.`,
    simulation?.stepDays > 1 && `One simulated day in ${simulation.stepDays} is shown.`,
  ]
    .filter(Boolean)
    .join(" ");
  const drawn = [...ESTIMATES.filter((name) => !hiddenSeries().includes(name)), "water_table", "readings"].map(
    (name) => series[name],
  );
  const line = (of, column, name, colour) =>
    of && { name, colour, swatch: "dashes", period: of.period, day: of.day, value: of[column] };
  // Without a forecast, the last year of readings and of the simulation leads up to the outlook.
  const start = outlook?.day[0] - 365,
    lastYear = (each) =>
      each && mapValues(each, (x) => (x instanceof Float64Array ? x.filter((_, i) => each.day[i] >= start) : x));
  const ahead = [
    outlook,
    forecast,
    line(outlook, "usual_low", "Usual low by month", SOFT),
    line(forecast, "usual_low", "Usual low by week", ORANGE),
    line(outlook, "trigger", "Trigger level", RED),
    ...(weekly ? [weekly] : [lastYear(series.filled ?? simulation), lastYear(readings)]),
  ];
  const about = [
    placeWords(row.lon, row.lat),
    known(row.elevation_m) && `ground at ${amount(row.elevation_m, { ...unitOf("length"), digits: 1 })}`,
    row.aquifer && `aquifer ${row.aquifer}`,
    row.zone && `zone ${row.zone}`,
  ];
  return {
    name: subject,
    about: about.filter(Boolean).join(" · "),
    parts: [
      wellFacts(row, well),
      recordControls(series, well),
      chart(
        { ...common, id: "record", title: "The record", series: drawn, years: { ten: 10, two: 2 }[state.years], note },
        width,
      ),
      (forecast || outlook) && [
        chart({ ...common, id: "ahead", title: "What comes next", series: ahead }, width),
        aheadTables(series, kind === "head" ? "Head" : "Depth"),
      ],
      wellScores(row),
    ],
  };
}
