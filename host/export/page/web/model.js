// The run as ../report.c describes it, arranged as ranks, groups, strips and rows.
"use strict";

/**
 * @typedef {{capture: number | null, rank: number | null, device: number | null, lane: number | null}} Where
 * @typedef {{code: string, where: Where, cost_ns: number, sentence: string}} Cause
 * @typedef {{from_ns: number, to_ns: number, marked_ns: number[], strip: number, strips: number[], peers: number[], exact: boolean}} Evidence
 * @typedef {[step: string, begin: number, length: number, work: number]} StepCell
 * @typedef {[strip: number, elapsed: number, busyPercent: number, work: number[][], parts: number[]]} LaneTime
 *
 * @typedef {object} NameRow
 * @property {number} label
 * @property {number} count
 * @property {number} total_ns
 * @property {number} self_ns
 * @property {number} median_ns
 * @property {number} p99_ns
 * @property {number} max_ns
 * @property {number} unfinished
 * @property {number | null} lost_at_most
 * @property {number | null} flops_per_s
 * @property {number | null} bytes_per_s
 * @property {Histogram} histogram
 *
 * @typedef {object} Report
 * @property {{command: string, inputs: string | null, filters: string | null, axis: string, assumptions: string,
 *   began: string | null, one_axis: boolean, cycles: boolean, from_ns: number, to_ns: number, events: number, lost: number,
 *   merged: number, hidden: number, grain_ns: number}} about
 * @property {{kind: string, text: string}[]} findings
 * @property {{state: string, sentence: string, culprits: Where[], waiting: Where[]} | null} verdict
 * @property {Cause[]} causes
 * @property {(Evidence | null)[]} evidence
 * @property {string} finding
 * @property {{count: number, median_ns: number, p99_ns: number,
 *   slowest: {step: string, duration_ns: number, name: string | null, extra_ns: number | null}[]} | null} steps
 * @property {{strip: number, cells: (StepCell | null)[]}[]} step_map
 * @property {([strip: number, begin: number, length: number] | null)[]} slowest_places
 * @property {number} name_count
 * @property {NameRow[]} names
 * @property {[index: number, text: string, category: string, waits: boolean, isStep: boolean][]} labels
 * @property {{capture: number, rank: number | null, title: string, stated_times: boolean}[]} ranks
 * @property {{capture: number, device: number, title: string}[]} groups
 * @property {[group: number, lane: number, title: string][]} strips
 * @property {[axis: number | null, counter: number, bound: number][]} tracks
 * @property {LaneTime[]} lane_times
 * @property {number | null} path_length
 * @property {[strip: number, begin: number, work: number, label: number][]} path
 * @property {number[][]} rows
 */

/**
 * A rank, or a device within one. `top` is its place in the layout; -1 if it has none.
 * @typedef {{id: string, title: string, remark: string, parent: Group | null, groups: Group[], strips: Strip[], top: number}} Group
 * A lane as it is drawn.
 * @typedef {{index: number, title: string, lane: number, device: number, capture: number, group: Group,
 *   rows: Row[], top: number, height: number}} Strip
 * @typedef {{text: string, category: string, colour: number}} Label
 */

// Paul Tol's light scheme, which stays distinct with each kind of colour blindness and takes dark text.
const NAME_COLOURS = ["#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbcc33", "#aaaa00"];
const WAIT_COLOUR = NAME_COLOURS.length, OTHER_COLOUR = WAIT_COLOUR + 1, LOSS_COLOUR = WAIT_COLOUR + 2;
const ROW_HEIGHTS = [18, 14, 12, 14, 0, 26]; // by kind
const STRIP_MARGIN = 3;

/**
 * PyTorch's steps have their number in their name already.
 * @param {string} name @param {bigint | null} task
 */
function withTask(name, task) {
  return task === null || name.endsWith(`#${task}`) ? name : `${name} #${task}`;
}

/** @param {number} colour */
function cssColour(colour) {
  return NAME_COLOURS[colour] || ["var(--wait)", "var(--other)", "var(--alarm)"][colour - WAIT_COLOUR];
}

class Model {
  /** @param {Report} report @param {Uint8Array} bytes */
  constructor(report, bytes) {
    this.report = report;
    /** @type {Label[]} */
    this.labels = [];
    this.colours = new Uint8Array(report.labels.reduce((most, [index]) => Math.max(most, index + 1), 1));
    this.nameLabels();
    this.ranks = report.ranks.map(({ title }, index) => newGroup(`r${index}`, title, null));
    this.devices = report.groups.map(({ title, capture }, index) => newGroup(`d${index}`, title, this.ranks[capture]));
    /** @type {Strip[]} */
    this.strips = report.strips.map(([group, lane, title], index) => ({
      index, title, lane, group: this.devices[group], rows: [], top: -1, height: STRIP_MARGIN,
      device: report.groups[group].device, capture: report.groups[group].capture,
    }));
    let at = 0;
    this.rows = report.rows.map((entry, index) => new Row(index, this.strips[entry[0]], entry, bytes, (at += entry[5]) - entry[5]));
    this.arrange();
    /**
     * By a link's id * 2, + 1 for its source.
     * @type {Map<number, Spot> | null}
     */
    this.linkEnds = null;
  }

  /** The names with most time get the first colours. Waits are grey, and steps violet. */
  nameLabels() {
    for (const [index, text, category, waits, isStep] of this.report.labels)
      this.labels[index] = { text, category, colour: waits ? WAIT_COLOUR : isStep ? OTHER_COLOUR : index % NAME_COLOURS.length };
    let next = 0;
    for (const name of [...this.report.names].sort((one, other) => other.total_ns - one.total_ns)) {
      const label = this.labels[name.label];
      if (label.colour < NAME_COLOURS.length) label.colour = next++ % NAME_COLOURS.length;
    }
    this.labels.forEach((label, index) => { this.colours[index] = label.colour; });
  }

  /** Lanes and groups with nothing in them are left out. */
  arrange() {
    for (const row of this.rows) {
      row.top = row.strip.height;
      row.height = ROW_HEIGHTS[row.kind];
      row.strip.height += row.height;
      row.strip.rows.push(row);
    }
    for (const strip of this.strips.filter(({ rows }) => rows.length)) {
      strip.height = Math.max(strip.height + STRIP_MARGIN, 22);
      strip.group.strips.push(strip);
      this.ranks[strip.capture].strips.push(strip);
    }
    for (const device of this.devices)
      if (device.parent && device.strips.length) device.parent.groups.push(device);
    // A rank's only device needs no heading of its own.
    for (const rank of this.ranks.length > 1 ? this.ranks.filter(({ groups }) => groups.length === 1) : []) {
      rank.remark = rank.groups[0].title;
      rank.groups = [];
    }
  }

  /** The outermost groups: the ranks, or the devices of the only one. */
  get roots() {
    return this.ranks.length === 1 ? this.ranks[0].groups : this.ranks.filter(({ strips }) => strips.length);
  }

  /** @param {Where} where */
  stripsAt({ capture, device, lane }) {
    return this.strips.filter((strip) => strip.capture === capture &&
      (device === null || strip.device === device) && (lane === null || strip.lane === lane));
  }

  /**
   * As much as tells it from the others.
   * @param {Strip} strip
   */
  place(strip) {
    const rank = this.ranks[strip.capture];
    return [this.ranks.length > 1 && this.rankName(strip.capture),
      rank.groups.length > 1 && strip.group.title.replace(/( spans|[:,(]).*/s, "").trim(), strip.title].filter(Boolean).join(", ");
  }

  /** @param {string} text */
  prose(text) {
    return prose(text, this.report.labels.map(([, name]) => name));
  }

  /** @param {number} capture */
  rankName(capture) {
    const { rank, title } = this.report.ranks[capture];
    return rank === null ? title : `rank ${rank}`;
  }

  /**
   * The span at the other end of a link, unless it was merged.
   * @param {number} end
   */
  partner(end) {
    if (!this.linkEnds) {
      this.linkEnds = new Map();
      for (const row of this.rows.filter(({ hasLinks }) => hasLinks))
        for (let item = 0; item < row.count; item++)
          for (const link of row.links(item)) this.linkEnds.set(link, { row, item });
    }
    return this.linkEnds.get(end % 2 ? end - 1 : end + 1);
  }
}

/** @param {string} id @param {string} title @param {Group | null} parent @returns {Group} */
function newGroup(id, title, parent) {
  return { id, title, remark: "", parent, groups: [], strips: [], top: -1 };
}
