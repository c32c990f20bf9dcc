// A chart of series over time, which a pointer, a finger or the arrow keys can read.
const MIDDLE_OF = { day: 0, week: 3, month: 15 };
const PLOT_HEIGHT = 190;

function dateTicks(first, last, count) {
  const months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600].find((step) => (last - first) / 30.4 / step <= count) ?? 1200;
  const start = new Date(first * DAY_MS).getUTCFullYear(),
    ticks = [];
  for (let month = Math.floor((12 * start) / months) * months; ; month += months) {
    const year = Math.floor(month / 12),
      day = Date.UTC(year, month % 12) / DAY_MS;
    if (day > last) return ticks;
    if (day >= first) ticks.push([day, month % 12 ? MONTHS[month % 12].slice(0, 3) : String(year)]);
  }
}

// The stretches of `rows` that pass the test and have no gap in time.
function stretches(series, rows, passes) {
  const usual = Math.max(series.stepDays ?? 1, { day: 1, week: 7, month: 31 }[series.period]),
    found = [];
  for (const row of rows.filter(passes)) {
    const before = found.at(-1)?.at(-1);
    if (before === row - 1 && series.day[row] - series.day[before] <= 1.5 * usual) found.at(-1).push(row);
    else found.push([row]);
  }
  return found;
}

function drawSeries(series, rows, x, y) {
  const { colour, swatch, doubt } = series,
    at = (values) => (row) => point(x(series.day[row] + MIDDLE_OF[series.period]), y(values[row]));
  const lines = (runs) => runs.map((run) => `M${run.map(at(series.value)).join("L")}h0`).join("");
  const all = stretches(series, rows, (row) => known(series.value[row]));
  if (swatch === "dots")
    return {
      line: stroke(
        lines(all.flat().map((row) => [row])),
        colour,
        rows.length > 1500 ? 1.4 : rows.length > 150 ? 2.6 : 4.5,
      ),
    };
  const dashed = { "stroke-dasharray": "2 4" };
  if (swatch === "dashes") return { line: stroke(lines(all), colour, 1.4, dashed) };
  const sure = stretches(series, rows, (row) => known(series.value[row]) && !doubt?.[row]);
  const line = [
    doubt && stroke(lines(all), colour, 0.9, { "stroke-dasharray": "1.5 3", class: "doubt" }),
    stroke(lines(sure), colour, rows.length > 1500 ? 0.9 : 1.7),
    stroke(lines(sure.filter((run) => run.length === 1)), colour, rows.length > 60 ? 3 : 6),
  ];
  const bounded = series.lower ? stretches(series, rows, (row) => known(series.lower[row])) : [];
  const outline = (run) => `M${[...run.map(at(series.lower)), ...[...run].reverse().map(at(series.upper))].join("L")}Z`;
  const band = [
    svg("path", { d: bounded.map(outline).join(""), fill: colour, opacity: 0.17 }),
    stroke(
      bounded
        .filter((run) => run.length === 1)
        .map(outline)
        .join(""),
      colour,
      5,
      { opacity: 0.25 },
    ),
  ];
  return { band, line };
}

function chartReadout({ series, unit, plus }, day) {
  // A month's or a week's value stands for each of its days.
  const holds = ({ period, day: days }, row) =>
    period === "month"
      ? isoDate(days[row], period) === isoDate(day, period)
      : days[row] <= day && day < days[row] + (period === "week" ? 7 : 1);
  const found = series.flatMap((each) => {
    const row = each.day.findLastIndex((start) => start <= day);
    return row >= 0 && holds(each, row) && known(each.value[row]) ? [[each, row]] : [];
  });
  const [finest, row] = ["day", "week", "month"]
    .map((period) => found.find(([each]) => each.period === period))
    .find(Boolean);
  const parts = found.map(([each, row]) => {
    const doubt = each.doubt?.[row] ? `, ${each.doubtName.toLowerCase()}` : "";
    return `${each.name} ${estimate(each.value[row], each.lower?.[row], each.upper?.[row], unit, plus)}${doubt}`;
  });
  return [html("strong", {}, `${dateWords(finest.day[row], finest.period)}. `), `${parts.join(". ")}.`];
}

function saveChart({ subject, title, series, unit, measure }) {
  const rows = series.flatMap((each) =>
    range(each.day.length)
      .filter((row) => known(each.value[row]))
      .map((row) => {
        const bounds = [each.lower?.[row], each.upper?.[row]].sort((a, b) => a - b);
        const values = [each.value[row], ...bounds].map((value) => value * unit.factor);
        return [
          subject,
          each.name,
          isoDate(each.day[row], each.period),
          ...values,
          each.doubt?.[row] ? each.doubtName : "",
        ];
      }),
  );
  saveCsv(
    `${subject} ${title}`,
    ["place", "series", "date", ...[measure, "lower", "upper"].map((name) => columnName(name, unit)), "note"],
    rows,
  );
}

// `about` has the chart's id, subject, title, measure, unit and series, and may have a note, the `years` to show,
// a `plus` for positive values, and `downward` for depths.
function chart(about, width) {
  const { id, subject, title, unit, downward, years } = about,
    series = about.series.filter((each) => each?.value.some(known));
  if (!series.length) return undefined;
  about = { ...about, series };
  const middles = (each) => each.day.map((day) => day + MIDDLE_OF[each.period]);
  const [earliest, latest] = extent(series.flatMap((each) => extent(middles(each))));
  const pad = Math.max(0.01 * (latest - earliest), latest === earliest ? 90 : 4);
  const first = Math.max(earliest - pad, latest - 365.25 * (years || Infinity)),
    last = latest + Math.min(pad, 4 * years || pad);
  const rows = series.map((each) =>
    range(each.day.length).filter((row) => each.day[row] + MIDDLE_OF[each.period] >= first),
  );
  const shown = series.flatMap((each, i) =>
    [each.value, each.lower, each.upper].flatMap((values) => (values ? extent(rows[i].map((row) => values[row])) : [])),
  );
  const [least, most] = extent(shown).map((value) => value * unit.factor),
    room = 0.04 * (most - least) || 0.5;
  const ticks = roundTicks(least - room, most + room, 5),
    left = 8 + Math.max(...ticks.map((tick) => textWidth(shortest(tick, about.plus))));
  const top = 22,
    bottom = top + PLOT_HEIGHT;
  const x = (day) => left + ((width - left - 2) * (day - first)) / (last - first);
  const height = (shownValue) => (shownValue - least + room) / (most - least + 2 * room);
  const yShown = (value) => top + PLOT_HEIGHT * (downward ? height(value) : 1 - height(value));
  const drawn = series.map((each, i) => drawSeries(each, rows[i], x, (value) => yShown(value * unit.factor)));
  const doubts = series
    .filter((each, i) => rows[i].some((row) => each.doubt?.[row]))
    .map((each) => ({ name: each.doubtName, colour: each.colour, swatch: "dashes" }));
  const keys = legend([...series, ...new Map(doubts.map((item) => [item.name, item])).values()], width, bottom + 24);
  const cursor = stroke("", INK, 1, { class: "cursor" });
  const picture = sheet(
    width,
    keys.bottom,
    label(0, 11, about.axis ? `${about.axis} (${unit.symbol})` : unit.symbol),
    ticks.map((tick) => [
      stroke(`M${left} ${yShown(tick)}H${width}`, tick ? RULE : "#a9b2b7", 1),
      label(left - 6, yShown(tick) + 4, shortest(tick, about.plus), { "text-anchor": "end" }),
    ]),
    dateTicks(first, last, width / 70).map(([day, text]) => [
      stroke(`M${x(day)} ${bottom}v5`, SOFT, 1),
      label(Math.min(x(day), width - 16), bottom + 18, text, { "text-anchor": "middle" }),
    ]),
    drawn.map((each) => each.band),
    drawn.map((each) => each.line),
    keys.drawn,
    cursor,
  );

  const stops = [
    ...new Set(
      series.flatMap((each, i) =>
        rows[i].filter((row) => known(each.value[row])).map((row) => each.day[row] + MIDDLE_OF[each.period]),
      ),
    ),
  ].sort((a, b) => a - b);
  const readout = html("p", { class: "readout", id: `${id}-readout`, "aria-live": "polite" });
  let stop;
  function read(next, marked = true) {
    stop = clamp(next, 0, stops.length - 1);
    cursor.setAttribute("d", marked ? `M${x(stops[stop])} ${top}V${bottom}` : "");
    readout.replaceChildren(...chartReadout(about, stops[stop]));
  }
  function onpointer(event) {
    const [across] = pointerAt(event, picture),
      distances = stops.map((day) => Math.abs(x(day) - across));
    read(distances.indexOf(extent(distances)[0]));
  }
  function onkeydown(event) {
    const leap = Math.ceil(stops.length / 20);
    const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (!move) return;
    event.preventDefault();
    read(stop + move);
  }
  read(Infinity, false);
  const note = [
    about.note,
    series.some((each) => each.lower?.some(known)) && "Shading and brackets give the 90% interval.",
  ]
    .filter(Boolean)
    .join(" ");
  const name = `${subject}: ${title}. The left and right arrows read its values.`;
  return html(
    "figure",
    { id },
    html(
      "figcaption",
      {},
      html("h4", {}, title),
      html(
        "span",
        { class: "saving" },
        button("CSV", () => saveChart(about), { "aria-label": `CSV of ${title}` }),
        button("Picture", () => savePicture(picture, `${subject}: ${title}`, note), {
          "aria-label": `Picture of ${title}`,
        }),
      ),
    ),
    html(
      "div",
      {
        class: "plot",
        id: `${id}-plot`,
        tabindex: 0,
        role: "application",
        "aria-label": name,
        onkeydown,
        onpointermove: onpointer,
        onpointerdown: onpointer,
      },
      picture,
    ),
    readout,
    note && html("p", { class: "note" }, note),
  );
}
