// Chooses the rows for each chart in ../charts, and draws it.
"use strict";

/**
 * Times are in milliseconds. Only the fields that this file reads are listed.
 * @typedef {{name: string, kernel: string, preset: string, bytes: number, strategy: string,
 *            chunks: number, best: boolean, measured: number}} Case
 * @typedef {[source: string, stream: number, kind: string, bytes: number, start: number,
 *            end: number]} Step
 * @typedef {{case: number, traced: boolean, steps: Step[]}} Timeline
 * @typedef {{profileSource: string, benchSource: string, strategies: string[], bandwidth: object[],
 *            cases: Case[], timelines: Timeline[]}} Data
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const readJson = (id) => JSON.parse(byId(id).textContent);

/** @type {Data} */
const data = readJson("data");

/**
 * The strategies that the rows have, and their colours.
 * @param {{strategy?: string}[]} rows
 */
function palette(rows) {
  const names = data.strategies.filter((name) => rows.some((row) => row.strategy === name));
  const style = getComputedStyle(document.body);
  return { names, colours: names.map((name) => style.getPropertyValue(`--${name}`)) };
}

/**
 * @param {string} name
 * @param {string} svg
 */
function downloadLink(name, svg) {
  const link = document.createElement("a");
  link.download = `${name}.svg`;
  link.href = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  link.textContent = "Save as SVG";
  return link;
}

/**
 * @param {string} name of the figure and its spec
 * @param {object[]} rows
 * @param {string} source where the rows came from; it goes into the figure, so that it is saved
 */
async function draw(name, rows, source) {
  const chart = document.createElement("div");
  const caption = document.createElement("figcaption");
  byId(name).replaceChildren(chart, caption);
  byId(name).hidden = rows.length === 0;
  if (rows.length === 0) return;

  const { names, colours } = palette(rows);
  const config = { ...readJson("theme-spec"), range: { category: colours } };
  const params = [{ name: "strategies", value: names }];
  const spec = { ...readJson(`${name}-spec`), data: { values: rows }, params };
  spec.title.subtitle.push(source);
  try {
    const { view } = await vegaEmbed(chart, spec, { config, renderer: "svg", actions: false });
    caption.append(downloadLink(name, await view.toSVG()));
  } catch (error) {
    caption.textContent = `The ${name} chart could not be drawn: ${error}`;
  }
}

/**
 * Fills a menu, and shows its choice now and whenever it changes.
 * @param {string} id
 * @param {string[]} names
 * @param {number} first
 * @param {(index: number) => void} show
 */
function offer(id, names, first, show) {
  const menu = /** @type {HTMLSelectElement} */ (byId(id));
  for (const name of names) menu.add(new Option(name));
  menu.selectedIndex = first;
  menu.disabled = names.length === 0;
  menu.onchange = () => show(menu.selectedIndex);
  if (!menu.disabled) show(first);
}

/** @param {string} preset */
function showStrategies(preset) {
  const cases = data.cases.filter((each) => each.preset === preset);
  /** @param {Case} each */
  const isSwept = (each) =>
    cases.some((c) => c.kernel === each.kernel && c.strategy === each.strategy && c.chunks > 1);
  const source = `Size: ${preset}. ${data.benchSource}`;
  draw("times", cases.filter((each) => each.best), source);
  draw("chunks", cases.filter(isSwept), source);
}

/** @param {Timeline} timeline */
function showTimeline(timeline) {
  const rows = timeline.steps.map(([source, stream, kind, bytes, start, end]) => (
    { source, stream, kind, bytes, start, end }));
  const remark = timeline.traced ? "" : " was not traced";
  draw("timeline", rows, `${data.cases[timeline.case].name}${remark}. ${data.benchSource}`);
}

function main() {
  draw("bandwidth", data.bandwidth, data.profileSource);
  draw("accuracy", data.cases, data.benchSource);

  // The menus start on the largest problem, and on its fastest pipeline.
  const [lead] = data.cases.filter((each) => each.best).sort((a, b) =>
    b.bytes - a.bytes || Number(b.chunks > 1) - Number(a.chunks > 1) || a.measured - b.measured);
  const presets = [...new Set(data.cases.map((each) => each.preset))];
  offer("preset", presets, presets.indexOf(lead?.preset), (i) => showStrategies(presets[i]));

  const shown = data.timelines.map((timeline) => data.cases[timeline.case]);
  offer("case", shown.map((each) => each.name), Math.max(0, shown.indexOf(lead)),
    (i) => showTimeline(data.timelines[i]));
}

main();
