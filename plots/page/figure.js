// Draws one of the specs in ../charts at the page's width, and offers it as a file.
"use strict";

/**
 * @typedef {{gpu: string, date: string, label: string}} Source
 * @typedef {object} Drawing
 * @property {Record<string, any>[]} rows
 * @property {Source} source
 * @property {string} [choice] what a menu chose, for the subtitle and the file's name
 * @property {{text: string, subtitle: string}} [title] in place of the spec's
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const readJson = (id) => JSON.parse(byId(id).textContent);

/** @type {Map<string, Drawing>} What each figure shows, to draw it again at another width. */
const drawings = new Map();

const pageWidth = () => /** @type {HTMLElement} */ (document.querySelector("h1")).clientWidth;

/**
 * Vega breaks no lines itself.
 * @param {string} text
 * @param {string} size such as "bold 15px"
 */
function wrapped(text, size) {
  const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  ruler.font = `${size} Helvetica, Arial, sans-serif`;
  /** @type {string[]} */
  const lines = [];
  for (const word of text.split(/(?<=[ +])/)) {
    if (lines.length > 0 && ruler.measureText(lines.at(-1) + word).width < pageWidth() - 12) {
      lines[lines.length - 1] += word;
    } else {
      lines.push(word);
    }
  }
  return lines.map((line) => line.trim());
}

/**
 * Sets as many panels side by side as fit, and returns the width of each. A spec's `usermeta` has
 * the `least` width of a panel with its labels, the `margin` that those take, and the `most` width
 * of a plot.
 * @param {any} spec
 * @param {Record<string, any>[]} rows
 */
function layOut(spec, rows) {
  const { least = Infinity, most = Infinity, margin, panels } = spec.usermeta;
  const count = panels ?? new Set(rows.map((row) => row[spec.facet?.field])).size;
  const columns = Math.max(1, Math.min(count, Math.floor(pageWidth() / least)));
  const labels = rows.some((row) => row.lane) ? Math.min(labelWidth(rows), labelLimit()) : 0;
  const width = Math.max(80, Math.min(most, Math.floor(pageWidth() / columns - margin - labels)));
  for (const part of spec.vconcat ?? [spec]) {
    if (part.facet) part.columns = columns;
    (part.spec ?? part).width = width;
  }
  return width;
}

const labelLimit = () => Math.round(0.42 * pageWidth());

/**
 * About the room that the longest name of a lane takes.
 * @param {Record<string, any>[]} rows
 */
const labelWidth = (rows) => 5.6 * rows.reduce((most, row) => Math.max(most, row.lane.length), 0);

/**
 * A link to the figure as a file that stands alone: on white, and named for what it shows.
 * @param {string} name
 * @param {Drawing} drawing
 * @param {string} svg
 */
function saveLink(name, { source, choice = "" }, svg) {
  const paper = getComputedStyle(byId("paper"));
  const plain = svg.replace(/(?<=(?:fill|stroke)=")var\((--[\w-]+)\)/g, (_, colour) => paper.getPropertyValue(colour));
  const words = `${name} ${choice} ${source.gpu.replace("NVIDIA", "")} ${source.date.replace(/[-:Z]/g, "")}`;
  const link = document.createElement("a");
  link.download = `${words.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.svg`;
  link.href = `data:image/svg+xml,${encodeURIComponent(plain)}`;
  link.textContent = "Save as SVG";
  return link;
}

/**
 * Does nothing on a page that lacks the figure, and hides one that has no rows.
 * @param {string} name of the figure and its spec
 * @param {Drawing} drawing
 */
async function draw(name, drawing) {
  const figure = document.getElementById(name);
  if (!figure) return;
  drawings.set(name, drawing);
  const { rows, source, choice } = drawing;
  const chart = document.createElement("div");
  const caption = document.createElement("figcaption");
  figure.style.minHeight = `${figure.offsetHeight}px`; // or the page would jump meanwhile
  figure.replaceChildren(chart, caption);
  figure.hidden = rows.length === 0;
  if (figure.hidden) return;

  const spec = { ...readJson(`${name}-spec`), data: { values: rows } };
  const { text, subtitle } = drawing.title ?? spec.title;
  const origin = `${choice ? `${choice}. ` : ""}${source.gpu}, ${source.date.slice(0, 10)}. ${source.label}`;
  spec.title = { text: wrapped(text, "bold 15px"), subtitle: [subtitle, origin].flatMap((each) => wrapped(each, "12px")) };
  const strategies = data.strategies.filter((each) => rows.some((row) => row.strategy === each));
  spec.params = [{ name: "strategies", value: strategies }, { name: "panel", value: layOut(spec, rows) }];
  // As variables, the colours follow the theme and the printer with no drawing again.
  const config = { ...readJson("theme-spec"), range: { category: strategies.map((each) => `var(--${each})`) } };
  config.axisY = { labelLimit: labelLimit() };
  try {
    const { view } = await vegaEmbed(chart, spec, { config, renderer: "svg", actions: false });
    caption.append(saveLink(name, drawing, await view.toSVG()));
  } catch (error) {
    caption.textContent = `The ${name} chart could not be drawn: ${error}`;
  }
  figure.style.minHeight = "";
}

function drawAgainOnResize() {
  let drawnAt = pageWidth();
  let pending = 0;
  addEventListener("resize", () => {
    clearTimeout(pending);
    pending = setTimeout(() => {
      if (pageWidth() === drawnAt) return;
      drawnAt = pageWidth();
      for (const [name, drawing] of drawings) draw(name, drawing);
    }, 150);
  });
}
