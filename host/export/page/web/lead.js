// What the page leads with, and what it says of itself.
"use strict";

const MOST_EVENTS_IN_FULL = 300000; // that a page surely holds unmerged
const MOST_REVEALED = 64; // lanes that are unfolded for a finding

/** @param {Model} model @param {string} finding */
function culpritsOf(model, finding) {
  const { verdict, evidence } = model.report, own = finding ? evidence[Number(finding)] : null;
  if (finding === "hang" && verdict) return verdict.culprits.slice(0, MOST_REVEALED).flatMap((where) => model.stripsAt(where));
  return own && model.report.causes[Number(finding)].where.capture !== null ? own.strips.map((strip) => model.strips[strip]) : [];
}

/** @param {Timeline} timeline @param {number} index @param {Evidence} evidence */
function showCause(timeline, index, evidence) {
  const { view, model } = timeline;
  view.finding = String(index);
  view.query = ""; // a search would dim the evidence
  view.showsPath = model.report.causes[index].code === "serial_chain";
  view.show(evidence.from_ns, evidence.to_ns);
  timeline.reveal([evidence.strip, ...evidence.strips.slice(0, MOST_REVEALED), ...evidence.peers.slice(0, MOST_REVEALED)]
    .map((strip) => model.strips[strip]));
}

/**
 * The innermost span that a lane never left; or else its last.
 * @param {Strip} strip @returns {Spot | undefined}
 */
function lastSpot(strip) {
  const spots = strip.rows.filter(({ hasSpans }) => hasSpans).map((row) => ({ row, item: row.count - 1 }));
  const order = (/** @type {Spot} */ { row, item }) =>
    (STATES[row.items.state[item]] === "open" ? 2 ** 62 * (row.kind === KIND.nested ? 2 + row.number : 1) : row.items.end[item]);
  return spots.sort((one, other) => order(other) - order(one))[0];
}

/** @param {Timeline} timeline @param {Where[]} waiting */
function showHang(timeline, waiting) {
  const { view, model } = timeline;
  const strips = [...culpritsOf(model, "hang"), ...waiting.slice(0, 4).flatMap((where) => model.stripsAt(where))];
  const spot = strips.map(lastSpot).find(Boolean);
  view.finding = "hang";
  view.query = "";
  timeline.reveal(strips);
  view.changed();
  if (!spot) return;
  // The moment at which it stopped, after some of what it did before.
  const { begin } = spot.row.items, stop = begin[spot.item];
  const before = stop - begin[Math.max(spot.item - 8, 0)] || view.last - view.first;
  view.selected = spot;
  view.show(stop - before, stop + before);
}

/** @param {Timeline} timeline */
function leadCards(timeline) {
  const { verdict, causes, evidence, finding, about } = timeline.model.report, { model } = timeline;
  const cards = causes.map((cause, index) => {
    const own = evidence[index];
    return findingCard("", showTime(cause.cost_ns), cause.code.replace("_", " "), model.prose(cause.sentence),
      own && button("", own.exact ? "Show me" : "Show me (partly merged)", () => showCause(timeline, index, own)));
  });
  if (verdict)
    return [findingCard("", "Hang", "", model.prose(verdict.sentence), button("", "Show me", () => showHang(timeline, verdict.waiting))), ...cards];
  return cards.length ? cards : [findingCard("unsure", about.events ? "No cause" : "Empty", "", model.prose(finding), null)];
}

/** @param {Model} model */
function factsOf({ report, strips }) {
  const { about, ranks, lane_times } = report;
  return [
    ranks.length > 1 && counted(ranks.length, "rank"), counted(lane_times.length, "lane"), counted(about.events, "event"),
    strips.length > 0 && showTime(about.to_ns - about.from_ns), about.began && about.began.replace(/\.\d+/, ""),
  ].filter(Boolean).join(" · ");
}

/**
 * What the timeline cannot be trusted for.
 * @param {Report} report
 */
function doubtsOf({ about, findings, path, path_length }) {
  return [
    ...findings.map(({ text }) => text),
    !about.one_axis && "The hosts have no common clock. Each starts at 0 here, and their times cannot be compared; --barrier joins them.",
    about.hidden > 0 && `${counted(about.hidden, "span")} lie too deep or overlap too many others to be drawn. The figures count them.`,
    path_length !== null && path_length > path.length && `The last ${showCount(path.length)} of the critical path's ${showCount(path_length)} tasks are drawn.`,
  ].flatMap((text) => text || []);
}

/** @param {Timeline} timeline */
function notesPanel({ model }) {
  const { report } = model, doubts = doubtsOf(report);
  const paragraph = (/** @type {string} */ text) => make("p", "", ...model.prose(text));
  return [
    doubts.length > 0 && make("h2", "alarm", "Warnings"), ...doubts.slice(0, 200).map(paragraph),
    make("h2", "", "Clocks"), paragraph(report.about.axis), paragraph(report.about.assumptions),
    make("h2", "", "Figures"), paragraph("They count closed spans, merged or not. A median or p99 is within 0.4% of the exact one."),
    report.path_length === null && paragraph("The run is too large for its critical path to be drawn; a window's page has it."),
  ];
}

/**
 * The lanes to export, and the options that choose them: the ranks in sight, or of a large one, the lanes.
 * @param {Timeline} timeline
 */
function lanesInSight(timeline) {
  const { view, model } = timeline, { about, ranks } = model.report;
  const seen = timeline.bandsInSight().flatMap(({ group, strip }) => (strip ? [strip] : group && view.isFolded(group) ? group.strips : []));
  const captures = [...new Set(seen.map(({ capture }) => capture))], numbers = captures.map((capture) => ranks[capture].rank);
  const byRank = seen.length > 0 && captures.length < ranks.length && !numbers.includes(null);
  const strips = byRank ? captures.flatMap((capture) => model.ranks[capture].strips) : model.strips;
  const lanes = new Set(seen.map(({ lane }) => lane));
  const byLane = seen.length > 0 && strips.length > 4 * Math.max(seen.length, MOST_REVEALED) && !(about.filters || "").includes("--lane");
  return {
    strips: byLane ? strips.filter(({ lane }) => lanes.has(lane)) : strips,
    options: [byRank && `--rank ${showRanges(numbers.map(Number))}`, byLane && `--lane ${showRanges([...lanes].sort((a, b) => a - b))}`],
  };
}

/**
 * Another page holds the view in full, unless it is crowded.
 * @param {Timeline} timeline
 */
function windowCommand(timeline) {
  const { view } = timeline, { about } = timeline.model.report, { strips, options } = lanesInSight(timeline);
  if (about.cycles) return "# cycles have no window; select with --steps or --lane";
  let events = 0;
  const isCrowded = strips.some(({ rows }) => rows.some(({ items, count }) => {
    events += items.spans[Math.min(firstAtLeast(items.begin, view.to), count)] - items.spans[firstAtLeast(items.end, view.from)];
    return events > MOST_EVENTS_IN_FULL;
  }));
  if (isCrowded && !about.one_axis) return "# zoom in further: only a page can hold hosts with no common clock";
  const [from, to] = [Math.floor(view.from), Math.ceil(view.to)].map((ns) => clamp(ns, about.from_ns, about.to_ns));
  return ["swimlane", about.command, about.inputs === null ? "INPUT" : about.inputs, about.filters, ...options,
    `--from ${from}ns --to ${to}ns`, isCrowded ? "-o window.pftrace" : "-o window.html"].filter(Boolean).join(" ");
}

/**
 * As 0-2,5.
 * @param {number[]} numbers ascending
 */
function showRanges(numbers) {
  return numbers.map((number, i) => {
    const follows = numbers[i - 1] === number - 1;
    return follows ? (numbers[i + 1] === number + 1 ? "" : `-${number}`) : `${i ? "," : ""}${number}`;
  }).join("");
}

/** @param {Timeline} timeline */
function setUpLead(timeline) {
  const { model, view } = timeline, { about } = model.report, doubts = doubtsOf(model.report).length;
  const warnings = [about.lost > 0 && `${counted(about.lost, "marker")} lost`, doubts > 0 && counted(doubts, "warning")].filter(Boolean);
  fill(byId("lead"), leadCards(timeline));
  fill(byId("facts"), [warnings.length > 0 && button("plain alarm warning", warnings.join(", "), () => {
    view.tab = "notes";
    view.changed();
  }), factsOf(model)]);
  if (!about.merged) return;
  const isEvidenceExact = model.report.evidence.every((own) => !own || own.exact);
  byId("merging").hidden = false;
  byId("merging-note").textContent = `To fit, ${showCount(about.merged)} narrow events are merged in stretches under ${showTime(about.grain_ns)}. ` +
    `Figures${isEvidenceExact ? ", outliers and evidence" : " and outliers"} are exact. This view in full:`;
  byId("copy").addEventListener("click", () => {
    /** @type {Selection} */ (getSelection()).selectAllChildren(byId("window-command"));
    document.execCommand("copy"); // the clipboard's newer interface is closed to frames and plain HTTP
  });
  view.listeners.push(() => { byId("window-command").textContent = windowCommand(timeline); });
}
