// The map's marks: the land and its names, a layer's cells or wells, and the scale.
const GEOGRAPHY = DATA.geography;
const LAND = "#f5f3ee",
  WATER = "#d7e6ee",
  RIVER = "#6ea6c9";
const KM_PER_DEGREE = 111.2,
  MAX_ZOOM = 256;
const MIDDLE = [0, 1].map((axis) => (GEOGRAPHY.bounds[axis] + GEOGRAPHY.bounds[axis + 2]) / 2);
const SQUEEZE = Math.max(Math.cos((MIDDLE[1] * Math.PI) / 180), 0.1);

// A plain longitude-latitude map, true to scale at the study's middle latitude.
function projection(width) {
  const [west, south, east, north] = GEOGRAPHY.bounds,
    limits = GEOGRAPHY.limits;
  const across = Math.max((east - west) * SQUEEZE, 0.02),
    along = Math.max(north - south, 0.02);
  const height = Math.round(clamp((width * along) / across, 0.7 * width, Math.min(1.4 * width, 620)));
  const [lon, lat, chosen] = stateNumbers("view", 3) ?? [...MIDDLE, 1],
    zoom = clamp(chosen, 1, MAX_ZOOM);
  const scale = 0.85 * zoom * Math.min(width / across, height / along);
  const within = (value, least, most, half) =>
    most - least > 2 * half ? clamp(value, least + half, most - half) : (least + most) / 2;
  const centre = [
    within(lon, limits[0], limits[2], width / 2 / scale / SQUEEZE),
    within(lat, limits[1], limits[3], height / 2 / scale),
  ];
  const x = (lon) => width / 2 + (lon - centre[0]) * SQUEEZE * scale,
    y = (lat) => height / 2 - (lat - centre[1]) * scale;
  const degrees = (across, down) => [
    centre[0] + (across - width / 2) / SQUEEZE / scale,
    centre[1] - (down - height / 2) / scale,
  ];
  const shows = (lon, lat) => x(lon) >= 0 && x(lon) <= width && y(lat) >= 0 && y(lat) <= height;
  return { width, height, zoom, scale, centre, x, y, degrees, shows };
}

async function linePaths({ x, y }) {
  const paths = {};
  for (const [name, packed] of Object.entries(GEOGRAPHY.lines)) {
    const { lon, lat } = await open(packed);
    paths[name] = Array.from(lon, (_, i) =>
      known(lon[i]) ? (known(lon[i - 1]) ? "L" : "M") + point(x(lon[i]), y(lat[i])) : "",
    ).join("");
  }
  return paths;
}

const fieldColour = (layer, field, place) =>
  layer.classes
    ? layer.classes.find(([name]) => name === field.names[place])?.[1]
    : known(field.value[place]) && colourOf(field.scale, field.value[place] * field.unit.factor);

// One rectangle for each run of like cells along a row.
function cellMarks(layer, field, map) {
  const { grid, cells, lon, lat } = field,
    width = grid.size[0] * SQUEEZE * map.scale,
    height = grid.size[1] * map.scale;
  function runs(fillOf) {
    const paths = new Map(),
      fills = Array.from(cells, (_, cell) => fillOf(cell));
    for (let first = 0, last; first < cells.length; first = last + 1) {
      for (
        last = first;
        cells[last + 1] === cells[last] + 1 && lat[last + 1] === lat[first] && fills[last + 1] === fills[first];
      )
        last++;
      const [left, right] = [map.x(lon[first]) - width / 2, map.x(lon[last]) + width / 2].map((x) => x.toFixed(1));
      const [top, bottom] = [1, -1].map((side) => map.y(lat[first] + (side * grid.size[1]) / 2).toFixed(1));
      if (fills[first])
        paths.set(fills[first], `${paths.get(fills[first]) ?? ""}M${left} ${top}H${right}V${bottom}H${left}z`);
    }
    return [...paths].map(([fill, d]) =>
      svg("path", { d, fill, stroke: fill.startsWith("#") && fill, "stroke-width": Math.min(0.6, height / 2) }),
    );
  }
  return [
    runs((cell) => fieldColour(layer, field, cell)),
    field.hatch && runs((cell) => known(field.value[cell]) && field.hatch[1](cell) && "url(#hatch)"),
  ];
}

function wellMarks(layer, field, map) {
  const wells = range(WELLS.id.length).filter((well) => map.shows(WELLS.lon[well], WELLS.lat[well]));
  const circles = (some, r) =>
    some
      .map((well) => `M${point(map.x(WELLS.lon[well]) - r, map.y(WELLS.lat[well]))}a${r} ${r} 0 1 0 0 -.01z`)
      .join("");
  const radius = Number(clamp((0.11 * map.width) / Math.sqrt(wells.length), 2.4, 6).toFixed(1));
  if (field.grid || layer === NO_LAYER) {
    return state.wells === "off"
      ? []
      : svg("path", {
          d: circles(wells, Math.max(0.42 * radius, 1.1)),
          fill: INK,
          stroke: "white",
          "stroke-width": 1,
          "paint-order": "stroke",
        });
  }
  const fills = wells.map((well) => (field.hatch?.[1](well) ? UNCLEAR : fieldColour(layer, field, well) || ""));
  // The colours that call for action lie on top.
  const order = [
    "",
    UNCLEAR,
    ...(field.scale?.colours ?? layer.classes.map(([, colour]) => colour).filter(Boolean)).toReversed(),
  ];
  return order.map((fill) => {
    const d = circles(
      wells.filter((_, i) => fills[i] === fill),
      fill && fill !== UNCLEAR ? radius : 0.7 * radius,
    );
    return svg("path", {
      d,
      fill: fill || "none",
      stroke: fill === UNCLEAR ? SOFT : INK,
      "stroke-width": fill ? 0.5 : 0.8,
      class: "wells",
    });
  });
}

// Zones and then the largest towns, as far as their names fit without touching.
function placeNames(map) {
  const taken = [
      [0, map.height - 40, 170, map.height],
      [map.width - 50, 0, map.width, 130],
    ],
    halo = {
      stroke: "white",
      "stroke-width": 3,
      "stroke-opacity": 0.85,
      "stroke-linejoin": "round",
      "paint-order": "stroke",
      fill: INK,
    };
  function fits(left, y, length, gap) {
    const box = [left - gap, y - 9 - gap, left + length + gap, y + 7 + gap];
    const inside = left > 2 && left + length < map.width - 2 && y > 12 && y < map.height - 8;
    return (
      inside &&
      taken.every((other) => box[0] > other[2] || box[2] < other[0] || box[1] > other[3] || box[3] < other[1]) &&
      taken.push(box)
    );
  }
  const zones = GEOGRAPHY.zones.map(([name, lon, lat]) => {
    const length = textWidth(name, 13, 700),
      [x, y] = [map.x(lon), map.y(lat)];
    return (
      fits(x - length / 2, y, length, 2) &&
      label(x, y + 4, name, { ...halo, "font-size": 13, "font-weight": 700, "text-anchor": "middle" })
    );
  });
  const towns = [];
  for (const [name, lon, lat] of GEOGRAPHY.towns) {
    if (towns.length > (map.width * map.height) / 22000) break;
    const [x, y] = [map.x(lon), map.y(lat)];
    if (map.shows(lon, lat) && fits(x - 3, y, textWidth(name, 11.5) + 10, 9)) {
      towns.push([
        svg("rect", { x: x - 2.5, y: y - 2.5, width: 5, height: 5, fill: "white", stroke: INK }),
        label(x + 6, y + 4, name, { ...halo, "font-size": 11.5, class: "town" }),
      ]);
    }
  }
  return [towns, zones];
}

function scaleBar(map) {
  const unit = unitOf("distance"),
    perPixel = (KM_PER_DEGREE * unit.factor) / map.scale;
  const distance = roundStep(50 * perPixel),
    length = distance / perPixel,
    y = map.height - 12;
  const name = `${shortest(distance)} ${distance === 1 ? unit.symbol.replace("miles", "mile") : unit.symbol}`;
  return svg(
    "g",
    { id: "scale-bar" },
    svg("rect", {
      x: 4,
      y: y - 21,
      width: Math.max(length, textWidth(name) + 4) + 14,
      height: 28,
      fill: "white",
      opacity: 0.8,
    }),
    stroke(`M11 ${y - 4}v4h${length}v-4`, INK, 1.3),
    label(15, y - 6, name, { fill: INK }),
  );
}

function mapLegend(layer, field, map) {
  const swatch = field.grid ? "box" : "well",
    places = range(field.lon.length);
  const items = (layer.classes ?? []).map(([name, colour]) => ({ name, colour, swatch }));
  if (field.hatch && places.some((place) => known(field.value[place]) && field.hatch[1](place)))
    items.push({ name: field.hatch[0], colour: field.grid ? "url(#hatch)" : UNCLEAR, swatch });
  if (field.blank && !field.value.every(known)) items.push({ name: field.blank, colour: "", swatch });
  if (field.grid && WELLS.id.length && state.wells !== "off") items.push({ name: "Well", colour: INK, swatch: "dots" });
  const bar = field.scale
    ? colourBar(field.scale, field.unit.symbol, layer.ends, map.width, map.height + 4)
    : { bottom: map.height + 6 };
  const keys = legend(items, map.width, bar.bottom);
  return { drawn: [bar.drawn, keys.drawn], bottom: keys.bottom };
}

async function drawMap(layer, field, map) {
  const paths = await linePaths(map),
    keys = mapLegend(layer, field, map),
    { width, height } = map;
  const ground = svg(
    "g",
    { id: "ground" },
    svg("path", { d: paths.land, fill: LAND }),
    field.grid && cellMarks(layer, field, map),
    field.grid &&
      paths.region &&
      svg("path", {
        d: `M${-width} ${-height}h${3 * width}v${3 * height}h${-3 * width}z${paths.region}`,
        fill: "white",
        "fill-rule": "evenodd",
        opacity: 0.55,
      }),
    svg("path", { d: paths.lakes, fill: WATER, "fill-rule": "evenodd", stroke: RIVER, "stroke-width": 0.5 }),
    stroke(paths.rivers, RIVER, 1, { id: "rivers" }),
    stroke(paths.land, RIVER, 0.8, { id: "coasts" }),
    stroke(paths.states, "#aaa39b", 0.7, { "stroke-dasharray": "2 3" }),
    stroke(paths.borders, "#80776f", 1.1, { "stroke-dasharray": "6 3", id: "borders" }),
    paths.zones && stroke(paths.zones, INK, 0.7),
    paths.region && stroke(paths.region, INK, 1.4, { id: "outline" }),
    field.grid ? [wellMarks(layer, field, map), placeNames(map)] : [placeNames(map), wellMarks(layer, field, map)],
    svg("g", { id: "chosen-mark" }),
    svg("g", { id: "map-cursor", class: "cursor" }),
  );
  const frame = svg(
    "svg",
    { width, height },
    svg("rect", { width, height, fill: WATER }),
    ground,
    scaleBar(map),
    svg("rect", { width, height, fill: "none", stroke: "#b9c1c5" }),
  );
  return sheet(width, keys.bottom, svg("defs", {}, hatching()), frame, keys.drawn);
}
