const BLUE = "#0072b2", SKY = "rgba(86,180,233,0.4)", RED = "#d55e00", GREY = "#777", MISSING = -32768;
const WEEK_MS = 7 * 864e5;
const scale = (...colours) => colours.map((colour, i) => [i / (colours.length - 1), colour]);
const RED_BLUE = scale("#b2182b", "#ef8a62", "#fddbc7", "#f7f7f7", "#d1e5f0", "#67a9cf", "#2166ac");
const ORANGE_PURPLE = scale("#b35806", "#f1a340", "#fee0b6", "#f7f7f7", "#d8daeb", "#998ec3", "#542788");
const TREND_NOTE = "Dots mark trends that are significant at a false discovery rate of 5%.";
const LAYERS = {
  level: { name: "Level", unit: "m", note: "Estimated level, less its mean over the training period." },
  level_trend: { name: "Level trend", unit: "mm/month", note: TREND_NOTE },
  skill: { name: "Skill", unit: "", note: "Skill over climatology at hidden readings; orange is worse.", colours: ORANGE_PURPLE, limit: 1 },
  uncertainty: { name: "Uncertainty", unit: "± m", note: "Half the 90% interval for a well in the pixel.", colours: "Viridis", least: 0 },
  gws: { name: "Groundwater storage", unit: "mm", note: "Storage anomaly." },
  gws_trend: { name: "Groundwater storage trend", unit: "mm/month", note: TREND_NOTE },
  tws: { name: "Total water storage", unit: "mm", note: "Storage anomaly." },
  tws_trend: { name: "Total water storage trend", unit: "mm/month", note: TREND_NOTE },
};

const byId = (id) => document.getElementById(id);
const range = (length) => Array.from({ length }, (_, i) => i);
const fixed = (value, digits) => value.toFixed(digits).replace("-", "−");
const degrees = (angle, sides) => `${Number(Math.abs(angle).toFixed(4))}°${sides[Number(angle < 0)]}`;
// Plotly reads tags in its labels, so users' names are escaped for it.
const asText = (name) => name.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

async function unpack({ step, packed }) {
  const text = atob(packed), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const counts = new Int16Array(await new Response(stream).arrayBuffer());
  return new Float32Array(counts).map((count) => (count === MISSING ? NaN : count * step));
}

async function unpackAll(group) {
  for (const name in group.values) group.values[name] = await unpack(group.values[name]);
}

// The series of one pixel, area or well, from each of its group's flat arrays.
function seriesOf(group, index) {
  const count = (group.cells ?? group.names).length;
  const pick = (values) => range(values.length / count).map((step) => values[step * count + index]);
  return Object.fromEntries(Object.entries(group.values).map(([name, values]) => [name, pick(values)]));
}

function plot(id, traces, layout) {
  const base = { font: { family: "system-ui, sans-serif" }, margin: { l: 60, r: 10, t: 30, b: 35 }, legend: { orientation: "h", y: 1, yanchor: "bottom" } };
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "pan2d", "zoom2d", "resetScale2d"]] };
  return Plotly.react(id, traces, { ...base, ...layout }, config);
}

const line = (name, x, y, style, more) => ({ name, x, y, mode: "lines", line: style, ...more });
const dots = (name, x, y, marker, more) => ({ name, x, y, mode: "markers", marker, ...more });

// One closed shape for each unbroken run, since a fill would otherwise bridge the gaps.
function band(x, lower, upper) {
  const outline = runs(lower.map(Number.isFinite)).flatMap(([first, last]) => {
    const steps = range(last - first + 1).map((i) => first + i);
    return [...steps.map((i) => [x[i], lower[i]]), ...steps.reverse().map((i) => [x[i], upper[i]]), [null, null]];
  });
  const more = { fill: "toself", fillcolor: SKY, hoverinfo: "skip" };
  return line("90% interval", outline.map((point) => point[0]), outline.map((point) => point[1]), { color: SKY, width: x.length === 1 ? 8 : 0 }, more);
}

function runs(flags) {
  const firsts = range(flags.length).filter((i) => flags[i] && !flags[i - 1]);
  const lasts = range(flags.length).filter((i) => flags[i] && !flags[i + 1]);
  return firsts.map((first, i) => [first, lasts[i]]);
}

// The range of the values, with a margin.
function extent(values) {
  const [low, high] = [Math.min, Math.max].map((pick) => values.filter(Number.isFinite).reduce((a, b) => pick(a, b)));
  const margin = 0.05 * (high - low) || 0.01;
  return [low - margin, high + margin];
}

function mapLayout(lon, lat) {
  const [x, y] = [extent(lon), extent(lat)], middle = (y[0] + y[1]) / 2;
  const axis = (text, range) => ({ title: { text }, range, zeroline: false, showgrid: false, automargin: true });
  const yaxis = { ...axis("Latitude (°N)", y), scaleanchor: "x", scaleratio: 1 / Math.cos((middle * Math.PI) / 180) };
  return { xaxis: axis("Longitude (°E)", x), yaxis, hovermode: "closest", hoverdistance: 5, plot_bgcolor: "#d9d9d9", uirevision: 1 };
}

class Explorer {
  constructor(data) {
    Object.assign(this, data);
    const { pixels, wells } = this, { lower, upper } = pixels.values;
    if (lower) pixels.values.uncertainty = upper.map((value, i) => (value - lower[i]) / 2);
    this.pixelOfCell = new Map(pixels.cells.map((cell, pixel) => [cell, pixel]));
    this.wellPixels = wells ? wells.lon.map((lon, well) => this.pixelAt(lon, wells.lat[well])) : [];
    for (const name in LAYERS) if (name in pixels.values) byId("layer").add(new Option(LAYERS[name].name, name));
    for (const kind of ["areas", "wells"]) {
      this[kind]?.names.forEach((name, i) => byId("place").add(new Option(kind === "wells" ? `Well ${name}` : name, `${kind} ${i}`)));
    }
    this.pixelOption = byId("place").appendChild(Object.assign(new Option(), { hidden: true }));
  }

  async start() {
    Object.assign(byId("month"), { max: this.months.length - 1, value: this.months.length - 1 });
    await Promise.all([this.changeLayer(), this.drawHydrograph()]);
    byId("layer").onchange = () => this.changeLayer();
    byId("month").oninput = () => this.drawMap();
    byId("place").onchange = () => this.drawHydrograph().then(() => this.drawMap());
    byId("show-wells")?.addEventListener("change", () => this.drawMap());
    byId("map").on("plotly_click", ({ points: [point] }) => this.choose(point));
  }

  pixelAt(lon, lat) {
    const nearest = (axis, value) => Math.round((value - axis[0]) / (axis[1] - axis[0]));
    return this.pixelOfCell.get(nearest(this.pixels.lat, lat) * this.pixels.lon.length + nearest(this.pixels.lon, lon));
  }

  centre(pixel) {
    const { cells, lon, lat } = this.pixels;
    return [lon[cells[pixel] % lon.length], lat[Math.floor(cells[pixel] / lon.length)]];
  }

  place() {
    const [kind, index] = byId("place").value.split(" ");
    return { kind, index: Number(index) };
  }

  choose(point) {
    const pixel = this.pixelAt(point.x, point.y);
    if (point.data.name === "Wells") {
      byId("place").value = `wells ${point.pointIndex}`;
    } else if (pixel !== undefined) {
      Object.assign(this.pixelOption, { value: `pixels ${pixel}`, text: `Pixel at ${degrees(((point.x + 540) % 360) - 180, "EW")}, ${degrees(point.y, "NS")}`, selected: true });
    }
    byId("place").onchange();
  }

  // The slider spans the months that the layer covers.
  changeLayer() {
    const values = this.pixels.values[byId("layer").value], count = this.pixels.cells.length, slider = byId("month");
    slider.disabled = values.length === count;
    if (!slider.disabled) {
      slider.min = Math.floor(values.findIndex(Number.isFinite) / count);
      slider.max = Math.floor(values.findLastIndex(Number.isFinite) / count);
    }
    return this.drawMap();
  }

  drawMap() {
    const { pixels, wells } = this, name = byId("layer").value, layer = LAYERS[name], slider = byId("month");
    const offset = slider.disabled ? 0 : slider.value * pixels.cells.length;
    const value = (cell) => pixels.values[name][offset + this.pixelOfCell.get(cell)] ?? NaN;
    const limit = layer.limit ?? pixels.limits[name];
    const field = {
      name: "Layer", type: "heatmap", x: pixels.lon, y: pixels.lat, hoverongaps: false,
      z: pixels.lat.map((_, row) => pixels.lon.map((_, column) => value(row * pixels.lon.length + column))),
      colorscale: layer.colours ?? RED_BLUE, zmin: layer.least ?? -limit, zmax: limit,
      colorbar: { title: { text: layer.unit }, thickness: 14 }, hovertemplate: `%{z:.2f} ${layer.unit}<extra></extra>`,
    };
    const quiet = { hoverinfo: "skip" };
    const points = (label, places, marker) => dots(label, places.map((p) => p[0]), places.map((p) => p[1]), marker, quiet);
    const significant = name.endsWith("_trend") ? pixels.values[name.replace("_trend", "_significant")] : [];
    const { kind, index } = this.place();
    const chosen = kind === "areas" ? [] : [kind === "wells" ? [wells.lon[index], wells.lat[index]] : this.centre(index)];
    const traces = [
      field,
      ...this.outlines.map(([x, y], i) => line("Outline", x, y, { color: "black", width: 0.6 + 0.6 * i }, quiet)),
      points("Significant", range(significant.length).filter((i) => significant[i]).map((i) => this.centre(i)), { size: 2.5, color: "black" }),
      points("Chosen", chosen, { symbol: "circle-open", size: 18, color: "#009e73", line: { width: 3 } }),
    ];
    if (byId("show-wells")?.checked) {
      const marker = { size: wells.names.length > 200 ? 4 : 7, color: "white", line: { width: 1, color: "black" } };
      traces.push(dots("Wells", wells.lon, wells.lat, marker, { text: wells.names.map(asText), hoverinfo: "text" }));
    }
    const filled = !slider.disabled && pixels.values.filled.subarray(offset, offset + pixels.cells.length).includes(1);
    byId("month-name").textContent = slider.disabled ? "whole record" : this.months[slider.value] + (filled ? " (filled)" : "");
    byId("layer-note").textContent = layer.note;
    this.writeReadout();
    return plot("map", traces, { ...mapLayout(...this.outlines.at(-1)), showlegend: false });
  }

  // A well takes its storage from its pixel.
  series() {
    const { kind, index } = this.place(), own = seriesOf(this[kind], index), pixel = this.wellPixels[index];
    if (kind !== "wells" || pixel === undefined) return own;
    const { gws, tws, filled } = seriesOf(this.pixels, pixel);
    return { ...own, gws, tws, filled };
  }

  writeReadout() {
    const month = byId("month").value, series = this.series(), at = (name) => series[name]?.[month], parts = [];
    const interval = Number.isFinite(at("lower")) ? ` (${fixed(at("lower"), 2)} to ${fixed(at("upper"), 2)})` : "";
    if (Number.isFinite(at("level"))) parts.push(`estimated level ${fixed(at("level"), 2)} m${interval}`);
    if (Number.isFinite(at("observed"))) parts.push(`read ${fixed(at("observed"), 2)} m`);
    if (Number.isFinite(at("gws"))) parts.push(`groundwater storage ${fixed(at("gws"), 0)} mm${at("filled") ? " (filled)" : ""}`);
    byId("readout").textContent = `${this.months[month]}: ${parts.join(", ") || "no value"}`;
  }

  levelTraces(series, x) {
    const { kind, index } = this.place(), { level } = series, { validated } = this;
    const only = (keep) => level.map((value, i) => (keep(i) ? value : NaN));
    const inPixel = kind === "pixels" ? range(this.wellPixels.length).filter((well) => this.wellPixels[well] === index) : [];
    const readings = series.observed ? [series.observed] : inPixel.map((well) => seriesOf(this.wells, well).observed);
    const untested = (i) => !validated[i] && Number.isFinite(level[i]);
    return [
      ...(series.lower ? [band(x, series.lower, series.upper)] : []),
      line("Estimate", x, only((i) => validated[i]), { color: BLUE, width: 2 }),
      line("Estimate beyond any test", x, only((i) => [i - 1, i, i + 1].some(untested)), { color: BLUE, width: 1.5, dash: "dot" }),
      dots("Predictor out of range", x, only((i) => series.extrapolated?.[i]), { color: RED, size: 3 }),
      dots(kind === "areas" ? "Mean of the wells" : "Readings", readings.flatMap(() => x), readings.flat(), { color: "black", size: 4 }),
    ];
  }

  drawHydrograph() {
    const series = this.series(), x = this.months.map((month) => `${month}-15`), below = { yaxis: "y2" };
    const traces = [
      ...(series.level ? this.levelTraces(series, x) : []),
      line("Total storage", x, series.tws, { color: "#e69f00", width: 1 }, below),
      line("Groundwater storage", x, series.gws, { color: "#009e73", width: 2 }, below),
    ].filter((trace) => trace.y?.some(Number.isFinite));
    const shapes = runs(series.filled ?? []).map(([first, last], i) => ({
      type: "rect", layer: "below", x0: `${this.months[first]}-01`, x1: `${this.months[last]}-28`, yref: "paper", y0: 0, y1: 1,
      fillcolor: "#e6e6e6", line: { width: 0 }, name: "Filled month", showlegend: i === 0,
    }));
    return plot("hydrograph", traces, {
      shapes, hovermode: "closest",
      xaxis: { type: "date", anchor: "y2", showgrid: false, hoverformat: "%Y-%m", range: [x[0], x.at(-1)] },
      yaxis: { title: { text: "Level anomaly (m)" }, domain: [0.42, 1], hoverformat: ".2f", zeroline: false, visible: Boolean(series.level) },
      yaxis2: { title: { text: "Storage (mm)" }, domain: [0, series.level ? 0.36 : 1], hoverformat: ".0f", zeroline: false },
    });
  }
}

function drawFan(wells) {
  const well = Number(byId("forecast-well").value), series = seriesOf(wells, well);
  for (const name in series) series[name] = series[name].map((value) => value + wells.datum[well]);
  const weeks = (first, count) => range(count).map((i) => new Date(Date.parse(wells.origin[well]) + (first + i) * WEEK_MS).toISOString().slice(0, 10));
  const past = weeks(1 - series.observed.length, series.observed.length), ahead = weeks(1, series.head.length);
  const [head, lower, upper] = [series.head, series.lower, series.upper].map((values) => fixed(values.at(-1), 2));
  byId("forecast-readout").textContent =
    `Week of ${ahead.at(-1)}: forecast ${head} m (${lower} to ${upper}).` + (wells.stale[well] ? " The well has no recent reading." : "");
  const traces = [
    band(ahead, series.lower, series.upper),
    line("Observed", past, series.observed, { color: "black", width: 1 }, { mode: "lines+markers", marker: { size: 3 } }),
    line("Forecast", ahead, series.head, { color: BLUE, width: 2 }, { mode: "lines+markers", marker: { size: 4 } }),
    line("Usual low", ahead, series.usual_low, { color: RED, dash: "dot" }),
  ];
  const group = (name, keep, marker) => {
    const members = range(wells.names.length).filter(keep);
    const more = { customdata: members, text: members.map((i) => asText(wells.names[i])), hoverinfo: "text" };
    return dots(name, members.map((i) => wells.lon[i]), members.map((i) => wells.lat[i]), { size: 7, ...marker }, more);
  };
  const places = [
    { ...group("Chosen", (i) => i === well, { symbol: "circle-open", size: 18, color: "#009e73", line: { width: 3 } }), showlegend: false },
    group("Other", (i) => !wells.low[i] && !wells.stale[i], { color: BLUE }),
    group("Heading low", (i) => wells.low[i], { color: RED, symbol: "triangle-down", size: 9 }),
    group("No recent reading", (i) => wells.stale[i], { color: GREY, symbol: "x" }),
  ];
  return Promise.all([
    plot("fan", traces, { xaxis: { type: "date" }, yaxis: { title: { text: "Head (m)" }, hoverformat: ".2f", automargin: true, zeroline: false } }),
    plot("forecast-map", places, { ...mapLayout(wells.lon, wells.lat), plot_bgcolor: "#f2f5f7" }),
  ]);
}

async function startForecast(wells) {
  const choice = byId("forecast-well");
  wells.names.forEach((name, i) => choice.add(new Option(name, i)));
  choice.value = [wells.low.indexOf(true), wells.stale.indexOf(false), 0].find((well) => well >= 0);
  choice.onchange = () => drawFan(wells);
  await drawFan(wells);
  byId("forecast-map").on("plotly_click", ({ points: [point] }) => {
    choice.value = point.customdata;
    drawFan(wells);
  });
}

const { map, forecast } = JSON.parse(byId("data").textContent);
await Promise.all([map?.pixels, map?.areas, map?.wells, forecast].filter(Boolean).map(unpackAll));
if (map) await new Explorer(map).start();
if (forecast) await startForecast(forecast);
document.body.dataset.ready = "true";
