// Where everything on the timeline is, and how to get there.
"use strict";

/**
 * A group's heading, or a lane.
 * @typedef {{top: number, height: number, depth: number, group?: Group, strip?: Strip}} Band
 */

const HEADING_HEIGHT = 22, FOLDED_HEIGHT = 23;

class Timeline {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.model = view.model;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    this.scroller = byId("scroller");
    this.search = new Search(view);
    this.painter = new Painter(this);
    /** @type {Band[]} */
    this.bands = [];
    /** @type {number[]} */
    this.bottoms = [];
    /**
     * The lanes that the marked finding blames.
     * @type {Set<Strip>}
     */
    this.culprits = new Set();
    this.width = this.height = this.gutter = 0;
    /** What the layout and the labels were made for. */
    this.laidOut = this.labelled = "";
  }

  /** @param {number} ns */
  x(ns) {
    return this.gutter + ((ns - this.view.from) * (this.width - this.gutter)) / (this.view.to - this.view.from);
  }

  /** @param {number} x */
  time(x) {
    return this.view.from + ((x - this.gutter) * (this.view.to - this.view.from)) / (this.width - this.gutter);
  }

  /** @param {number} top in the layout */
  y(top) {
    return RULER_HEIGHT + top - Math.round(this.view.scroll);
  }

  /** @param {Row} row */
  rowY(row) {
    return this.y(row.strip.top + row.top);
  }

  /**
   * Or that of the folded group that hides it.
   * @param {Row | undefined} row
   */
  rowMiddle(row) {
    if (!row) return NaN;
    const { group, top, capture } = row.strip;
    if (top >= 0) return this.rowY(row) + row.height / 2 - 0.5;
    return this.y(group.top >= 0 ? group.top : this.model.ranks[capture].top) + FOLDED_HEIGHT / 2;
  }

  /**
   * The row on which that span is.
   * @param {Strip} strip @param {number} begin @param {number} label
   */
  rowOf(strip, begin, label) {
    return strip.rows.find((row) => {
      const item = firstAtLeast(row.items.begin, begin);
      return row.hasSpans && row.items.begin[item] === begin && row.items.label[item] === label;
    }) || strip.rows[0];
  }

  /** @param {Row} row */
  isInSight(row) {
    return row.kind === KIND.resets || (this.rowY(row) + row.height > RULER_HEIGHT && this.rowY(row) < this.height);
  }

  layOut() {
    const { view, model } = this, key = `${view.foldsAll} ${[...view.toggled]} ${view.finding}`;
    if (key === this.laidOut) return;
    this.laidOut = key;
    this.bands = [];
    this.bottoms = [];
    for (const part of [...model.strips, ...model.devices, ...model.ranks]) part.top = -1;
    for (const group of model.roots) this.addGroup(group, 0);
    this.culprits = new Set(culpritsOf(model, view.finding));
  }

  /**
   * Returns its top.
   * @param {{height: number, depth: number, group?: Group, strip?: Strip}} band
   */
  addBand(band) {
    const top = this.bottoms[this.bottoms.length - 1] || 0;
    this.bands.push({ top, ...band });
    this.bottoms.push(top + band.height);
    return top;
  }

  /** @param {Group} group @param {number} depth */
  addGroup(group, depth) {
    const folded = this.view.isFolded(group);
    group.top = this.addBand({ group, depth, height: folded ? FOLDED_HEIGHT : HEADING_HEIGHT });
    if (folded) return;
    for (const inner of group.groups) this.addGroup(inner, depth + 1);
    for (const strip of group.groups.length ? [] : group.strips)
      strip.top = this.addBand({ strip, depth: depth + 1, height: strip.height });
  }

  resize() {
    this.width = Math.max(this.scroller.clientWidth, 200);
    this.height = Math.max(this.scroller.clientHeight, 1);
    this.gutter = Math.round(clamp(this.width * 0.19, 120, 230));
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
  }

  bandsInSight() {
    const { scroll } = this.view;
    return this.bands.slice(firstAtLeast(this.bottoms, scroll + 1), firstAtLeast(this.bottoms, scroll + this.height - RULER_HEIGHT) + 1);
  }

  draw() {
    const { view } = this;
    this.layOut();
    const beyond = Math.max((this.bottoms[this.bottoms.length - 1] || 0) + RULER_HEIGHT - this.height, 0);
    view.scroll = clamp(view.scroll, 0, beyond);
    const bands = this.bandsInSight(), key = `${this.laidOut} ${view.scroll} ${this.width} ${this.height}`;
    if (key !== this.labelled) {
      this.labelled = key;
      const focused = document.activeElement ? document.activeElement.id : "";
      byId("filler").style.height = `${beyond}px`;
      if (Math.abs(this.scroller.scrollTop - view.scroll) >= 1) this.scroller.scrollTop = view.scroll;
      fill(byId("labels"), bands.flatMap((band) => this.labelsOf(band)));
      if (focused.startsWith("group-")) (byId(focused) || this.scroller).focus({ preventScroll: true });
    }
    this.painter.paint(bands);
  }

  /** @param {Band} band @returns {HTMLElement[]} */
  labelsOf({ top, height, depth, group, strip }) {
    const place = (/** @type {HTMLElement} */ label, /** @type {number} */ offset, /** @type {number} */ room) => {
      label.title = label.textContent || "";
      label.style.cssText = `top: ${this.y(top + offset) - RULER_HEIGHT}px; max-width: ${room - 4}px; ` +
        `line-height: ${HEADING_HEIGHT - 1}px; padding-left: ${8 + 10 * depth}px`;
      return label;
    };
    if (group) {
      const folded = this.view.isFolded(group), label = button("plain cut", group.title, () => this.view.fold(group, !folded));
      if (group.remark && !folded) label.append(make("span", "muted", ` · ${group.remark}`));
      label.id = `group-${group.id}`;
      label.setAttribute("aria-expanded", String(!folded));
      label.classList.toggle("culprit", group.strips.every((own) => this.culprits.has(own)) ||
        (folded && group.strips.some((own) => this.culprits.has(own))));
      return [place(label, 0, folded ? this.gutter : this.width)];
    }
    if (!strip) return [];
    const counters = strip.rows.filter((row) => row.kind === KIND.counter && row.top > STRIP_MARGIN);
    const first = strip.rows[0].kind === KIND.counter ? `: ${this.model.labels[strip.rows[0].number].text}` : "";
    const sunk = counters.length ? 0 : clamp(this.view.scroll - top, 0, height - HEADING_HEIGHT);
    const name = strip.title.replace(/^lane \d+: /, ""), number = name !== strip.title && make("span", "muted", `${strip.lane} `);
    return [place(make("div", this.culprits.has(strip) ? "cut culprit" : "cut", number, name + first), sunk + 1, this.gutter),
      ...counters.map((row) => place(make("div", "cut muted", this.model.labels[row.number].text), row.top + 2, this.gutter))];
  }

  /** @param {number} y */
  bandAt(y) {
    return y < RULER_HEIGHT ? undefined : this.bands[firstAtLeast(this.bottoms, y - this.y(0) + 0.01)];
  }

  /** @param {number} x @param {number} y @returns {Spot | null} */
  spotAt(x, y) {
    const band = this.bandAt(y), ns = this.time(x), reach = this.time(x + 4) - ns;
    for (const row of band && band.strip && x >= this.gutter ? [...band.strip.rows].reverse() : []) {
      if (row.kind !== KIND.resets && (y < this.rowY(row) || y >= this.rowY(row) + row.height)) continue;
      const item = row.kind === KIND.counter ? firstAtLeast(row.items.begin, ns + reach / 4) - 1 : row.near(ns, reach);
      if (item >= 0) return { row, item };
    }
    return null;
  }

  /**
   * Unfolds them all, and brings the first into sight, with as many of the others as fit.
   * @param {Strip[]} strips
   */
  reveal(strips, offset = 0) {
    const shown = strips.filter(({ rows }) => rows.length), room = this.height - RULER_HEIGHT;
    if (!shown.length) return;
    for (const strip of shown) {
      if (this.model.ranks.length > 1) this.view.fold(this.model.ranks[strip.capture], false);
      if (this.model.ranks[strip.capture].groups.length) this.view.fold(strip.group, false);
    }
    this.layOut();
    let top = shown[0].top + offset, bottom = Math.min(shown[0].top + shown[0].height, top + room / 2);
    for (const strip of shown) {
      if (Math.max(bottom, strip.top + strip.height) - Math.min(top, strip.top) > room - 2 * HEADING_HEIGHT) continue;
      top = Math.min(top, strip.top);
      bottom = Math.max(bottom, strip.top + strip.height);
    }
    if (top < this.view.scroll || bottom > this.view.scroll + room) this.view.scroll = (top + bottom - room) / 2 - HEADING_HEIGHT;
  }

  /**
   * Selects it and makes it visible; `closely` zooms to it in any case.
   * @param {Spot} spot
   */
  goTo(spot, closely = false) {
    const { view } = this, begin = spot.row.items.begin[spot.item], end = spot.row.items.end[spot.item];
    const length = end - begin, window = view.to - view.from;
    view.selected = spot;
    view.range = null;
    this.reveal([spot.row.strip], spot.row.top);
    if (length && closely) view.show(begin - length / 4, end + length / 4);
    else if (length && length < window / 100) view.show(begin - 5 * length, end + 5 * length);
    else if (end < view.from || begin > view.to) view.pan(begin - view.from - window / 3);
    view.changed();
  }
}
