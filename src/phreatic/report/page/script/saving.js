// Downloads: any series as CSV, and any chart or map as a picture that says what it is.
function download(blob, title, suffix) {
  const name = [DATA.notice && "synthetic", DATA.name, title]
    .filter(Boolean)
    .join(" ")
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")
    .slice(0, 120);
  const link = html("a", { href: URL.createObjectURL(blob), download: `${name}.${suffix}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// As in the result files, an apostrophe keeps a spreadsheet from running text as a formula.
function csvCell(cell) {
  if (typeof cell !== "string") return known(cell) ? String(Number(cell.toFixed(6))) : "";
  const text = cell.replace(/^('*[=+\-@\t\r])/, "'$1");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const columnName = (name, unit) =>
  `${name} ${unit.symbol.replace("%", "percent").replace(" a ", " per ")}`.trim().replaceAll(" ", "_");

function saveCsv(title, headings, rows) {
  const marked = DATA.notice
    ? [[...headings, "data"], ...rows.map((row) => [...row, "synthetic"])]
    : [headings, ...rows];
  // The byte order mark tells a spreadsheet that names are in UTF-8.
  download(
    new Blob(["\ufeff", ...marked.map((row) => `${row.map(csvCell).join(",")}\n`)], { type: "text/csv" }),
    title,
    "csv",
  );
}

function brokenIntoLines(text, width, size, weight) {
  const lines = [""];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    if (lines.at(-1) && textWidth(longer, size, weight) > width) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines;
}

async function savePicture(drawn, title, note) {
  const { width, height } = drawn.viewBox.baseVal,
    margin = 16,
    sharpness = 3;
  let y = margin;
  const write = (text, size, weight, fill) =>
    text
      ? brokenIntoLines(text, width, size, weight).map((line) =>
          label(margin, (y += 1.35 * size), line, { "font-size": size, "font-weight": weight, fill }),
        )
      : [];
  const heading = [write(DATA.notice, 13, 700, "#a33d00"), write(DATA.name, 13, 400, SOFT), write(title, 16, 700, INK)];
  const copy = fill(drawn.cloneNode(true), { x: margin, y: y + 10, width, height }, []);
  for (const cursor of copy.querySelectorAll(".cursor")) cursor.remove();
  y += height + 12;
  const footing = write(note, 11, 400, SOFT),
    size = { width: width + 2 * margin, height: Math.ceil(y) + margin };
  const whole = fill(
    sheet(size.width, size.height, svg("rect", { ...size, fill: "white" }), heading, copy, footing),
    size,
    [],
  );
  const image = html("img", {
    src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(whole))}`,
  });
  await image.decode();
  const canvas = html(
    "canvas",
    mapValues(size, (length) => sharpness * length),
  );
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(blob, title, "png"));
}
