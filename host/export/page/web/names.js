// The table of names.
"use strict";

/** @param {Timeline} timeline @param {NameRow} name */
function nameDetails(timeline, name) {
  const { text, category } = timeline.model.labels[name.label];
  const rate = (/** @type {number} */ amount, /** @type {string} */ what) =>
    showScaled(amount, ["", "k", "M", "G", "T", "P"].map((prefix) => `${prefix}${what}/s`));
  const showLongest = () => {
    timeline.view.query = `"${text}"`;
    const spot = timeline.search.best(({ items }, item) =>
      (items.label[item] === name.label && !items.state[item] ? items.begin[item] - items.end[item] : Infinity));
    if (spot) timeline.goTo(spot);
  };
  return make("div", "", make("b", "", text),
    make("div", "pairs", pair("category", category), pair("max", showTime(name.max_ns)),
      name.flops_per_s !== null && pair("rate", rate(name.flops_per_s, "flop")),
      name.bytes_per_s !== null && pair("rate", rate(name.bytes_per_s, "B")),
      name.unfinished > 0 && pair("not closed", showCount(name.unfinished)),
      name.lost_at_most !== 0 && pair("lost", name.lost_at_most === null ? "an unknown number" : `at most ${showCount(name.lost_at_most)}`),
      name.count > 0 && button("plain link", "Show the longest", showLongest)),
    name.count > 0 && largeHistogram(name.histogram));
}

/** @param {Timeline} timeline */
function namesPanel(timeline) {
  const { model, view } = timeline, { names, name_count } = model.report;
  const label = (/** @type {NameRow} */ name) => model.labels[name.label];
  const title = (/** @type {NameRow} */ name) =>
    Object.assign(make("span", "", swatch(cssColour(label(name).colour)), label(name).text), { title: label(name).text });
  const show = unit.cycles ? showCount : showTime; // the word would not fit so often
  /** @type {(title: string, key: "self_ns" | "total_ns" | "median_ns" | "p99_ns") => Column<NameRow>} */
  const time = (heading, key) => ({ title: heading, key: (name) => name[key], cell: (name) => (name.count ? show(name[key]) : "–") });
  if (!names.length) return [make("p", "more muted", "There are no spans.")];
  const table = new Table(names, [
    { title: unit.cycles ? "Name (in cycles)" : "Name", key: (name) => label(name).text, cell: title },
    { title: "Count", key: (name) => name.count, cell: (name) => showCount(name.count) },
    time("Self", "self_ns"), time("Total", "total_ns"), time("Median", "median_ns"), time("p99", "p99_ns"),
    { title: "Lengths", cell: (name) => drawHistogram(name.histogram) },
  ], (name, chosen) => {
    view.query = chosen ? `"${label(name).text}"` : "";
    view.changed();
    return nameDetails(timeline, name);
  });
  table.heads[2].setAttribute("aria-sort", "descending");
  return [table.element, name_count > names.length &&
    make("p", "more muted", `These are the ${showCount(names.length)} of ${showCount(name_count)} names with most self time.`)];
}
