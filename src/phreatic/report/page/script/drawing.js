// Elements, round numbers and legends. Text is only ever added as text, so that no name can become markup.
const INK = "#1b252c",
  SOFT = "#55626b",
  RULE = "#dde2e4";
const FONT = "system-ui, 'Segoe UI', Roboto, 'Noto Sans', sans-serif";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (id, ...children) => (byId(id).replaceChildren(), fill(byId(id), {}, children));
const label = (x, y, text, attributes) => svg("text", { x, y, fill: SOFT, "font-size": 12, ...attributes }, text);
const sheet = (width, height, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "aria-hidden": true }, children);
const stroke = (d, colour, width, more) =>
  svg("path", {
    d,
    fill: "none",
    stroke: colour,
    "stroke-width": width,
    "stroke-linejoin": "round",
    "stroke-linecap": "round",
    ...more,
  });
const point = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const button = (text, onclick, more) => html("button", { type: "button", onclick, ...more }, text);

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size = 12, weight = 400) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

// 1, 2 or 5 times a power of ten, and at least `size`.
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size * 0.9999);
}

function roundTicks(least, most, count) {
  const step = roundStep((most - least) / count || 1),
    first = Math.ceil(least / step);
  return range(Math.floor(most / step) - first + 1).map((i) => (first + i) * step);
}

// It also fades what it covers, so that a doubtful value cannot look like a strong one.
const hatching = () =>
  svg(
    "pattern",
    { id: "hatch", width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("rect", { width: 5, height: 5, fill: "white", opacity: 0.6 }),
    stroke("M2.5 0V5", "#39444b", 0.7, { opacity: 0.45 }),
  );

const SWATCHES = {
  line: (colour) => stroke("M1 0H17", colour, 2),
  dashes: (colour) => stroke("M1 0H17", colour, 1.4, { "stroke-dasharray": "2 4" }),
  band: (colour) => [svg("path", { d: "M0 -5h18v10h-18z", fill: colour, opacity: 0.2 }), stroke("M1 0H17", colour, 2)],
  dots: (colour) => stroke("M9 0h0", colour, 5),
  well: (colour) =>
    svg("circle", { cx: 9, r: colour ? 5 : 3.5, fill: colour || "none", stroke: INK, "stroke-width": 0.8 }),
  box: (colour) => svg("path", { d: "M2 -6h14v12h-14z", fill: colour, stroke: SOFT, "stroke-width": 0.5 }),
};

// Rows of `items`, each with a name, a colour and one of the `SWATCHES`.
function legend(items, width, top) {
  let x = 0,
    y = top + 10;
  const drawn = items.map(({ name, colour, swatch }) => {
    const length = 38 + textWidth(name);
    if (x && x + length - 14 > width) [x, y] = [0, y + 19];
    x += length;
    return svg(
      "g",
      { transform: `translate(${x - length} ${y})` },
      SWATCHES[swatch](colour),
      label(23, 4, name, { fill: INK }),
    );
  });
  return { drawn, bottom: items.length ? y + 12 : top };
}

// The place of a pointer in a sheet's own units.
function pointerAt(event, drawn) {
  const box = drawn.getBoundingClientRect(),
    scale = drawn.viewBox.baseVal.width / box.width;
  return [(event.clientX - box.left) * scale, (event.clientY - box.top) * scale];
}

function table(caption, headings, rows) {
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      headings.map((text) => html("th", { scope: "col" }, text)),
    ),
  );
  const body = html(
    "tbody",
    {},
    rows.map((cells) =>
      html(
        "tr",
        {},
        cells.map((cell) => html("td", {}, cell)),
      ),
    ),
  );
  return html(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": caption },
    html("table", {}, html("caption", {}, caption), head, body),
  );
}
