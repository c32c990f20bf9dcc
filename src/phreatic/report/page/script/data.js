// The page's data, unpacked when it is first needed. packing.py describes the codes.
const DATA = JSON.parse(document.getElementById("data").textContent);
const WELLS = DATA.wells;
const WELL_NUMBERS = new Map(WELLS.id.map((id, well) => [id, well]));

const range = (length) => Array.from({ length }, (_, i) => i);
const known = Number.isFinite;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function extent(values) {
  let least = Infinity,
    most = -Infinity;
  for (const value of values) if (known(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return [least, most];
}

async function unpack({ step, length, packed }) {
  const text = atob(packed),
    deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer()),
    values = new Float64Array(length);
  for (let i = 0, count = 0; i < length; i++) {
    let code = 0;
    for (let at = bytes.length - length + i; at >= 0; at -= length) code = 256 * code + bytes[at];
    if (code) count += code % 2 ? (code - 1) / 2 : 1 - code / 2;
    values[i] = code ? count * step : NaN;
  }
  return values;
}

const opened = new Map();

// A group of packed arrays, with the bounds of its estimate as `lower` and `upper`.
async function open(group) {
  if (opened.has(group)) return opened.get(group);
  const entries = await Promise.all(Object.entries(group).map(async ([name, x]) => [name, await unpack(x)]));
  const { below, above, ...arrays } = Object.fromEntries(entries);
  if (below) arrays.lower = arrays.value.map((value, i) => value - below[i]);
  if (above) arrays.upper = arrays.value.map((value, i) => value + above[i]);
  opened.set(group, arrays);
  return arrays;
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, x]) => [name, change(x, name)]));

// Each series that one well or area has: its `day`s, `value`s and further columns.
async function seriesAt(allSeries, number) {
  const found = {};
  for (const [name, { blocks, ...about }] of Object.entries(allSeries)) {
    const { place, ...columns } = await open(blocks[Math.floor(number / DATA.placesPerBlock)]);
    const first = place.indexOf(number),
      stop = place.lastIndexOf(number) + 1;
    if (stop) found[name] = { ...about, ...mapValues(columns, (values) => values.slice(first, stop)) };
  }
  return found;
}

// A well's row of the register, without the columns in which it has no value.
const wellRow = (well) => mapValues(WELLS, (column) => column[well] ?? undefined);

// Turns a well's level into a `head` or a `depth`. It gives NaN where that takes an elevation which is unknown.
function levelAs(kind, well) {
  const ground = WELLS.elevation_m[well] ?? NaN;
  if (WELLS.measure[well] === "head") return (level) => (kind === "head" ? level : ground - level);
  return (level) => (kind === "head" ? ground + level : -level);
}
