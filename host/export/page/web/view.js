// What is being looked at. All of it is in the address.
"use strict";

const LEAST_WINDOW_NS = 10;
const UNFOLDED_HEIGHT = 1000; // a taller timeline starts folded

class View {
  /** @param {Model} model */
  constructor(model) {
    const { from_ns, to_ns } = model.report.about;
    const margin = Math.max((to_ns - from_ns) / 200, LEAST_WINDOW_NS / 2);
    this.model = model;
    this.first = from_ns - margin;
    this.last = to_ns + margin;
    this.from = this.first;
    this.to = this.last;
    this.scroll = 0;
    const height = model.strips.reduce((sum, strip) => sum + strip.height, model.roots.length * HEADING_HEIGHT);
    this.foldsAtFirst = height > UNFOLDED_HEIGHT && model.roots.length > 3;
    /** Whether the outermost groups are folded; and the groups that are not as usual. */
    this.foldsAll = this.foldsAtFirst;
    /** @type {Set<string>} */
    this.toggled = new Set();
    /** @type {Spot | null} */
    this.selected = null;
    /**
     * The span that the selected one is measured from.
     * @type {Spot | null}
     */
    this.anchor = null;
    /**
     * A measured stretch.
     * @type {number[] | null}
     */
    this.range = null;
    /** The finding whose evidence is marked: a cause's number, "hang" or "". */
    this.finding = "";
    this.query = "";
    this.tab = "names";
    this.showsPath = false;
    this.showsArrows = true;
    /** @type {(() => void)[]} */
    this.listeners = [];
    this.frame = 0;
    this.saver = 0;
    this.saved = "";
  }

  /** Redraws with the next frame. Browsers limit how often the address may change. */
  changed() {
    if (!this.frame) this.frame = requestAnimationFrame(() => this.refresh());
    clearTimeout(this.saver);
    this.saver = setTimeout(() => this.save(), 100);
  }

  refresh() {
    this.frame = 0;
    for (const listener of this.listeners) listener();
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const length = clamp(to - from, LEAST_WINDOW_NS, this.last - this.first);
    this.from = clamp((from + to - length) / 2, this.first, this.last - length);
    this.to = this.from + length;
    this.changed();
  }

  /** @param {number} factor @param {number} ns stays where it is */
  zoom(factor, ns = (this.from + this.to) / 2) {
    factor = Math.max(factor, LEAST_WINDOW_NS / (this.to - this.from));
    this.show(ns - (ns - this.from) * factor, ns + (this.to - ns) * factor);
  }

  /** @param {number} ns */
  pan(ns) {
    this.show(this.from + ns, this.to + ns);
  }

  /** @param {Group} group */
  isFolded(group) {
    const outermost = !group.parent || this.model.ranks.length === 1;
    return (outermost && this.foldsAll) !== this.toggled.has(group.id);
  }

  /** @param {Group} group @param {boolean} folded */
  fold(group, folded) {
    if (this.isFolded(group) !== folded && !this.toggled.delete(group.id)) this.toggled.add(group.id);
    this.changed();
  }

  /** @param {boolean} folded */
  foldAll(folded) {
    this.foldsAll = folded;
    this.toggled.clear();
    this.changed();
  }

  save() {
    const spot = (/** @type {Spot | null} */ at) => at && `${at.row.index}.${at.item}`;
    const whole = this.from <= this.first && this.to >= this.last;
    const parts = Object.entries({
      from: !whole && String(Math.round(this.from)),
      to: !whole && String(Math.round(this.to)),
      scroll: Math.round(this.scroll),
      fold: this.foldsAll !== this.foldsAtFirst && (this.foldsAll ? "all" : "none"),
      but: [...this.toggled].join("."),
      span: spot(this.selected),
      anchor: spot(this.anchor),
      range: this.range && this.range.map(Math.round).join("_"),
      finding: this.finding,
      find: this.query,
      tab: this.tab !== "names" && this.tab,
      path: this.showsPath && "on",
      arrows: !this.showsArrows && "off",
    });
    const text = String(new URLSearchParams(parts.filter(([, value]) => value).map(([key, value]) => [key, String(value)])));
    // A notebook's frame has no address of its own.
    if (text !== this.saved && location.protocol !== "about:") history.replaceState(null, "", `#${text}`);
    this.saved = text;
  }

  /** What makes no sense in an address is passed over. */
  load() {
    const parts = new URLSearchParams((this.saved = location.hash.slice(1)));
    const text = (/** @type {string} */ key) => parts.get(key) || "";
    const spot = (/** @type {string} */ key) => {
      const [, index, item] = /^(\d+)\.(\d+)$/.exec(text(key)) || [], row = this.model.rows[Number(index)];
      return row && Number(item) < row.count ? { row, item: Number(item) } : null;
    };
    const from = parseFloat(text("from")), to = parseFloat(text("to")), range = text("range").split("_").map(parseFloat);
    this.show(Number.isFinite(from) ? from : this.first, Number.isFinite(to) ? to : this.last);
    this.scroll = Number(text("scroll")) || 0;
    this.foldsAll = text("fold") ? text("fold") === "all" : this.foldsAtFirst;
    this.toggled = new Set(text("but").split(".").filter(Boolean));
    this.selected = spot("span");
    this.anchor = spot("anchor");
    this.range = range.length === 2 && range.every(Number.isFinite) ? range : null;
    this.finding = text("finding");
    this.query = text("find");
    this.tab = /^(steps|lanes|notes|none)$/.test(text("tab")) ? text("tab") : "names";
    this.showsPath = text("path") === "on";
    this.showsArrows = text("arrows") !== "off";
  }
}
