// Sortable tables, and the histograms in them.
"use strict";

/** @typedef {{edges_ns: number[], counts: number[]}} Histogram */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: Item) => Child} cell
 * @property {(item: Item) => number | string} [key] what it sorts by
 */

const TABLE_PAGE = 150;
const FEWEST_SLOTS = 8; // so that a bar or two do not look like a wide spread

/**
 * Any bin that is not empty stays visible.
 * @param {Histogram} histogram
 */
function drawHistogram({ edges_ns, counts }) {
  const create = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = create("svg"), path = create("path"), most = Math.max(...counts);
  svg.setAttribute("class", "histogram");
  svg.setAttribute("viewBox", `0 0 ${counts.length} 100`);
  svg.setAttribute("preserveAspectRatio", "none");
  const width = 0.88 * Math.min(counts.length / FEWEST_SLOTS, 1);
  path.setAttribute("d", counts.map((count, bin) =>
    count ? `M${bin + (1 - width) / 2} 100v${-Math.max(8, (100 * count) / most)}h${width}V100z` : "").join(""));
  svg.append(path);
  svg.addEventListener("mousemove", (event) => {
    const box = svg.getBoundingClientRect();
    const bin = clamp(Math.floor(((event.clientX - box.left) / box.width) * counts.length), 0, counts.length - 1);
    showTip(event, [`${counted(counts[bin], "span")} from ${showTime(edges_ns[bin])} to ${showTime(edges_ns[bin + 1])}`]);
  });
  svg.addEventListener("mouseleave", (event) => showTip(event, null));
  return svg;
}

/** @param {Histogram} histogram */
function largeHistogram(histogram) {
  const { edges_ns: edges, counts: { length } } = histogram;
  const middle = Math.round((edges[Math.floor(length / 2)] + edges[Math.ceil(length / 2)]) / 2);
  const marks = edges[0] === edges[length] ? [middle] : [edges[0], middle, edges[length]];
  return make("div", "large", drawHistogram(histogram),
    make("div", "ends", ...marks.map((ns) => make("span", "", showTime(ns)))));
}

/** @template Item */
class Table {
  /**
   * @param {Item[]} items
   * @param {Column<Item>[]} columns
   * @param {(item: Item, chosen: boolean) => Child} choose acts on a click; may give details to unfold
   */
  constructor(items, columns, choose) {
    this.items = items.slice();
    this.columns = columns;
    this.choose = choose;
    this.body = make("tbody", "");
    this.heads = columns.map((column, index) => make("th", "", column.key
      ? button("plain", column.title, () => this.sort(index)) : column.title));
    this.heads.forEach((head) => head.setAttribute("scope", "col"));
    this.more = button("more", "", () => this.extend());
    this.element = make("div", "",
      make("table", "figures", make("thead", "", make("tr", "", ...this.heads)), this.body), this.more);
    this.shown = 0;
    this.extend();
  }

  /**
   * Figures sort from the largest, texts from A; a second click turns them round.
   * @param {number} index
   */
  sort(index) {
    const key = this.columns[index].key, before = this.heads[index].getAttribute("aria-sort");
    if (!key || !this.items.length) return;
    const ascends = before ? before === "descending" : typeof key(this.items[0]) === "string";
    const texts = new Intl.Collator("en", { numeric: true });
    this.items.sort((one, other) => {
      const a = key(one), b = key(other);
      return (typeof a === "string" ? texts.compare(a, String(b)) : a - Number(b)) * (ascends ? 1 : -1);
    });
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[index].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    this.body.replaceChildren();
    this.shown = 0;
    this.extend();
  }

  extend() {
    for (const item of this.items.slice(this.shown, (this.shown += TABLE_PAGE))) {
      const row = make("tr", "", ...this.columns.map((column) => make("td", "", column.cell(item))));
      row.tabIndex = 0;
      row.addEventListener("click", () => this.toggle(row, item));
      row.addEventListener("keydown", (event) => event.key === "Enter" && this.toggle(row, item));
      this.body.append(row);
    }
    this.more.hidden = this.shown >= this.items.length;
    this.more.textContent = `Show more of the other ${showCount(this.items.length - this.shown)}`;
  }

  /** @param {HTMLElement} row @param {Item} item */
  toggle(row, item) {
    const chosen = !row.classList.contains("chosen");
    this.body.querySelectorAll(".detail").forEach((old) => old.remove());
    this.body.querySelectorAll(".chosen").forEach((old) => old.classList.remove("chosen"));
    row.classList.toggle("chosen", chosen);
    const cell = make("td", "", this.choose(item, chosen));
    cell.colSpan = this.columns.length;
    if (chosen && cell.firstChild) row.after(make("tr", "detail", cell));
  }
}
