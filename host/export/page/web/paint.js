// Draws one frame of the timeline.
"use strict";

const RULER_HEIGHT = 26;
const INK = "#14181f"; // on spans, in both themes
const MOST_STRIPES = 4; // lanes in a folded group's line
const MOST_ARROWS = 80; // beyond which only the selected span's are drawn
const STRIPE_STEP = 7;

class Painter {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.view = timeline.view;
    this.model = timeline.model;
    this.context = /** @type {CanvasRenderingContext2D} */ (timeline.canvas.getContext("2d", { alpha: false }));
    this.pixels = new Pixels(timeline.search);
    /** @type {Record<string, string>} */
    this.theme = {};
    /** @type {string[]} */
    this.colours = [];
    this.font = "";
  }

  readTheme() {
    const style = getComputedStyle(document.documentElement);
    for (const name of ["card", "band", "line", "grid", "text", "muted", "accent", "alarm", "alarm-wash", "path", "wait", "other", "bar"])
      this.theme[name] = style.getPropertyValue(`--${name}`).trim();
    this.colours = [...NAME_COLOURS, this.theme.wait, this.theme.other, this.theme.alarm];
    this.pixels.setColours(this.colours);
    this.font = `11px ${style.fontFamily}`;
  }

  /** @param {string} colour @param {number} x @param {number} y @param {number} width @param {number} height */
  box(colour, x, y, width, height, opacity = 1) {
    this.context.fillStyle = colour;
    this.context.globalAlpha = opacity;
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  /** @param {Band[]} bands those in sight */
  paint(bands) {
    const { context, timeline, theme } = this, { gutter, width, height } = timeline;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.font = this.font;
    context.textBaseline = "middle";
    this.box(theme.card, 0, 0, width, height);
    const ticks = this.ticks();
    for (const ns of ticks.times) this.box(theme.grid, Math.round(timeline.x(ns)), 0, 1, height);
    for (const band of bands) this.paintGround(band);
    context.save();
    context.beginPath();
    context.rect(gutter, RULER_HEIGHT, width, height);
    context.clip();
    this.paintBands(bands);
    if (this.view.showsPath) this.paintPath();
    if (this.view.showsArrows) this.paintArrows(bands);
    this.paintChoices();
    context.restore();
    this.paintRuler(ticks);
    this.box(theme.line, gutter - 1, 0, 1, RULER_HEIGHT);
  }

  /** @param {Band} band */
  paintGround({ top, height, group, strip }) {
    const { theme, timeline } = this, y = timeline.y(top);
    if (group) this.box(theme.band, 0, y, this.view.isFolded(group) ? timeline.gutter : timeline.width, height);
    const evidence = this.view.finding ? this.model.report.evidence[Number(this.view.finding)] : null;
    if (strip && (timeline.culprits.has(strip) || (evidence && evidence.strip === strip.index))) {
      const [left, right] = evidence ? evidence.marked_ns.map((ns) => clamp(timeline.x(ns), timeline.gutter, timeline.width)) : [0, timeline.width];
      this.box(theme["alarm-wash"], left, y, right - left, height);
      for (const x of [left, right]) if (x > timeline.gutter && x < timeline.width) this.box(theme.alarm, Math.round(x), y, 1, height);
      if (evidence) this.box(theme.alarm, left, y + height - 2, right - left, 1);
    }
    if (strip) this.box(theme.line, timeline.gutter - 1, y, 1, height);
    this.box(theme.line, 0, y + height - 1, timeline.width, 1, 0.7);
  }

  /** @param {Band[]} bands */
  paintBands(bands) {
    const { timeline, pixels, view } = this;
    /** @type {Row[]} */
    const rows = [];
    pixels.start(timeline.width - timeline.gutter, view.from, view.to);
    for (const { group, strip, top, height } of bands) {
      if (group && view.isFolded(group)) this.paintFolded(group, timeline.y(top) + 3, height - 7);
      if (strip) rows.push(...strip.rows.filter((row) => timeline.isInSight(row)));
    }
    for (const row of rows.filter(({ kind }) => kind <= KIND.holes)) {
      const y = timeline.rowY(row), colourOf = timeline.search.colourer(row);
      pixels.addLine(y, row.height - 1);
      pixels.addRow(row, colourOf, (item, left, right) =>
        this.paintItem(row, item, colourOf(item), left + timeline.gutter, right + timeline.gutter, y));
    }
    pixels.finish(this.context, timeline.gutter);
    for (const row of rows) {
      if (row.kind === KIND.counter) this.paintCounter(row);
      else if (row.kind === KIND.resets) this.paintResets(row);
      else if (row.kind === KIND.instants) this.paintInstants(row);
      else this.paintMarks(row);
    }
  }

  /**
   * A stripe for each of its fullest lanes, with inner spans over outer ones.
   * @param {Group} group @param {number} y @param {number} height
   */
  paintFolded(group, y, height) {
    const size = (/** @type {Strip} */ strip) => strip.rows.reduce((sum, row) => sum + row.count, 0);
    const strips = group.strips.slice(0, 32).sort((one, other) => size(other) - size(one))
      .slice(0, MOST_STRIPES).sort((one, other) => one.index - other.index);
    const each = Math.floor(height / strips.length);
    strips.forEach((strip, place) => {
      this.pixels.addLine(y + place * each, each);
      for (const row of strip.rows.filter(({ kind, number }) => kind === KIND.holes || (kind <= KIND.overlapping && number < 3)))
        this.pixels.addRow(row, this.timeline.search.colourer(row), null);
    });
  }

  /** @param {Row} row @param {number} item @param {number} colour @param {number} left @param {number} right @param {number} y */
  paintItem(row, item, colour, left, right, y) {
    const { flags, busy, state, begin, end } = row.items, merged = flags[item] & FLAG.merged;
    const x = Math.round(Math.max(left, this.timeline.gutter - 2)), height = row.height - 1;
    const width = Math.round(Math.min(right, this.timeline.width + 2)) - x - (merged && right - left < 12 ? 0 : 1);
    const cover = merged && row.kind !== KIND.instants ? (busy[item + 1] - busy[item]) / (end[item] - begin[item]) : 1;
    const isLoss = row.kind === KIND.holes, isDim = colour < 0;
    const { first, second, share } = merged && !isLoss ? this.timeline.search.mixture(row, item) : { first: colour, second: colour, share: 1 };
    const layer = (/** @type {number} */ own, /** @type {number} */ top, /** @type {number} */ bottom) =>
      this.box(this.colours[own < 0 ? ~own : own], x, y + top, width, bottom - top, own < 0 || isLoss ? DIM : 0.4 + 0.6 * cover);
    // Two names lie one over the other, always in the same order, each as high as its share.
    const split = Math.round(height * (first <= second ? share : 1 - share));
    layer(Math.min(first, second), 0, split);
    if (split < height) layer(Math.max(first, second), split, height);
    if (state[item] || isLoss) this.paintStripes(isLoss ? this.theme.alarm : INK, x, y, width, height);
    for (let dot = x; merged && width >= 12 && dot < x + width - 1; dot += 4) this.box(INK, dot, y + height - 1, 2, 1, 0.5);
    if (width >= 24)
      this.write(this.caption(row, item, width), isDim ? this.theme.muted : isLoss ? this.theme.text : INK,
        Math.max(x, this.timeline.gutter) + 4, y + height / 2 + 0.5, width - 8);
  }

  /** @param {Row} row @param {number} item @param {number} width */
  caption(row, item, width) {
    const { flags, spans, label, state } = row.items;
    if (row.kind === KIND.holes) return row.details(item).text || "lost markers";
    const text = this.model.labels[label[item]].text;
    if (flags[item] & FLAG.merged) return width < 70 ? "" : `${showCount(spans[item + 1] - spans[item])} merged`;
    const task = width > 6 * text.length + 50 ? row.task(item) : null;
    return `${withTask(text, task)}${state[item] ? ` (${STATES[state[item]]})` : ""}`;
  }

  /**
   * Cuts what does not fit.
   * @param {string} text @param {string} colour @param {number} x @param {number} y @param {number} room
   */
  write(text, colour, x, y, room) {
    let shown = text.slice(0, room / 3);
    const width = this.context.measureText(shown).width;
    if (width > room || shown !== text) {
      const fitting = Math.min(Math.floor((shown.length * (room - 9)) / width), shown.length);
      shown = fitting < 3 ? "" : `${text.slice(0, fitting).replace(/[\ud800-\udbff]$/, "")}…`;
    }
    this.context.fillStyle = colour;
    if (shown) this.context.fillText(shown, x, y, room);
  }

  /** @param {string} colour @param {number} x @param {number} y @param {number} width @param {number} height */
  paintStripes(colour, x, y, width, height) {
    const context = this.context;
    context.beginPath();
    for (let foot = -height; foot < width; foot += STRIPE_STEP) {
      const first = Math.max(0, -foot), last = Math.min(height, width - foot);
      context.moveTo(x + foot + first, y + height - first);
      context.lineTo(x + foot + last, y + height - last);
    }
    this.stroke(colour, 1, 0.3);
  }

  /** @param {string} colour @param {number} width */
  stroke(colour, width, opacity = 1) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
    this.context.stroke();
    this.context.globalAlpha = 1;
  }

  /** @param {string} colour @param {number[]} points x, y, x, y... */
  polygon(colour, points) {
    this.context.beginPath();
    for (let i = 0; i < points.length; i += 2) this.context.lineTo(points[i], points[i + 1]);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  /**
   * Outliers, and spans that are not closed, show however narrow they are.
   * @param {Row} row
   */
  paintMarks(row) {
    const { marked, begin, end, state } = row.items, { timeline } = this, y = timeline.rowY(row);
    const colourOf = timeline.search.colourer(row);
    let taken = -Infinity;
    for (let k = firstAtLeast(marked, firstAtLeast(end, this.view.from)); k < marked.length; k++) {
      const item = marked[k], x = timeline.x(begin[item]), width = timeline.x(end[item]) - x;
      if (x > timeline.width) break;
      if (x < taken || colourOf(item) < 0 || (state[item] && width >= 4)) continue;
      if (state[item]) this.box(this.theme.alarm, x - 1, y, 3, row.height - 1);
      else this.polygon(this.theme.muted, [x - 2.5, y - 1, x + 2.5, y - 1, x, y + 3]);
      taken = x + (state[item] ? 4 : 12);
    }
  }

  /**
   * Calls `draw` for the first item in each so many pixels.
   * @param {Row} row @param {number} pixels
   * @param {(x: number, item: number, next: number) => void} draw
   */
  eachPoint(row, pixels, draw) {
    const { begin } = row.items, { view, timeline } = this;
    for (let i = Math.max(firstAtLeast(begin, view.from) - 1, 0); i < row.count && begin[i] <= view.to;) {
      const x = timeline.x(begin[i]), next = Math.max(i + 1, firstAtLeast(begin, timeline.time(x + pixels), i));
      draw(x, i, next);
      i = next;
    }
  }

  /** @param {Row} row */
  paintInstants(row) {
    const y = this.timeline.rowY(row) + row.height / 2 - 0.5, colourOf = this.timeline.search.colourer(row);
    this.eachPoint(row, 10, (x, item) => {
      if (colourOf(item) >= 0) this.polygon(this.colours[colourOf(item)], [x - 4, y, x, y - 4.5, x + 4, y, x, y + 4.5]);
    });
  }

  /** @param {Row} row */
  paintResets(row) {
    const y = this.timeline.y(row.strip.top);
    this.eachPoint(row, 3, (x) => {
      this.box(this.theme.text, x - 1, y, 2, row.strip.height);
      this.polygon(this.theme.text, [x, y, x + 9, y + 4, x, y + 8]);
    });
  }

  /**
   * A value holds until the next; a pixel with several shows the highest.
   * @param {Row} row
   */
  paintCounter(row) {
    const { values, begin, end, least, most } = row.items, { timeline, theme, context } = this;
    const top = timeline.rowY(row) + 2, height = row.height - 4;
    const y = (/** @type {number} */ value) => top + height * (1 - (value - least) / (most - least || 1));
    context.beginPath();
    let right = NaN;
    this.eachPoint(row, 1, (x, item, next) => {
      let peak = -Infinity;
      for (let i = item; i < next; i++) peak = Math.max(peak, values[3 * i + 1]);
      const left = Math.max(x, 0), last = y(values[3 * next - 1]);
      const turn = clamp(timeline.x(end[next - 1]), left, timeline.width);
      if (Number.isNaN(right)) context.moveTo(left, y(0));
      right = clamp(timeline.x(next < row.count ? begin[next] : this.model.report.about.to_ns), turn, timeline.width);
      context.lineTo(left, y(peak));
      context.lineTo(turn, y(peak));
      context.lineTo(turn, last);
      context.lineTo(right, last);
    });
    context.lineTo(right, y(0));
    Object.assign(context, { fillStyle: theme.bar, globalAlpha: 0.25 });
    context.fill();
    this.stroke(theme.bar, 1);
  }

  /** @param {Band[]} bands */
  paintArrows(bands) {
    /** @type {Map<number, Spot>} */
    const ends = new Map();
    for (const row of bands.flatMap(({ strip }) => (strip ? strip.rows.filter(({ hasLinks }) => hasLinks) : []))) {
      const { begin, end } = row.items;
      for (let item = firstAtLeast(end, this.view.from); item < row.count && begin[item] < this.view.to && ends.size <= 2 * MOST_ARROWS; item++)
        for (const link of row.links(item)) ends.set(link, { row, item });
    }
    const selected = this.view.selected;
    for (const [link, source] of ends.size > 2 * MOST_ARROWS ? [] : ends)
      if (link % 2) this.paintLink(source, ends.get(link - 1), this.theme.muted, 1);
    for (const link of selected ? selected.row.links(selected.item).slice(0, MOST_ARROWS) : []) {
      const both = [selected, this.model.partner(link)];
      this.paintLink(both[1 - (link % 2)], both[link % 2], this.theme.text, 1.5);
    }
  }

  /** @param {Spot | null | undefined} source @param {Spot | null | undefined} target @param {string} colour @param {number} width */
  paintLink(source, target, colour, width) {
    if (!source || !target) return;
    const { timeline } = this, arrival = target.row.items.begin[target.item];
    const { begin, end } = source.row.items;
    this.arrow(timeline.x(clamp(arrival, begin[source.item], end[source.item])), timeline.rowMiddle(source.row),
      timeline.x(arrival), timeline.rowMiddle(target.row), colour, width);
  }

  /** @param {number} x0 @param {number} y0 @param {number} x1 @param {number} y1 @param {string} colour @param {number} width */
  arrow(x0, y0, x1, y1, colour, width) {
    const bend = clamp((x1 - x0) / 2, 12, 60);
    this.context.beginPath();
    this.context.moveTo(x0, y0);
    this.context.bezierCurveTo(x0 + bend, y0, x1 - bend - 4, y1, x1 - 4, y1);
    this.stroke(colour, width, 0.85);
    this.polygon(colour, [x1, y1, x1 - 6, y1 - 3, x1 - 6, y1 + 3]);
  }

  paintPath() {
    const { timeline, theme } = this, path = this.model.report.path;
    let lastX = -Infinity, lastY = NaN;
    for (const [strip, begin, work, label] of path) {
      const left = timeline.x(begin), right = timeline.x(begin + work);
      if (right < lastX + 3) continue;
      const y = timeline.rowMiddle(timeline.rowOf(this.model.strips[strip], begin, label));
      if (left > timeline.gutter) this.arrow(lastX, lastY, left, y, theme.path, 1.5);
      if (left > timeline.width) break;
      if (right > timeline.gutter) this.outline(theme.path, left, right, y - 8.5, 17);
      lastX = right;
      lastY = y;
    }
  }

  /** @param {string} colour @param {number} left @param {number} right @param {number} y @param {number} height */
  outline(colour, left, right, y, height) {
    const x = Math.max(left, 0);
    this.context.beginPath();
    this.context.rect(x, y, Math.max(Math.min(right, this.timeline.width + 4) - x, 1), height);
    this.stroke(colour, 2);
  }

  paintChoices() {
    const { timeline, theme, view } = this;
    for (const spot of [view.anchor, view.selected]) {
      if (!spot || spot.row.strip.top < 0) continue;
      const { begin, end } = spot.row.items;
      this.outline(spot === view.selected ? theme.text : theme.accent, timeline.x(begin[spot.item]),
        timeline.x(end[spot.item]), timeline.rowY(spot.row), spot.row.height - 1);
    }
    const measured = measure(view);
    if (!measured || !measured.range) return;
    const [left, right] = measured.range.map((ns) => clamp(timeline.x(ns), 0, timeline.width + 1));
    this.box(theme.accent, left, 0, right - left, timeline.height, 0.1);
    for (const x of [left, right]) this.box(theme.accent, Math.round(x), 0, 1, timeline.height);
  }

  /** Round times, about 100 pixels apart. Far into a run they count from `origin`. */
  ticks() {
    const { from, to } = this.view, wanted = Math.max(this.timeline.time(90) - this.timeline.time(0), 1);
    const power = 10 ** Math.floor(Math.log10(wanted));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= wanted) || 10);
    const times = [];
    for (let ns = Math.max(0, Math.ceil(from / step)) * step; ns <= to && times.length < 100; ns += step) times.push(ns);
    return { times, step, origin: to / step > 1e5 ? Math.floor(from / (100 * power)) * 100 * power : 0 };
  }

  /** @param {{times: number[], step: number, origin: number}} ticks */
  paintRuler({ times, step, origin }) {
    const { timeline, theme } = this;
    const exactly = (/** @type {number} */ ns, /** @type {number} */ size) => {
      const power = clamp(Math.floor(Math.log10(size) / 3), 0, 3), number = Number((ns / 1000 ** power).toFixed(9));
      return unit.cycles ? `${number}${["", "k", "M", "G"][power]}` : `${number} ${TIME_UNITS[power]}`;
    };
    this.box(theme.card, 0, 0, timeline.width, RULER_HEIGHT);
    this.box(theme.line, 0, RULER_HEIGHT - 1, timeline.width, 1);
    this.write(origin ? `${exactly(origin, origin)} +` : `${showTime(this.view.to - this.view.from)} in view`, theme.muted, 10, 13, timeline.gutter - 14);
    for (const ns of times) {
      const x = Math.round(timeline.x(ns));
      this.box(theme.muted, x, RULER_HEIGHT - 7, 1, 6);
      if (x < timeline.width - 44) this.write(exactly(ns - origin, Math.max(step, this.view.to - origin)), theme.muted, x + 3, 13, 100);
    }
  }
}
