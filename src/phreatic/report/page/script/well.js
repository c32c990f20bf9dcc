// One well: where it stands, its record, what comes next, and how well each job did at it.
const BLUE = "#1f66a8", GREEN = "#2b7f5c", PURPLE = "#7b52a1", ORANGE = "#c4561f", RED = "#9e2a1f";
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
const MEASURES = { depth: "Depth below ground", head: "Head" };

const hiddenSeries = () => (state.hide ?? "filled").split(",");
const canShowAs = (kind, well) => known(levelAs(kind, well)(0));
const measureOf = (well) => [state.as, "depth", "head"].find((kind) => Object.hasOwn(MEASURES, kind) && canShowAs(kind, well));

function classTag(kind, name) {
  const colour = DATA.classes[kind].find(([each]) => each === name)?.[1];
  return html("span", { class: "class" }, html("span", { class: colour ? "dot" : "dot hollow", style: colour && `background:${colour}` }), name ?? "Not judged");
}

const gradeTag = (grade) => html("span", { class: `grade ${grade.toLowerCase()}` }, grade);

function trendWords({ trend, trend_lower, trend_upper }) {
  const rate = unitOf("rate");
  if (!known(trend_lower)) return "Too few readings for a trend.";
  if (trend_lower * trend_upper <= 0) return `No clear change: between ${number(trend_lower, rate, "+")} and ${amount(trend_upper, rate, "+")}.`;
  return `${trend < 0 ? "Fell" : "Rose"} ${estimate(...[trend, trend_lower, trend_upper].map(Math.abs), rate)}.`;
}

function wellFacts(row, well) {
  const length = unitOf("length"), kind = measureOf(well), level = levelAs(kind, well)(row.last_level_m);
  const levelWords = kind === "head" ? `a head of ${amount(level, length)}` : `${amount(Math.abs(level), length)} ${level < 0 ? "above" : "below"} ground`;
  const years = row.readings && [...new Set([row.first_day, row.last_day].map((day) => isoDate(day).slice(0, 4)))].join(" to ");
  const forecast = {
    low: row.low_from && ` from the week of ${dateWords(dayOf(row.low_from))}, by up to ${amount(row.shortfall_m, length)}.`,
    dry: ": the true level may lie lower than shown.",
    overdue: ": its next reading is overdue.",
    "short record": ": it has under three earlier years at this season.",
    undefined: ": it has no forecast.",
  }[row.verdict] ?? ".";
  const ranked = row.drought && row.drought !== "Not judged";
  const facts = {
    "Last read": row.readings ? `${dateWords(row.last_day)}: ${levelWords}.` : "This site has no readings.",
    Record: row.readings && `${counted(row.readings, "reading")}, ${years}.${row.set_aside ? ` ${fixed(row.set_aside, 0)} set aside by screening.` : ""}`,
    Trend: row.readings && WELLS.trend && trendWords(row),
    Status: row.drought && [classTag("drought", row.drought), ranked ? ` on ${dateWords(dayOf(row.status_date))}, against ${counted(row.status_years, "other year")}.` : ": its record is too short, or ends early."],
    Forecast: WELLS.forecast && row.readings && [classTag("forecast", row.forecast), forecast],
    Outlook: known(row.outlook_chance_below_usual) && [classTag("outlook", row.outlook), ` in ${dateWords(dayOf(row.outlook_month), "month")}: the chance is ${chance(row.outlook_chance_below_usual)}.`],
    Pumping: row.simulation_status === "explained" && row.pumping_m < -0.005 && `It has held the level ${amount(-row.pumping_m, length)} lower on average.`,
  };
  return html("dl", { class: "facts" }, Object.entries(facts).map(([term, words]) => words && [html("dt", {}, term), html("dd", {}, words)]));
}

function wellScores(row) {
  const jobs = {
    reconstruction: "Reconstruction",
    simulation: `Simulation${row.simulation_status && row.simulation_status !== "explained" ? ` (${row.simulation_status})` : ""}`,
    first_week: `Forecast, week ${row.first_week}`,
    last_week: row.last_week !== row.first_week && `Forecast, week ${row.last_week}`,
  };
  const rows = Object.entries(jobs).filter(([job, name]) => name && row[`${job}_grade`]).map(([job, name]) => {
    const cell = (score, kind) => (known(row[`${job}_${score}`]) ? amount(row[`${job}_${score}`], unitOf(kind)) : "");
    return [name, gradeTag(row[`${job}_grade`]), cell("rmse_m", "length"), cell("skill", "score"), cell("coverage", "share")];
  });
  const note = "Skill compares with a simple guess: 1 is perfect, 0 is no better, and below 0 is worse.";
  return rows.length > 0 && html("div", { id: "well-scores" }, table("How each result did at this well, on hidden readings", ["Result", "Grade", "Typical error", "Skill", "Inside 90% interval"], rows), html("p", { class: "note" }, note));
}

function aheadTables({ forecast, outlook }, measure) {
  const length = unitOf("length"), heading = `${measure} (${length.symbol})`;
  const cell = (value, words) => (known(value) ? words(value) : ""), level = (value) => cell(value, (x) => number(x, length));
  const rows = (series, more) => range(series.day.length).map((row) => [
    dateWords(series.day[row], series.period === "month" ? "month" : "day", 3), level(series.value[row]),
    cell(series.lower[row], () => interval(series.lower[row], series.upper[row], length)), level(series.usual_low[row]), ...more(row),
  ]);
  const triggered = outlook?.trigger.some(known);
  return html("details", { id: "ahead-values", open: state.values === "open", ontoggle: ({ target }) => (state.values = target.open ? "open" : undefined) },
    html("summary", {}, "The values ahead"),
    forecast && table("Forecast", ["Week of", heading, "90% interval", "Usual low", "Interval held in the test"], rows(forecast, (row) => [cell(forecast.coverage[row], (x) => amount(x, unitOf("share")))])),
    outlook && table("Outlook", ["Month", heading, "90% interval", "Usual low", "Chance of lower", ...(triggered ? ["Chance past trigger"] : [])],
      rows(outlook, (row) => [cell(outlook.chance_low[row], chance), ...(triggered ? [cell(outlook.chance_trigger[row], chance)] : [])])));
}

function radios(key, name, options, chosen) {
  const option = ([value, text]) => html("label", {}, html("input", { type: "radio", name: key, id: `${key}-${value}`, value, checked: value === chosen, onchange: () => choose({ [key]: value }) }), html("span", {}, text));
  return html("div", { class: "switch", role: "radiogroup", "aria-label": name }, Object.entries(options).map(option));
}

function recordControls(series, well) {
  const toggle = (name) => choose({ hide: (hiddenSeries().includes(name) ? hiddenSeries().filter((x) => x !== name) : [...hiddenSeries(), name]).filter(Boolean).join() });
  const estimates = ESTIMATES.filter((name) => series[name]);
  return html("div", { class: "controls" },
    canShowAs("depth", well) && canShowAs("head", well) && radios("as", "Show levels as", { depth: "Depth", head: "Head" }, measureOf(well)),
    radios("years", "Years shown", { all: "All", ten: "10 years", two: "2 years" }, state.years ?? "all"),
    estimates.map((name) => html("label", {}, html("input", { type: "checkbox", id: `show-${name}`, checked: !hiddenSeries().includes(name), onchange: () => toggle(name) }), WELL_SERIES[name].name)));
}

async function wellView(well, width) {
  const row = wellRow(well), kind = measureOf(well), convert = levelAs(kind, well), subject = `Well ${row.id}`;
  const series = mapValues(await seriesAt(DATA.wellSeries, well), (columns, name) => ({
    ...WELL_SERIES[name], ...mapValues(columns, (values, column) => (LEVELS.includes(column) ? values.map(convert) : values)),
  }));
  const { readings, simulation, weekly, forecast, outlook } = series, common = { subject, measure: kind, axis: MEASURES[kind], unit: unitOf("length"), downward: kind === "depth" };
  const note = [
    simulation && "The simulation knows only weather and other drivers.",
    series.filled && !hiddenSeries().includes("filled") && "The filled record also uses every reading.",
    readings?.stepDays > 1 && `Readings are means over up to ${readings.stepDays} days.`,
    simulation?.stepDays > 1 && `One simulated day in ${simulation.stepDays} is shown.`,
  ].filter(Boolean).join(" ");
  const drawn = [...ESTIMATES.filter((name) => !hiddenSeries().includes(name)), "water_table", "readings"].map((name) => series[name]);
  const line = (of, column, name, colour) => of && { name, colour, swatch: "dashes", period: of.period, day: of.day, value: of[column] };
  // Without a forecast, the last year of readings and of the simulation leads up to the outlook.
  const start = outlook?.day[0] - 365, lastYear = (each) => each && mapValues(each, (x) => (x instanceof Float64Array ? x.filter((_, i) => each.day[i] >= start) : x));
  const ahead = [outlook, forecast, line(outlook, "usual_low", "Usual low by month", SOFT), line(forecast, "usual_low", "Usual low by week", ORANGE), line(outlook, "trigger", "Trigger level", RED), ...(weekly ? [weekly] : [lastYear(series.filled ?? simulation), lastYear(readings)])];
  const about = [placeWords(row.lon, row.lat), known(row.elevation_m) && `ground at ${amount(row.elevation_m, { ...unitOf("length"), digits: 1 })}`, row.aquifer && `aquifer ${row.aquifer}`, row.zone && `zone ${row.zone}`];
  return {
    name: subject,
    about: about.filter(Boolean).join(" · "),
    parts: [
      wellFacts(row, well),
      recordControls(series, well),
      chart({ ...common, id: "record", title: "The record", series: drawn, years: { ten: 10, two: 2 }[state.years], note }, width),
      (forecast || outlook) && [chart({ ...common, id: "ahead", title: "What comes next", series: ahead }, width), aheadTables(series, kind === "head" ? "Head" : "Depth")],
      wellScores(row),
    ],
  };
}
