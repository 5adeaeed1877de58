// Rows as lines of pixels. The work goes by the pixels, however many spans lie under them.
"use strict";

const DIM = 0.18; // the opacity of what a search does not match
const MOST_LINES = 1024;

class Pixels {
  /** @param {Search} search */
  constructor(search) {
    this.search = search;
    this.canvas = document.createElement("canvas");
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.image = new ImageData(1, 1);
    this.words = new Uint32Array(0);
    /**
     * Each colour as a word of `image`, without opacity.
     * @type {number[]}
     */
    this.palette = [];
    /**
     * Where each line goes: its top and its height.
     * @type {number[][]}
     */
    this.lines = [];
    this.width = 0;
    this.from = 0;
    this.scale = 1;
  }

  /** @param {string[]} colours as #rrggbb */
  setColours(colours) {
    this.palette = colours.map((colour) => parseInt(colour.slice(5, 7) + colour.slice(3, 5) + colour.slice(1, 3), 16));
  }

  /** @param {number} width @param {number} from @param {number} to */
  start(width, from, to) {
    if (width !== this.width) {
      this.canvas.width = this.width = width;
      this.canvas.height = MOST_LINES;
      this.image = new ImageData(width, MOST_LINES);
      this.words = new Uint32Array(this.image.data.buffer);
    }
    this.words.fill(0, 0, this.lines.length * width);
    this.lines = [];
    this.from = from;
    this.scale = width / (to - from);
  }

  /** @param {number} top @param {number} height */
  addLine(top, height) {
    if (this.lines.length < MOST_LINES) this.lines.push([top, height]);
  }

  /**
   * Draws a row into the latest line, but for the items that are wide enough for `drawWide`.
   * @param {Row} row
   * @param {(item: number) => number} colourOf negative for one that is dimmed: ~colour
   * @param {((item: number, left: number, right: number) => void) | null} drawWide
   */
  addRow(row, colourOf, drawWide) {
    const { begin, end, busy, flags } = row.items, { from, scale, width, words } = this;
    const line = (this.lines.length - 1) * width, isPoint = row.kind === KIND.instants;
    for (let i = firstAtLeast(end, from); i < row.count;) {
      const left = (begin[i] - from) * scale, right = (end[i] - from) * scale;
      if (left >= width) break;
      const x = Math.max(0, Math.floor(left));
      const next = right - left >= 1 ? i + 1 : Math.max(i + 1, firstAtLeast(end, from + (x + 1) / scale, i));
      if (drawWide && right - left >= 4) {
        drawWide(i, left, right);
      } else {
        const cover = isPoint ? 1 : ((busy[next] - busy[i]) * scale) / Math.max(right - left, 1);
        const shown = next === i + 1 ? i : foremost(row.items, i, next, colourOf);
        const mixture = flags[shown] & FLAG.merged && row.hasSpans ? this.search.mixture(row, shown) : null;
        const colour = mixture ? Math.max(mixture.first, mixture.second) : colourOf(shown);
        const tint = mixture && mixture.first >= 0 && mixture.second >= 0 ? this.blend(mixture) : this.palette[colour < 0 ? ~colour : colour];
        // Whatever is there stays visible; the opacity then tells how full the pixel is.
        const opacity = (0.4 + 0.6 * Math.min(cover, 1)) * (colour < 0 ? DIM : 1);
        const word = tint | ((255 * opacity) << 24);
        const stop = line + clamp(Math.round(right), x + 1, width);
        for (let at = line + x; at < stop; at++)
          if (word >>> 24 > (words[at] >>> 24) * 0.7) words[at] = word;
      }
      i = next;
    }
  }

  /** @param {{first: number, second: number, share: number}} mixture */
  blend({ first, second, share }) {
    const part = (/** @type {number} */ mask) => ((this.palette[first] & mask) * share + (this.palette[second] & mask) * (1 - share)) & mask;
    return part(0xff) | part(0xff00) | part(0xff0000);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} left */
  finish(context, left) {
    if (!this.lines.length) return;
    this.context.putImageData(this.image, 0, 0, 0, 0, this.width, this.lines.length);
    context.imageSmoothingEnabled = false;
    this.lines.forEach(([top, height], line) =>
      context.drawImage(this.canvas, 0, line, this.width, 1, left, top, this.width, height));
  }
}

/**
 * The longest of a few, and one that matches the search before any other.
 * @param {Items} items @param {number} first @param {number} stop @param {(item: number) => number} colourOf
 */
function foremost({ busy }, first, stop, colourOf) {
  let best = first, longest = -1;
  for (let i = first, stride = ((stop - first) >> 3) | 1; i < stop; i += stride) {
    const colour = colourOf(i), weight = busy[i + 1] - busy[i] + (colour < 0 ? 0 : 2 ** 48);
    if (weight > longest) {
      best = i;
      longest = weight;
    }
  }
  return best;
}
