// Colour scales in steps. The two end colours are open, so that one cell cannot wash out a map.
const FALLS = ["#fae3c8", "#efa872", "#d1623a", "#9c2f20"],
  RISES = ["#dcebf2", "#9cc6e0", "#5598c7", "#245f9c"];
const LIGHT_TO_DARK = ["#f6f3d3", "#d5e8bd", "#a0d2b5", "#64b5b8", "#3b8fb4", "#2c66a3", "#283f87", "#1a2254"];
const UNCLEAR = "#d9dcdd";

// The values between which all but the `tail` at each end lie, judged from a sample.
function bulk(values, tail = 0.02) {
  const stride = Math.ceil(values.length / 20011) | 1,
    sample = values.filter((value, i) => i % stride === 0 && known(value));
  const sorted = Float64Array.from(sample).sort();
  return [tail, 1 - tail].map((share) => sorted[Math.round(share * (sorted.length - 1))] ?? 0);
}

// A colour between those of a ramp, `share` of the way along it.
function along(ramp, share) {
  const place = share * (ramp.length - 1),
    [from, to] = [Math.floor(place), Math.ceil(place)].map((i) => ramp[i]);
  const channel = (colour, i) => parseInt(colour.slice(1 + 2 * i, 3 + 2 * i), 16);
  return `#${range(3)
    .map((i) =>
      Math.round(channel(from, i) + (place % 1) * (channel(to, i) - channel(from, i)))
        .toString(16)
        .padStart(2, "0"),
    )
    .join("")}`;
}

// Zero is always a break, and equal sizes on its two sides are equally dark.
// Single wells scatter more than cells do, and their small marks need stronger colours.
function divergingScale(values, unit, ofWells) {
  const [least, most] = bulk(values, ofWells ? 0.1 : 0.02).map((value) => value * unit.factor),
    [fall, rise] = [Math.max(-least, 0), Math.max(most, 0)];
  const step = roundStep(Math.max((fall + rise) / 8, 10 ** -unit.digits)),
    [below, above] = [fall, rise].map((size) => Math.max(Math.ceil(size / step), 1));
  const side = (ramp, count) =>
    range(count).map((i) => along(ramp.slice(ofWells ? 1 : 0), i / Math.max(below - 1, above - 1, 2)));
  return {
    breaks: range(below + above - 1).map((i) => (i + 1 - below) * step),
    colours: [...side(FALLS, below).reverse(), ...side(RISES, above)],
    plus: "+",
  };
}

function risingScale(values, unit, skewed) {
  const [least, most] = bulk(values).map((value) => value * unit.factor);
  let breaks = roundTicks(least, most + 0.01, 7);
  if (skewed && most > 8 * Math.max(least, 0.5)) {
    const ladder = range(5).flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power));
    breaks = ladder.filter((step) => least < step && step < most).slice(-7);
  }
  breaks = breaks.slice(0, 7);
  return { breaks, colours: range(breaks.length + 1).map((i) => along(LIGHT_TO_DARK, i / (breaks.length || 1))) };
}

function colourOf({ breaks, colours }, shownValue) {
  const above = breaks.findIndex((limit) => shownValue < limit);
  return colours.at(above);
}

// Arrows at the ends say that those colours hold everything beyond.
function colourBar({ breaks, colours, plus }, title, ends, width, top) {
  const length = Math.min(width, 440),
    each = length / colours.length,
    y = top + 22;
  const shape = (i) =>
    i === 0
      ? `M0 ${y + 6}l9 -6H${each}v12H9z`
      : i === breaks.length
        ? `M${length} ${y + 6}l-9 -6H${i * each}v12H${length - 9}z`
        : `M${i * each} ${y}h${each}v12h${-each}z`;
  const drawn = [
    label(0, top + 14, ends[0], { fill: INK }),
    label(length / 2, top + 14, title, { "text-anchor": "middle" }),
    label(length, top + 14, ends[1], { fill: INK, "text-anchor": "end" }),
    svg(
      "g",
      { id: "colour-bar" },
      colours.map((fill, i) => svg("path", { d: shape(i), fill })),
    ),
    breaks.map((limit, i) =>
      label((i + 1) * each, y + 26, shortest(limit, plus), {
        "text-anchor": "middle",
        "font-size": each < 48 ? 10.5 : 12,
      }),
    ),
  ];
  return { drawn, bottom: y + 32 };
}
