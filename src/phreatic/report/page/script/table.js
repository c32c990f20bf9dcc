// The table of wells. It is sorted by any column, and shown a page at a time except on paper.
const ROWS_PER_PAGE = 15;
const collator = new Intl.Collator("en", { numeric: true });
let printing = false;

function wellColumns() {
  const wells = range(WELLS.id.length),
    length = unitOf("length"),
    rate = unitOf("rate");
  const text = (key, heading) => WELLS[key]?.some(Boolean) && { key, heading, value: (well) => WELLS[key][well] };
  const classed = (key, heading) =>
    WELLS[key] && {
      ...text(key, heading),
      rank: (well) => DATA.classes[key].findIndex(([name]) => name === (WELLS[key][well] ?? "Not judged")),
      cell: (name) => classTag(key, name),
      always: true,
    };
  const withDepth = wells.filter((well) => canShowAs("depth", well)).length,
    withHead = wells.filter((well) => canShowAs("head", well)).length;
  const kind = (state.as === "head" && withHead) || withDepth < withHead / 2 ? "head" : "depth";
  const isClear = (well) => WELLS.trend_lower[well] * WELLS.trend_upper[well] > 0;
  return [
    { ...text("id", "Well"), cell: (id) => button(id, () => goToPlace({ well: id }), { class: "link" }) },
    text("aquifer", "Aquifer") || text("zone", "Zone"),
    {
      key: "last",
      heading: "Last read",
      value: (well) => (known(WELLS.last_day[well]) ? isoDate(WELLS.last_day[well]) : undefined),
      cell: (date) => (date ? dateWords(dayOf(date), "day", 3) : html("span", { class: "soft" }, "Never")),
      always: true,
    },
    {
      key: "level",
      heading: kind === "head" ? "Head" : "Depth",
      unit: length,
      value: (well) => levelAs(kind, well)(WELLS.last_level_m[well] ?? NaN),
    },
    WELLS.trend_lower?.some(known) && {
      key: "trend",
      heading: "Trend",
      unit: rate,
      value: (well) => (known(WELLS.trend_lower[well]) ? WELLS.trend[well] : NaN),
      cell: (trend, well) => (isClear(well) ? number(trend, rate, "+") : html("span", { class: "soft" }, "Not clear")),
    },
    classed("drought", "Status"),
    classed("forecast", "Forecast"),
    classed("outlook", "Outlook"),
  ].filter(Boolean);
}

const isBlank = (value) => value === null || value === undefined || Number.isNaN(value);

// `state.sort` is a column's key, after a minus for descending order. Wells without a value come last either way.
function sortedWells(columns) {
  const column = columns.find(({ key }) => key === state.sort?.replace("-", "")) ?? columns[0],
    sign = state.sort?.startsWith("-") ? -1 : 1;
  const keys = WELLS.id.map((_, well) => (column.rank ?? column.value)(well));
  const compare = (a, b) =>
    isBlank(a) - isBlank(b) || (isBlank(a) ? 0 : sign * (typeof a === "string" ? collator.compare(a, b) : a - b));
  return { column, sign, wells: range(keys.length).sort((a, b) => compare(keys[a], keys[b])) };
}

function drawWellTable() {
  if (!WELLS.id.length) return;
  const columns = wellColumns(),
    { column: sorted, sign, wells } = sortedWells(columns),
    pages = Math.ceil(wells.length / ROWS_PER_PAGE);
  const page = clamp(parseInt(state.page) || 1, 1, pages),
    first = (page - 1) * ROWS_PER_PAGE;
  const listed = printing ? wells : wells.slice(first, first + ROWS_PER_PAGE),
    chosen = chosenWell();
  const title = (column) => column.heading + (column.unit ? ` (${column.unit.symbol})` : "");
  // Chromium leaves buttons out of the heading that it repeats on each printed page.
  const heading = (column) =>
    html(
      "th",
      {
        scope: "col",
        class: column.unit && "number",
        "aria-sort": column === sorted && (sign > 0 ? "ascending" : "descending"),
      },
      printing
        ? title(column)
        : button(
            title(column),
            () => choose({ sort: (column === sorted && sign > 0 ? "-" : "") + column.key, page: undefined }),
            { id: `sort-${column.key}` },
          ),
    );
  function cell(column, well) {
    const value = column.value(well) ?? undefined,
      words = column.cell ?? (column.unit ? (x) => number(x, column.unit) : String);
    return html("td", { class: column.unit && "number" }, (column.always || !isBlank(value)) && words(value, well));
  }
  const rows = listed.map((well) =>
    html(
      "tr",
      { class: well === chosen && "selected" },
      columns.map((column) => cell(column, well)),
    ),
  );
  show("well-table", html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, rows));
  const turn = (name, to) =>
    button(name, () => choose({ page: clamp(to, 1, pages) }), {
      id: `page-${name.toLowerCase()}`,
      "aria-disabled": String(to < 1 || to > pages),
    });
  function save() {
    const value = (column, well) => (column.unit ? column.value(well) * column.unit.factor : column.value(well));
    const headings = columns.map(({ heading, unit }) => columnName(heading.toLowerCase(), unit ?? { symbol: "" }));
    saveCsv(
      "wells",
      [...headings, "lon", "lat"],
      wells.map((well) => [...columns.map((column) => value(column, well)), wrapped(WELLS.lon[well]), WELLS.lat[well]]),
    );
  }
  const count = html(
    "span",
    { role: "status" },
    `${fixed(first + 1, 0)} to ${fixed(Math.min(first + ROWS_PER_PAGE, wells.length), 0)} of ${counted(wells.length, "well")}`,
  );
  show(
    "well-pages",
    pages > 1 && [turn("Previous", page - 1), count, turn("Next", page + 1)],
    button("CSV of all wells", save),
  );
}

view(["sort", "page", "units", "as", "well", "area", "at"], drawWellTable);
