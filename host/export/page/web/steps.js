// The map of steps by ranks.
"use strict";

// From usual to slow. Each runs steadily away from its ground in lightness, so it needs no sense of hue.
const HEAT = { light: ["#e3ecf5", "#f6c667", "#e0662c", "#6b1232"], dark: ["#252f3f", "#7d3a6b", "#e8783a", "#fdeea2"] };
const MAP_GUTTER = 62, MAP_HEIGHT = 280, LEAST_CONTRAST = 1.25;

function heatStops() {
  return document.documentElement.dataset.theme === "dark" ? HEAT.dark : HEAT.light;
}

/** @param {number} part from 0 to 1 */
function heatColour(part) {
  const stops = heatStops(), place = clamp(part, 0, 0.999) * (stops.length - 1), low = Math.floor(place);
  const channel = (/** @type {number} */ stop, /** @type {number} */ at) => parseInt(stops[stop].slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map((at) => Math.round(channel(low, at) + (channel(low + 1, at) - channel(low, at)) * (place - low)))})`;
}

/** @param {Timeline} timeline @param {Strip} strip @param {number} begin @param {number} length */
function showStep(timeline, strip, begin, length) {
  timeline.reveal([strip]);
  Object.assign(timeline.view, { query: "", selected: null, anchor: null });
  timeline.view.range = [begin, begin + length];
  timeline.view.show(begin - length, begin + 2 * length);
}

class StepMap {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.ranks = timeline.model.report.step_map;
    this.columns = this.ranks[0].cells.length;
    /**
     * Which of a cell's figures is shown.
     * @type {2 | 3}
     */
    this.figure = 3;
    // Ranks share a line where there are many, and the slowest of them shows.
    this.sharers = Math.ceil(this.ranks.length / (MAP_HEIGHT / 4));
    this.lines = Math.ceil(this.ranks.length / this.sharers);
    this.lineHeight = Math.round(Math.min(MAP_HEIGHT / this.lines, 22));
    this.canvas = Object.assign(make("canvas", ""), { id: "step-map" });
    this.scale = make("div", "");
    this.canvas.addEventListener("mousemove", (event) => this.hover(event));
    this.canvas.addEventListener("mouseleave", (event) => showTip(event, null));
    this.canvas.addEventListener("click", (event) => {
      const found = this.cellUnder(event);
      if (found) showStep(timeline, found.strip, found.cell[1], found.cell[2]);
    });
  }

  /** @param {number} line @param {number} column */
  cellAt(line, column) {
    let found = null;
    for (const { strip, cells } of this.ranks.slice(line * this.sharers, (line + 1) * this.sharers)) {
      const cell = cells[column];
      if (cell && (!found || cell[this.figure] > found.cell[this.figure])) found = { strip: this.timeline.model.strips[strip], cell };
    }
    return found;
  }

  /** @param {MouseEvent} event */
  cellUnder({ offsetX, offsetY }) {
    return this.cellAt(Math.floor(offsetY / this.lineHeight),
      Math.floor(((offsetX - MAP_GUTTER) / (this.canvas.clientWidth - MAP_GUTTER)) * this.columns));
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const found = this.cellUnder(event);
    showTip(event, found && [make("b", "", `${this.timeline.model.rankName(found.strip.capture)}, step ${found.cell[0]}`),
      pair("length", showTime(found.cell[2])), pair("not waiting", showTime(found.cell[3]))]);
  }

  draw() {
    const { canvas, lineHeight } = this, width = canvas.clientWidth, height = this.lines * lineHeight + 18;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const values = Float64Array.from(this.ranks.flatMap(({ cells }) => cells.flatMap((cell) => (cell ? [cell[this.figure]] : [])))).sort();
    // Noise stays pale, and a few spikes do not wash out a rank that is slow all along.
    const low = values[Math.floor(values.length / 10)];
    const high = Math.max(values[Math.floor((values.length - 1) * (1 - 1 / Math.max(4 * this.ranks.length, 200)))], low * LEAST_CONTRAST, 1);
    const each = (width - MAP_GUTTER) / this.columns, gap = Number(each >= 8 && lineHeight >= 8);
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    context.scale(devicePixelRatio, devicePixelRatio);
    for (let line = 0; line < this.lines; line++) {
      for (let column = 0; column < this.columns; column++) {
        const found = this.cellAt(line, column), left = Math.round(column * each);
        if (!found) continue;
        context.fillStyle = heatColour((found.cell[this.figure] - low) / (high - low));
        context.fillRect(MAP_GUTTER + left, line * lineHeight, Math.round((column + 1) * each) - left - gap, lineHeight - Number(lineHeight >= 8));
      }
    }
    this.drawLabels(context, width, height);
    const bar = make("div", "scale");
    bar.style.background = `linear-gradient(to right, ${heatStops()})`;
    fill(this.scale, [bar, make("div", "ends", make("span", "", `${showTime(low)} or less`), make("span", "", `${showTime(high)} or more`))]);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
  drawLabels(context, width, height) {
    const { model, painter } = this.timeline, stride = Math.ceil(14 / this.lineHeight) * (this.lineHeight < 7 ? 2 : 1);
    Object.assign(context, { font: painter.font, fillStyle: painter.theme.muted, textBaseline: "middle" });
    const captures = this.ranks.map(({ strip }) => model.strips[strip].capture);
    const blamed = captures.length > 1 ? model.report.causes.map(({ where }) => captures.indexOf(Number(where.capture === null ? -1 : where.capture))) : [];
    const regular = Array.from({ length: Math.ceil(this.lines / stride) }, (_, i) => i * stride * this.sharers);
    /** @type {number[]} */
    const taken = [];
    for (const place of [...blamed.filter((own) => own >= 0), ...regular]) {
      const { rank } = model.report.ranks[captures[place]], y = Math.max((Math.floor(place / this.sharers) + 0.5) * this.lineHeight, 6);
      if (taken.some((other) => Math.abs(other - y) < 12)) continue;
      taken.push(y);
      context.fillStyle = blamed.includes(place) ? painter.theme.alarm : painter.theme.muted;
      context.fillText(rank === null ? "run" : `rank ${rank}`, 0, y, MAP_GUTTER - 4);
    }
    context.fillStyle = painter.theme.muted;
    const cells = this.ranks[0].cells.filter(Boolean), first = cells[0], last = cells[cells.length - 1];
    const about = this.columns < (model.report.steps || { count: 0 }).count ? "about " : "";
    if (first) context.fillText(`${about}step ${first[0]}`, MAP_GUTTER, height - 7);
    context.textAlign = "right";
    if (last && last !== first) context.fillText(`${about}step ${last[0]}`, width, height - 7);
  }
}

/** @param {Timeline} timeline */
function stepsPanel(timeline) {
  const { steps, step_map, slowest_places } = timeline.model.report;
  if (!steps || !step_map.length)
    return [make("p", "muted", "The run has no steps. Call the span of one iteration “step”, or name it with --step.")];
  const map = new StepMap(timeline);
  const choices = ["Time not waiting", "Length"].map((text, index) => button("", text, () => choose(index)));
  const choose = (/** @type {number} */ chosen) => {
    choices.forEach((choice, index) => choice.setAttribute("aria-pressed", String(index === chosen)));
    map.figure = chosen ? 2 : 3;
    if (map.canvas.clientWidth) map.draw();
  };
  choose(0);
  const redraw = () => requestAnimationFrame(() => map.canvas.clientWidth && map.draw());
  new ResizeObserver(redraw).observe(map.scale);
  new MutationObserver(redraw).observe(document.documentElement, { attributes: true });
  const slowest = new Table(steps.slowest, [
    { title: "The slowest steps; click one to see it",
      cell: ({ step, name, extra_ns }) => `step ${step}${name === null ? "" : `: ${showTime(extra_ns || 0)} more in ${name}`}` },
    { title: "Length", cell: ({ duration_ns }) => showTime(duration_ns) },
  ], (slow) => {
    const place = slowest_places[steps.slowest.indexOf(slow)];
    if (place) showStep(timeline, timeline.model.strips[place[0]], place[1], place[2]);
    return null;
  });
  return [
    make("div", "pairs", pair("steps", showCount(steps.count)), pair("median", showTime(steps.median_ns)), pair("p99", showTime(steps.p99_ns))),
    make("div", "joined", ...choices), map.canvas, map.scale,
    (map.sharers > 1 || map.columns < steps.count) && make("p", "muted", "A cell that stands for several steps or ranks shows the one with most work."),
    slowest.element,
  ];
}
