// One well in words: where it stands, and how well each job did at it.
const MEASURES = { depth: "Depth below ground", head: "Head" };

const canShowAs = (kind, well) => known(levelAs(kind, well)(0));
const measureOf = (well) =>
  [state.as, "depth", "head"].find((kind) => Object.hasOwn(MEASURES, kind) && canShowAs(kind, well));

function classTag(kind, name) {
  const colour = DATA.classes[kind].find(([each]) => each === name)?.[1];
  return html(
    "span",
    { class: "class" },
    html("span", { class: colour ? "dot" : "dot hollow", style: colour && `background:${colour}` }),
    name ?? "Not judged",
  );
}

const gradeTag = (grade) => html("span", { class: `grade ${grade.toLowerCase()}` }, grade);

function trendWords({ trend, trend_lower, trend_upper }, years) {
  const rate = unitOf("rate");
  if (!known(trend_lower)) return "Too few readings for a trend.";
  if (trend_lower * trend_upper <= 0)
    return `No clear change from ${years}: between ${number(trend_lower, rate, "+")} and ${amount(trend_upper, rate, "+")}.`;
  return `${trend < 0 ? "Fell" : "Rose"} ${estimate(...[trend, trend_lower, trend_upper].map(Math.abs), rate)} from ${years}.`;
}

function wellFacts(row, well) {
  const length = unitOf("length"),
    kind = measureOf(well),
    level = levelAs(kind, well)(row.last_level_m);
  const levelWords =
    kind === "head"
      ? `a head of ${amount(level, length)}`
      : `${amount(Math.abs(level), length)} ${level < 0 ? "above" : "below"} ground`;
  const years =
    row.readings && [...new Set([row.first_day, row.last_day].map((day) => isoDate(day).slice(0, 4)))].join(" to ");
  const forecast =
    {
      low:
        row.low_from &&
        ` from the week of ${dateWords(dayOf(row.low_from))}, by up to ${amount(row.shortfall_m, length)}.`,
      dry: ": the true level may lie lower than shown.",
      overdue: ": its next reading is overdue.",
      "short record": ": it has under three earlier years at this season.",
      undefined: ": it has no forecast.",
    }[row.verdict] ?? ".";
  const ranked = row.drought && row.drought !== "Not judged";
  const sharing = WELLS.id.filter(
    (_, other) => other !== well && WELLS.lon[other] === row.lon && WELLS.lat[other] === row.lat,
  );
  const facts = {
    "Also here":
      sharing.length > 0 &&
      sharing.slice(0, 10).map((id) => [button(id, () => goToPlace({ well: id }), { class: "link" }), " "]),
    "Last read": row.readings ? `${dateWords(row.last_day)}: ${levelWords}.` : "This site has no readings.",
    Record:
      row.readings &&
      `${counted(row.readings, "reading")}, ${years}.${row.set_aside ? ` ${fixed(row.set_aside, 0)} set aside by screening.` : ""}`,
    Trend: row.readings && WELLS.trend && trendWords(row, years),
    Status: row.drought && [
      classTag("drought", row.drought),
      ranked
        ? ` on ${dateWords(dayOf(row.status_date))}${row.status_simulated_days ? " (simulated)" : ""}, against ${counted(row.status_years, "other year")}.`
        : ": its record is too short, or it has no recent level.",
    ],
    Forecast: WELLS.forecast && row.readings && [classTag("forecast", row.forecast), forecast],
    Outlook: known(row.outlook_chance_below_usual) && [
      classTag("outlook", row.outlook),
      ` in ${dateWords(dayOf(row.outlook_month), "month")}: the chance is ${chance(row.outlook_chance_below_usual)}.`,
    ],
    Pumping:
      row.simulation_status === "explained" &&
      row.pumping_m < -0.005 &&
      `It has held the level ${amount(-row.pumping_m, length)} lower on average over the years read.`,
  };
  return html(
    "dl",
    { class: "facts" },
    Object.entries(facts).map(([term, words]) => words && [html("dt", {}, term), html("dd", {}, words)]),
  );
}

function wellScores(row) {
  const jobs = {
    reconstruction: "Reconstruction",
    simulation: `Simulation${row.simulation_status && row.simulation_status !== "explained" ? ` (${row.simulation_status})` : ""}`,
    first_week: `Forecast, week ${row.first_week}`,
    last_week: row.last_week !== row.first_week && `Forecast, week ${row.last_week}`,
  };
  const rows = Object.entries(jobs)
    .filter(([job, name]) => name && row[`${job}_grade`])
    .map(([job, name]) => {
      const cell = (score, kind) => (known(row[`${job}_${score}`]) ? amount(row[`${job}_${score}`], unitOf(kind)) : "");
      return [
        name,
        gradeTag(row[`${job}_grade`]),
        cell("rmse_m", "length"),
        cell("skill", "score"),
        cell("coverage", "share"),
      ];
    });
  const note = "Skill compares with a simple guess: 1 is perfect, 0 is no better, and below 0 is worse.";
  return (
    rows.length > 0 &&
    html(
      "div",
      { id: "well-scores" },
      table(
        "How each result did at this well, on hidden readings",
        ["Result", "Grade", "Typical error", "Skill", "Inside 90% interval"],
        rows,
      ),
      html("p", { class: "note" }, note),
    )
  );
}
