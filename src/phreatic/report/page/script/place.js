// Beside the map: the record of the chosen well, cell or area.
const BROWN = "#8a5a2b";
const AREA_SERIES = {
  level: { name: "Model, mean of the map", colour: BLUE, swatch: "band", doubtName: "Untested month" },
  wells_mean: { name: "Mean of the wells read", colour: INK, swatch: "dots" },
  mean_table: { name: "Mean of the water table's map", colour: BLUE, swatch: "band" },
  gws: { name: "Groundwater", colour: BROWN, swatch: "line", doubtName: "Filled by estimate" },
  tws: { name: "Total water", colour: "#8497a3", swatch: "line", doubtName: "Filled by estimate" },
  in_drought: { name: "Wells in drought", colour: RED, swatch: "line" },
};

async function areaView(area, width) {
  const series = mapValues(await seriesAt(DATA.areaSeries, area), (columns, name) => ({
      ...AREA_SERIES[name],
      ...columns,
    })),
    subject = DATA.areas[area];
  const anomaly = { subject, measure: "anomaly", plus: "+" };
  const drought =
    "A month is one of drought at a well if it is among the lowest sixth for that calendar month. Months without readings are simulated.";
  const parts = [
    chart(
      {
        ...anomaly,
        id: "area-level",
        title: "Groundwater level",
        axis: "Above or below its mean",
        unit: unitOf("length"),
        series: [series.level, series.mean_table, series.wells_mean],
        note: DATA.withoutSkill && NO_SKILL,
      },
      width,
    ),
    chart(
      {
        ...anomaly,
        id: "area-storage",
        title: "Storage from GRACE",
        axis: "Water above or below its mean",
        unit: unitOf("water"),
        series: [series.tws, series.gws],
      },
      width,
    ),
    chart(
      {
        subject,
        id: "area-drought",
        title: "Share of wells in drought",
        measure: "share",
        axis: "Wells",
        unit: unitOf("share"),
        series: [series.in_drought],
        note: drought,
      },
      width,
    ),
  ];
  return { name: subject, parts };
}

function nearestWell({ lon, lat }) {
  const distances = WELLS.id.map(
    (_, well) =>
      KM_PER_DEGREE * Math.hypot((WELLS.lon[well] - lon) * Math.cos((lat * Math.PI) / 180), WELLS.lat[well] - lat),
  );
  const [km] = extent(distances),
    id = WELLS.id[distances.indexOf(km)];
  return (
    id !== undefined &&
    html(
      "p",
      {},
      "The nearest well is ",
      button(id, () => choosePlace({ well: id }), { class: "link" }),
      `, ${amount(km, unitOf("distance"))} away.`,
    )
  );
}

// The series behind the layer shown or, for a layer of wells, behind the first grid.
async function pointView(spot, width) {
  const layer = layerOf(chosenLayer().series) ?? LAYERS.find((each) => each.grid?.days);
  const found = layer && (await gridCells(layer.grid)),
    cell = found ? cellAt(found.places, spot.lon, spot.lat) : -1;
  if (cell < 0)
    return {
      name: placeWords(spot.lon, spot.lat),
      parts: [layer && html("p", {}, "This layer has no value here."), nearestWell(spot)],
    };
  const { grid, name, downward, rising } = layer,
    subject = `Cell at ${placeWords(found.places.lon[cell], found.places.lat[cell])}`;
  const style = grid.id.endsWith("ws") ? AREA_SERIES[grid.id] : { ...AREA_SERIES.level, name: "Estimate" };
  const series = [{ ...style, period: "month", day: grid.days, doubt: grid.untested, ...found.ofCell(cell) }];
  const about = {
    id: "cell",
    subject,
    title: name,
    measure: rising ? grid.id : "anomaly",
    unit: unitOf(layer.unit),
    plus: rising ? "" : "+",
    downward,
    series,
    note: layer.note(grid) + doubtOf(grid),
  };
  return { name: subject, parts: [chart(about, width), nearestWell(spot)] };
}

view(["well", "area", "at", "layer", "units", "as", "years", "hide"], async () => {
  const spot = chosenSpot(),
    area = Math.max(DATA.areas.indexOf(state.area), 0),
    width = widthOf("place");
  const { name, about, parts } = await (!spot
    ? areaView(area, width)
    : spot.well !== undefined
      ? wellView(spot.well, width)
      : pointView(spot, width));
  show("place-name", name);
  show("place-about", about);
  show("place-parts", parts);
  show(
    "area",
    spot && html("option", { value: "" }, "Choose an area"),
    DATA.areas.map((text, value) => html("option", { value }, text)),
  ).value = spot ? "" : area;
  byId("area").hidden = DATA.areas.length < (spot ? 1 : 2);
});

// For choices made away from the map.
async function goToPlace(place) {
  await choosePlace(place);
  const spot = chosenSpot();
  if (spot && !shown.map.shows(spot.lon, spot.lat)) await moveView([spot.lon, spot.lat], shown.map.zoom);
  byId("place-name").focus({ preventScroll: true });
  const besideMap = byId("place").offsetLeft > byId("map-column").offsetLeft;
  byId(besideMap ? "where" : "place").scrollIntoView();
}
