// Numbers, units and dates as a reader would write them.
const DAY_MS = 864e5;
const MONTHS = "January February March April May June July August September October November December".split(" ");

const system = () => (state.units === "us" ? "us" : "metric");

function unitOf(kind) {
  const units = DATA.units[system()];
  const measured = ([symbol, factor], digits, per = "") => ({ symbol: symbol + per, factor, digits });
  const waterDigits = system() === "us" ? 2 : 1;
  return {
    length: measured(units.length, 2),
    rate: measured(units.length, 3, " a year"),
    water: measured(units.water, waterDigits),
    waterRate: measured(units.water, waterDigits, " a year"),
    distance: measured(units.distance, 1),
    share: measured(["%", 100], 0),
    score: measured(["", 1], 2),
  }[kind];
}

// What rounds to zero has no sign.
function fixed(value, digits, plus = "") {
  const [whole, ...decimals] = Math.abs(value).toFixed(digits).split(".");
  const text = [whole.replace(/\B(?=(\d{3})+$)/g, ","), ...decimals].join(".");
  return (/[1-9]/.test(text) ? (value < 0 ? "−" : plus) : "") + text;
}

// With no more decimals than it has.
const shortest = (value, plus) => fixed(value, 6, plus).replace(/\.?0+$/, "");

// These take values in the result files' units.
const number = (value, unit, plus) => fixed(value * unit.factor, unit.digits, plus);
const amount = (value, unit, plus) =>
  number(value, unit, plus) + (["", "%"].includes(unit.symbol) ? "" : "\u00a0") + unit.symbol;
const interval = (lower, upper, unit, plus) =>
  `${number(Math.min(lower, upper), unit, plus)} to ${number(Math.max(lower, upper), unit, plus)}`;
const estimate = (value, lower, upper, unit, plus) =>
  amount(value, unit, plus) + (known(lower) ? ` (${interval(lower, upper, unit, plus)})` : "");

// No chance is given as none or as certain, nor rounded up into the outlook's next class.
function chance(fraction) {
  if (fraction < 0.01 || fraction > 0.99) return fraction < 0.01 ? "under 1%" : "over 99%";
  const nearly = DATA.outlookChances.some((least) => fraction < least && fraction >= least - 0.005);
  return (nearly ? "just under " : "") + amount(fraction, unitOf("share"));
}

const counted = (count, thing) => `${fixed(count, 0)} ${thing}${count === 1 ? "" : "s"}`;

const dayOf = (text) => Date.parse(text) / DAY_MS;
const isoDate = (day, period) => new Date(day * DAY_MS).toISOString().slice(0, period === "month" ? 7 : 10);

function dateWords(day, period = "day", letters) {
  const date = new Date(day * DAY_MS),
    month = `${MONTHS[date.getUTCMonth()].slice(0, letters)} ${date.getUTCFullYear()}`;
  return period === "month" ? month : `${period === "week" ? "Week of " : ""}${date.getUTCDate()} ${month}`;
}

const wrapped = (lon, centre = 0) => lon - 360 * Math.round((lon - centre) / 360);

function placeWords(lon, lat) {
  const degrees = (angle, sides) => `${Number(Math.abs(angle).toFixed(4))}°${sides[Number(angle < 0)]}`;
  return `${degrees(lat, "NS")}, ${degrees(wrapped(lon), "EW")}`;
}
