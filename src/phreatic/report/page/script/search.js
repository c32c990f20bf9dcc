// Finding a well by its id, a zone or a town by its name, and any point by its coordinates.
const MAX_MATCHES = 8;
const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .trim();

// Latitude comes first, unless letters say otherwise or only the other order lies on the map.
function coordinatesIn(text) {
  const found = text
    .replaceAll("−", "-")
    .match(/^\s*([-+]?\d+(?:\.\d*)?)\s*°?\s*([nsew]?)[\s,;]+([-+]?\d+(?:\.\d*)?)\s*°?\s*([nsew]?)\s*$/i);
  if (!found) return undefined;
  const [a, b] = [1, 3].map((i) => (/[sw]/i.test(found[i + 1]) ? -Math.abs(found[i]) : Number(found[i])));
  const [west, south, east, north] = GEOGRAPHY.limits,
    onMap = ([lat, lon]) =>
      south <= lat && lat <= north && west <= wrapped(lon, MIDDLE[0]) && wrapped(lon, MIDDLE[0]) <= east;
  const orders =
    /[ew]/i.test(found[2]) || /[ns]/i.test(found[4])
      ? [[b, a]]
      : found[2] || found[4]
        ? [[a, b]]
        : [
            [a, b],
            [b, a],
          ];
  return orders.find(onMap) ?? "outside";
}

let searchable;

function matches(text) {
  searchable ??= [
    ...WELLS.id.map((id) => [id, `Well ${id}`, { well: id }]),
    ...DATA.areas.map((area) => [area, area, { area }]),
    ...GEOGRAPHY.towns.map(([name, lon, lat]) => [name, `${name} (town)`, { at: `${lat},${wrapped(lon)}` }]),
  ].map(([name, words, place]) => ({ name, key: folded(name), words, place }));
  const sought = folded(text),
    at = coordinatesIn(text);
  const rank = ({ name, key }) => (name === text.trim() ? 0 : key === sought ? 1 : key.startsWith(sought) ? 2 : 3);
  const named = searchable
    .filter(({ key, words }) => key.includes(sought) || words.toLowerCase() === sought)
    .sort((a, b) => rank(a) - rank(b));
  return {
    found: Array.isArray(at) ? [...named, { words: placeWords(at[1], at[0]), place: { at: at.join() } }] : named,
    outside: at === "outside",
  };
}

function connectSearch() {
  const go = ({ place }) => (show("matches"), goToPlace(place)),
    sought = () => byId("sought").value;
  byId("sought").addEventListener("input", () => {
    if (!sought().trim()) return show("matches");
    const { found, outside } = matches(sought()),
      more = found.length - MAX_MATCHES;
    const words = found.length
      ? more > 0 && `and ${fixed(more, 0)} more`
      : outside
        ? "That point lies outside the map."
        : "Nothing matches.";
    show(
      "matches",
      found.slice(0, MAX_MATCHES).map((match) => button(match.words, () => go(match))),
      words && html("span", { class: "soft" }, words),
    );
  });
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    const [first] = sought().trim() ? matches(sought()).found : [];
    if (first) go(first);
  });
}
