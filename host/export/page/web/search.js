// Finds spans by a part of their name or category, by #task, or by both.
"use strict";

class Search {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.query = "";
    /** By label: whether it matches. */
    this.labels = new Uint8Array(0);
    /** @type {bigint | null} */
    this.task = null;
  }

  /** In quotes, a name must match whole. Some names have a # of their own. */
  prepare() {
    if (this.query === this.view.query) return;
    this.query = this.view.query;
    const { labels, colours } = this.view.model, whole = /^"(.*)"$/s.exec(this.query);
    const all = this.query.trim().toLowerCase(), [, name, task] = /^(.*?)\s*#(\d+)$/s.exec(all) || [];
    const hasTask = task && !(name && labels.some(({ text }) => text.toLowerCase().includes(all)));
    const part = hasTask ? name : all;
    this.task = hasTask ? BigInt(task) : null;
    this.labels = new Uint8Array(colours.length);
    labels.forEach(({ text, category }, index) => {
      this.labels[index] = Number(whole ? text === whole[1] : text.toLowerCase().includes(part) || category.toLowerCase() === part);
    });
  }

  /** @param {Row} row @param {number} item */
  matches(row, item) {
    return Boolean(this.labels[row.items.label[item]]) && (this.task === null || row.task(item) === this.task);
  }

  /**
   * Gives each item's colour, or ~colour if the search dims it.
   * @param {Row} row @returns {(item: number) => number}
   */
  colourer(row) {
    const { colours } = this.view.model, { label } = row.items;
    this.prepare();
    if (!row.hasSpans) return () => LOSS_COLOUR;
    if (!this.query) return (item) => colours[label[item]];
    return (item) => (this.matches(row, item) ? colours[label[item]] : ~colours[label[item]]);
  }

  /**
   * Calls `visit` for each match that is a span of its own.
   * @param {(row: Row, item: number) => void} visit
   */
  each(visit) {
    this.prepare();
    for (const row of this.view.model.rows)
      for (let item = 0; row.hasSpans && item < row.count; item++)
        if (this.matches(row, item) && !(row.items.flags[item] & FLAG.merged)) visit(row, item);
  }

  /**
   * Likewise for a merged item's two names, with the share that the first has among them.
   * @param {Row} row @param {number} item
   */
  mixture(row, item) {
    const { label, second, shares } = row.items, one = shares[2 * item], other = shares[2 * item + 1];
    return { first: this.mergedColour(label[item]), second: this.mergedColour(second[item]), share: other ? one / (one + other) : 1 };
  }

  /** @param {number} label */
  mergedColour(label) {
    const colour = this.view.model.colours[label];
    return !this.query || (this.labels[label] && this.task === null) ? colour : ~colour;
  }

  tally() {
    let count = 0;
    if (!this.view.query) return "";
    this.each(() => count++);
    return `${showCount(count)} found${this.view.model.report.about.merged ? " among the unmerged" : ""}`;
  }

  /**
   * The match with the least cost.
   * @param {(row: Row, item: number) => number} cost @returns {Spot | null}
   */
  best(cost) {
    let least = Infinity, found = null;
    this.each((row, item) => {
      const own = cost(row, item);
      if (own < least) [least, found] = [own, { row, item }];
    });
    return found;
  }

  /**
   * The match after the selected span in time, or before it; it wraps round.
   * @param {1 | -1} way
   */
  next(way) {
    const { selected, from, first, last } = this.view, start = selected ? selected.row.items.begin[selected.item] : from;
    return this.best((row, item) => {
      const ahead = way * (row.items.begin[item] - start);
      const follows = ahead || !selected ? ahead >= 0 : way * (row.index - selected.row.index || item - selected.item) > 0;
      return (follows ? ahead : ahead + last - first) + (way * row.index) / (2 * this.view.model.rows.length);
    });
  }
}
