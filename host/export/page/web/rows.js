// Reads the rows that ../rows.h describes, each when it is first needed.
"use strict";

const KIND = { nested: 0, overlapping: 1, instants: 2, holes: 3, resets: 4, counter: 5 };
const FLAG = { merged: 1, context: 2, task: 4, self: 8, arguments: 16, links: 32, text: 64, outlier: 128 };
const STATES = ["closed", "open", "cut", "partial", "uncertain", "ambiguous"];

class Reader {
  /** @param {Uint8Array} bytes @param {number} at */
  constructor(bytes, at) {
    this.bytes = bytes;
    this.at = at;
  }

  number() {
    let value = 0;
    for (let scale = 1, byte = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** For what may exceed 2^53. */
  exact() {
    let value = 0n;
    for (let shift = 0n, byte = 128; byte > 127; shift += 7n) {
      byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
    }
    return value;
  }

  signed() {
    const value = this.exact();
    return (value >> 1n) ^ -(value & 1n);
  }

  /** Like signed(), but quick and rounded. */
  value() {
    const negative = this.bytes[this.at] & 1, value = this.number();
    return negative ? -(value + 1) / 2 : value / 2;
  }

  /** @param {number} count */
  skip(count) {
    while (count) if (this.bytes[this.at++] < 128) count--;
  }
}

/** A row's items, as columns. */
class Items {
  /** @param {Row} row */
  constructor(row) {
    const count = row.count;
    this.begin = new Float64Array(count);
    this.end = new Float64Array(count);
    this.label = new Uint32Array(count);
    this.flags = new Uint8Array(count);
    this.state = new Uint8Array(count);
    /** Where an item's bytes go on after its label and context. */
    this.rest = new Uint32Array(count);
    /** Of all items before: the time that their spans cover, and how many those are. */
    this.busy = new Float64Array(count + 1);
    this.spans = new Float64Array(count + 1);
    /** Of a merged item: its second name, and both names' shares of its spans' time. */
    this.second = new Uint32Array(count);
    this.shares = new Float32Array(2 * count);
    /** Of a counter: each item's least, most and last value. */
    this.values = new Float64Array(row.kind === KIND.counter ? 3 * count : 0);
    this.least = 0;
    this.most = 0;
    /** @type {{from: number, track: number, error: number}[]} */
    this.contexts = [{ from: 0, track: 0, error: 0 }];
    /**
     * The items that are outliers or not closed.
     * @type {number[]}
     */
    this.marked = [];
    const reader = new Reader(row.bytes, row.at);
    for (let i = 0, state = 0; i < count; i++) state = this.read(reader, i, state);
  }

  /**
   * Returns the state that holds from here on.
   * @param {Reader} reader @param {number} i @param {number} state
   */
  read(reader, i, state) {
    const flags = (this.flags[i] = reader.number()), merged = flags & FLAG.merged;
    this.begin[i] = (i ? this.end[i - 1] : 0) + reader.number();
    const length = reader.number();
    this.end[i] = this.begin[i] + length;
    this.label[i] = reader.number();
    if (flags & FLAG.context) {
      this.contexts.push({ from: i, track: reader.number(), error: reader.number() - 1 });
      state = reader.number();
    }
    this.state[i] = merged ? 0 : state;
    this.rest[i] = reader.at;
    this.spans[i + 1] = this.spans[i] + (merged ? reader.number() : 1);
    const busy = merged ? reader.number() : length;
    this.busy[i + 1] = this.busy[i] + busy;
    if (merged) {
      this.shares[2 * i] = reader.number() / (busy || 1);
      this.second[i] = reader.number();
      this.shares[2 * i + 1] = reader.number() / (busy || 1);
    }
    if (flags & FLAG.task) reader.skip(1);
    if (flags & FLAG.self) reader.skip(1);
    if (flags & FLAG.arguments) reader.skip(2 * reader.number());
    if (flags & FLAG.links) reader.skip(reader.number());
    if (flags & FLAG.text) reader.skip(reader.number());
    if (flags & FLAG.outlier || this.state[i]) this.marked.push(i);
    for (let k = 0; this.values.length && k < 3; k++) {
      const value = (this.values[3 * i + k] = merged || !k ? reader.value() : this.values[3 * i]);
      this.least = Math.min(this.least, value);
      this.most = Math.max(this.most, value);
    }
    return state;
  }
}

/**
 * The first place from `low` on whose value is at least `least`. It is usually near.
 * @param {ArrayLike<number>} sorted @param {number} least @param {number} low
 */
function firstAtLeast(sorted, least, low = 0) {
  let high = low;
  for (let step = 1; high < sorted.length && sorted[high] < least; step *= 2) {
    low = high + 1;
    high += step;
  }
  high = Math.min(high, sorted.length);
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @typedef {{row: Row, item: number}} Spot */

class Row {
  /** @param {number} index @param {Strip} strip @param {number[]} entry @param {Uint8Array} bytes @param {number} at */
  constructor(index, strip, entry, bytes, at) {
    this.index = index;
    this.strip = strip;
    this.kind = entry[1];
    this.number = entry[2];
    this.hasLinks = Boolean(entry[3]);
    this.count = entry[4];
    this.bytes = bytes;
    this.at = at;
    /** Its place within its strip. */
    this.top = 0;
    this.height = 0;
    /** @type {Items | null} */
    this.decoded = null;
  }

  get items() {
    return this.decoded || (this.decoded = new Items(this));
  }

  get hasSpans() {
    return this.kind <= KIND.instants;
  }

  /** @param {number} item */
  task(item) {
    return this.items.flags[item] & FLAG.task ? new Reader(this.bytes, this.items.rest[item]).exact() : null;
  }

  /**
   * Each is a link's id * 2, + 1 if it is outgoing.
   * @param {number} item
   */
  links(item) {
    const flags = this.items.flags[item], reader = new Reader(this.bytes, this.items.rest[item]);
    if (!(flags & FLAG.links)) return [];
    reader.skip(Number(Boolean(flags & FLAG.task)) + Number(Boolean(flags & FLAG.self)));
    if (flags & FLAG.arguments) reader.skip(2 * reader.number());
    const links = [];
    for (let left = reader.number(); left; left--) links.push(reader.number());
    return links;
  }

  /**
   * All that is known of one item.
   * @param {number} item
   */
  details(item) {
    const items = this.items, flags = items.flags[item], reader = new Reader(this.bytes, items.rest[item]);
    /** @type {<T>(flag: number, read: () => T) => T[]} */
    const list = (flag, read) => (flags & flag ? Array.from({ length: reader.number() }, read) : []);
    const { track, error } = items.contexts.reduce((last, next) => (next.from <= item ? next : last));
    reader.skip(flags & FLAG.merged ? 5 : 0);
    return {
      begin: items.begin[item],
      end: items.end[item],
      label: items.label[item],
      state: STATES[items.state[item]],
      count: items.spans[item + 1] - items.spans[item],
      busy: items.busy[item + 1] - items.busy[item],
      outlier: Boolean(flags & FLAG.outlier),
      track,
      error,
      task: flags & FLAG.task ? reader.exact() : null,
      self: flags & FLAG.self ? reader.number() : null,
      arguments: list(FLAG.arguments, () => ({ label: reader.number(), value: reader.signed() })),
      links: list(FLAG.links, () => reader.number()),
      text: new TextDecoder().decode(Uint8Array.from(list(FLAG.text, () => reader.number()))),
      values: Array.from({ length: this.kind !== KIND.counter ? 0 : flags & FLAG.merged ? 3 : 1 }, () => reader.signed()),
    };
  }

  /**
   * The item at that time or else the nearest; -1 if none is within `reach`.
   * @param {number} ns @param {number} reach
   */
  near(ns, reach) {
    const { begin, end } = this.items, next = firstAtLeast(end, ns);
    const ahead = next < this.count ? Math.max(begin[next] - ns, 0) : Infinity;
    const behind = next ? ns - end[next - 1] : Infinity;
    return Math.min(ahead, behind) > reach ? -1 : ahead <= behind ? next : next - 1;
  }
}
