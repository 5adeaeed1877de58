// The page of a diff, as ../diff_page.c describes it. Each pair has the old side first.
"use strict";

/**
 * @typedef {object} Change
 * @property {string} title
 * @property {string} verdict
 * @property {string} phrase
 * @property {boolean} of_a_part
 * @property {(number | null)[]} values_ns
 * @property {number[]} counts
 * @property {number | null} fraction
 * @property {string} change
 * @property {number | null} noise_ns
 * @property {(Histogram | null)[]} histograms
 *
 * @typedef {{heading: string, sentence: string, cycles: boolean, unsure: boolean,
 *   doubts: string[], warnings: object, name_count: number, names: Change[]}} Diff
 */

/** @param {number | null} ns */
function showValue(ns) {
  return ns === null ? "–" : showTime(Math.round(ns));
}

/** @param {Change} change @param {(histogram: Histogram, side: number) => Node} draw */
function sideBySide({ histograms, counts, verdict }, draw) {
  return make("div", `sides ${verdict}`, ...histograms.map((histogram, side) =>
    make("div", "", histogram ? draw(histogram, side) : make("span", "muted", counts[side] ? "a summary has no lengths" : "no spans"))));
}

/** @param {Change} change */
function changeDetails(change) {
  return make("div", "", make("b", "", change.title),
    change.of_a_part && make("p", "muted", "The figures are of the device that decided the verdict; the lengths are of all."),
    sideBySide(change, (histogram, side) => make("div", "", make("span", "muted", side ? "New" : "Old"), largeHistogram(histogram))));
}

/** @param {Diff} diff */
function outcomeCards({ sentence, unsure, doubts, warnings, names: changes }) {
  const [worst] = changes, names = changes.map(({ title }) => title);
  const slower = worst && worst.verdict === "slower";
  return [
    sentence !== "" && findingCard(slower ? "" : unsure ? "unsure" : "calm", slower ? worst.change : unsure ? "Unsure" : "Fine", "", [sentence], null),
    ...doubts.map((doubt) => findingCard("unsure", "Unsure", "", prose(`Cannot tell: ${doubt}.`, names), null)),
    ...Object.keys(warnings).map((warning) => make("p", "muted", ...prose(`Warning: ${warning}`, names))),
  ];
}

launch(async () => {
  /** @type {Diff} */
  const diff = await unpack("report-data").json();
  unit.cycles = diff.cycles;
  const alarmed = (/** @type {Change} */ change, /** @type {string} */ text) => make("span", change.verdict === "slower" ? "alarm" : "", text);
  const table = new Table(diff.names, [
    { title: "Name", key: ({ title }) => title, cell: ({ title }) => Object.assign(make("span", "", title), { title }) },
    { title: "Old", key: ({ values_ns }) => values_ns[0] || 0, cell: ({ values_ns }) => showValue(values_ns[0]) },
    { title: "New", key: ({ values_ns }) => values_ns[1] || 0, cell: ({ values_ns }) => showValue(values_ns[1]) },
    { title: "Change", key: ({ fraction }) => fraction || 0, cell: (change) => alarmed(change, change.change) },
    { title: "Noise", cell: ({ noise_ns }) => showValue(noise_ns) },
    { title: "Spans", key: ({ counts }) => counts[1], cell: ({ counts }) => counts.map(showCount).join(" / ") },
    { title: "Verdict", key: ({ phrase }) => phrase, cell: (change) => alarmed(change, change.phrase) },
    { title: "Old and new lengths, on one scale", cell: (change) => sideBySide(change, drawHistogram) },
  ], changeDetails);
  setUpTheme(() => {});
  byId("facts").textContent = diff.heading;
  fill(byId("lead"), outcomeCards(diff));
  fill(byId("changes"), [table.element, diff.name_count > diff.names.length &&
    make("p", "more muted", `These are the worst ${showCount(diff.names.length)} of ${showCount(diff.name_count)} names.`)]);
});
