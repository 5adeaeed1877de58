// What is said of a span, and of a measurement.
"use strict";

/** @type {Record<string, string>} */
const STATE_NOTES = {
  open: "it had not ended when the capture did",
  cut: "by a reset",
  partial: "one end was lost or never seen",
  uncertain: "its halves may not belong together",
  ambiguous: "more than one wrap of the counter fits",
};
const STATES_WITH_A_BEGIN = ["closed", "open", "cut"];
const MOST_LINKS_LISTED = 12;

/** @param {Model} model @param {Spot} spot */
function spotName(model, { row, item }) {
  const { count, label, task, text } = row.details(item);
  if (row.kind === KIND.holes || row.kind === KIND.resets)
    return text || (row.kind === KIND.holes ? `${count} stretches with lost markers` : `${count} resets`);
  const name = model.labels[label].text;
  if (count > 1 && row.hasSpans) return `${showCount(count)} merged ${row.kind === KIND.instants ? "instants" : "spans"}`;
  return withTask(name, task);
}

/** @param {Model} model @param {Spot} spot */
function boundText(model, { row, item }) {
  const { error } = row.details(item);
  if (model.report.ranks[row.strip.capture].stated_times) return "not known, as the trace was imported";
  return error < 0 ? "none: it is on its own clock" : `±${showTime(error)}`;
}

/**
 * Pairs of a name and a figure, the foremost first.
 * @param {Model} model @param {Spot} spot
 */
function spotFigures(model, spot) {
  const { row, item } = spot, it = row.details(item), start = ["start", showExactly(it.begin)];
  const length = ["length", (it.state === "open" || it.state === "cut" ? "at least " : "") + showTime(it.end - it.begin)];
  if (row.kind === KIND.counter) {
    const [least, most, last] = it.values.map(showCount);
    return it.count > 1 ? [["values", `${least} to ${most}`], ["last", last], ["merged samples", showCount(it.count)], start]
      : [["value", least], start];
  }
  if (it.count > 1) {
    const shares = [it.label, row.items.second[item]].map((label, place) => ({ label, share: row.items.shares[2 * item + place] }))
      .filter(({ share }) => share && row.hasSpans);
    return [length, ["covered", showShare(it.busy, it.end - it.begin)], start,
      ...shares.map(({ label, share }) => [model.labels[label].text, `at least ${Math.floor(100 * share)}% of that`])];
  }
  if (!row.hasSpans) return row.kind === KIND.holes ? [length, start] : [start];
  return [
    ...(row.kind === KIND.instants ? [] : [length]),
    ...(it.self === null ? [] : [["self", showTime(it.self)]]),
    start,
    ["error bound", boundText(model, spot)],
    ["state", it.state + (STATE_NOTES[it.state] ? ` (${STATE_NOTES[it.state]})` : "")],
    ...(it.task === null ? [] : [["task", String(it.task)]]),
    ...it.arguments.map(({ label, value }) => (model.labels[label].text === "on_core_ns"
      ? ["on the core", showTime(Number(value))] : [model.labels[label].text, showCount(value)])),
  ];
}

/** @param {Model} model @param {Spot} spot */
function spotHeading(model, spot) {
  const { label, outlier } = spot.row.details(spot.item), named = spot.row.hasSpans && model.labels[label];
  return make("div", "heading", named && swatch(cssColour(named.colour)), make("b", "", spotName(model, spot)),
    outlier && make("span", "alarm", " outlier"),
    make("span", "muted", ` ${named ? `${named.category} · ` : ""}${model.place(spot.row.strip)}`));
}

/** @param {Spot} spot */
function isOneSpan({ row, item }) {
  return row.hasSpans && !(row.items.flags[item] & FLAG.merged);
}

/**
 * The reader picks the pair, so across counters this adds the two bounds, as swl_difference_bound_ns() does.
 * @param {Model} model @param {Spot} one @param {Spot} other
 */
function measureBetween(model, one, other) {
  const [first, second] = [one, other].map((spot) => ({ spot, ...spot.row.details(spot.item) })).sort((a, b) => a.begin - b.begin);
  const [[axis, counter, counterBound], [otherAxis, otherCounter]] = [first, second].map(({ track }) => model.report.tracks[track]);
  const names = `From ${spotName(model, first.spot)} to ${spotName(model, second.spot)}`;
  if (counter !== otherCounter && (axis === null || axis !== otherAxis))
    return { range: null, text: `${names}: cannot tell, because their clocks are not joined.` };
  if ([first, second].some(({ state }) => !STATES_WITH_A_BEGIN.includes(state)))
    return { range: null, text: `${names}: cannot tell, because a span's ends are in doubt.` };
  const stated = [one, other].some(({ row }) => model.report.ranks[row.strip.capture].stated_times);
  const bound = counter === otherCounter ? counterBound : Math.max(first.error, 0) + Math.max(second.error, 0);
  const show = (/** @type {number} */ ns) =>
    showTime(ns) + (stated ? "" : ` ±${showTime(bound)}${Math.abs(ns) <= bound ? " (unresolved)" : ""}`);
  const gap = second.begin - first.end, basis = stated ? "imported times have no known bound" : counter === otherCounter ? "one clock" : "across clocks";
  const hasGap = gap >= 0 && first.state === "closed"; // or else its end only stands in
  return {
    range: hasGap ? [first.end, second.begin] : [first.begin, second.begin],
    text: `${names}: ${hasGap ? `gap ${show(gap)}, ` : ""}start to start ${show(second.begin - first.begin)}; ${basis}.`,
  };
}

/** @param {View} view @returns {{range: number[] | null, text: string} | null} */
function measure({ model, range, anchor, selected }) {
  if (range) {
    const [from, to] = [Math.min(...range), Math.max(...range)].map(Math.round);
    return { range: [from, to], text: `${showTime(to - from)} on the axis, from ${showExactly(from)} to ${showExactly(to)}. ` +
      "For a difference with its uncertainty, select one span and Shift-click another." };
  }
  if (!anchor || !selected) return null;
  if (anchor.row === selected.row && anchor.item === selected.item) return { range: null, text: "Select another span to measure to." };
  return isOneSpan(anchor) && isOneSpan(selected) ? measureBetween(model, anchor, selected)
    : { range: null, text: "A measurement runs between two single spans." };
}

/** @param {Timeline} timeline @param {Spot} spot */
function linkButtons(timeline, { row, item }) {
  return row.links(item).slice(0, MOST_LINKS_LISTED).map((link) => {
    const other = timeline.model.partner(link);
    return pair(link % 2 ? "leads to" : "follows",
      other ? button("plain link", spotName(timeline.model, other), () => timeline.goTo(other)) : "a merged span");
  });
}

/** @param {Timeline} timeline */
function setUpInspector(timeline) {
  const { view, model } = timeline;
  /** @type {unknown[]} */
  let shown = [];
  view.listeners.push(() => {
    const spot = view.selected, now = [spot, view.anchor, view.range];
    if (now.every((part, i) => part === shown[i])) return;
    shown = now;
    const measured = measure(view), line = measured && make("div", "", measured.text);
    if (line) line.id = "measurement";
    fill(byId("inspector"), spot
      ? [line, spotHeading(model, spot), ...spotFigures(model, spot).map(([name, value]) => pair(name, value)), ...linkButtons(timeline, spot)]
      : [line || make("p", "muted", "Click a span for its details, and Shift-click another to measure. The wheel zooms and dragging pans; ? lists the keys.")]);
  });
}
