// What each lane's time went to.
"use strict";

/**
 * Idle time is hatched, each reason at its own angle.
 * @param {string} colour @param {number} degrees
 */
function hatched(colour, degrees) {
  return `repeating-linear-gradient(${degrees}deg, ${colour} 0 2px, transparent 2px 4px)`;
}

// In the order of parts_json() in ../lanes.c.
const LANE_PARTS = [
  ["other work", "var(--other)"],
  ["not closed", hatched("var(--text)", 135)],
  ["waiting", "var(--wait)"],
  ["idle for an input", hatched("#44bb99", 45)],
  ["idle for the host", hatched("#ee8866", 135)],
  ["idle for a transfer", hatched("#77aadd", 0)],
  ["idle for the scheduler", hatched("#aaaa00", 90)],
  ["blocked by a full ring", "var(--muted)"],
  ["unknown, for loss", hatched("var(--alarm)", 45)],
  ["idle", "var(--card)"],
];
const MOST_LEGEND_ENTRIES = 16;

/** @param {Model} model @param {LaneTime} lane */
function laneParts(model, [, , , work, parts]) {
  return [
    ...work.map(([label, ns]) => ({ text: model.labels[label].text, background: cssColour(model.labels[label].colour), ns })),
    ...parts.map((ns, index) => ({ text: LANE_PARTS[index][0], background: LANE_PARTS[index][1], ns })),
  ].filter(({ ns }) => ns);
}

/** @param {Model} model @param {LaneTime} lane */
function laneBar(model, lane) {
  return make("div", "stack", ...laneParts(model, lane).map(({ text, background, ns }) => {
    const part = make("span", "");
    Object.assign(part.style, { background, flexGrow: (1000 * ns) / lane[1] });
    part.addEventListener("mousemove", (event) => showTip(event, [pair(text, `${showTime(ns)}, ${showShare(ns, lane[1])}`)]));
    part.addEventListener("mouseleave", (event) => showTip(event, null));
    return part;
  }));
}

/**
 * The parts with most time over all lanes.
 * @param {Model} model
 */
function lanesLegend(model) {
  /** @type {Map<string, {text: string, background: string, ns: number}>} */
  const sums = new Map();
  for (const part of model.report.lane_times.flatMap((lane) => laneParts(model, lane))) {
    const known = sums.get(part.background + part.text);
    sums.set(part.background + part.text, { ...part, ns: part.ns + (known ? known.ns : 0) });
  }
  return make("div", "legend", ...[...sums.values()].sort((one, other) => other.ns - one.ns).slice(0, MOST_LEGEND_ENTRIES)
    .map(({ text, background }) => make("span", "cut", swatch(background), text)));
}

/** @param {Timeline} timeline */
function lanesPanel(timeline) {
  const { model } = timeline, lanes = model.report.lane_times;
  const place = (/** @type {LaneTime} */ lane) => model.place(model.strips[lane[0]]);
  if (!lanes.length) return [make("p", "muted", "There are no lanes.")];
  const table = new Table(lanes, [
    { title: "Lane", key: place, cell: (lane) => Object.assign(make("span", "", place(lane)), { title: place(lane) }) },
    { title: "Its time", cell: (lane) => laneBar(model, lane) },
    { title: "Busy", key: ([, , busy]) => busy, cell: ([, , busy]) => showPercent(busy) },
  ], (lane) => {
    timeline.reveal([model.strips[lane[0]]]);
    return make("div", "pairs", make("b", "", place(lane)), pair("elapsed", showTime(lane[1])),
      ...laneParts(model, lane).map(({ text, ns }) => pair(text, showTime(ns))));
  });
  return [lanesLegend(model), table.element];
}
