// Puts the page of a run together.
"use strict";

/**
 * A panel is made when it is first shown.
 * @param {Timeline} timeline
 */
function setUpPanels(timeline) {
  const { view } = timeline;
  /** @type {[string, (timeline: Timeline) => Child[]][]} */
  const panels = [["names", namesPanel], ["steps", stepsPanel], ["lanes", lanesPanel], ["notes", notesPanel]];
  for (const [id] of panels) {
    byId(`tab-${id}`).addEventListener("click", () => {
      view.tab = id;
      view.changed();
    });
  }
  view.listeners.push(() => {
    byId("side").classList.toggle("shut", view.tab === "none");
    for (const [id, contents] of panels) {
      byId(`tab-${id}`).setAttribute("aria-selected", String(id === view.tab));
      byId(id).hidden = id !== view.tab;
      if (id === view.tab && !byId(id).firstChild) fill(byId(id), contents(timeline));
    }
  });
}

launch(async () => {
  const [report, rows] = await Promise.all([unpack("report-data").json(), unpack("row-data").arrayBuffer()]);
  unit.cycles = report.about.cycles;
  const view = new View(new Model(report, new Uint8Array(rows))), timeline = new Timeline(view);
  view.listeners.push(() => timeline.draw());
  for (const setUp of [setUpLead, setUpPanels, setUpInspector, setUpSearch, setUpActions, setUpMouse]) setUp(timeline);
  setUpTheme(() => {
    timeline.painter.readTheme();
    view.changed();
  });
  byId("run").hidden = false;
  byId("timeline").classList.toggle("empty", !view.model.rows.length);
  view.load();
  addEventListener("hashchange", () => view.load());
  new ResizeObserver(() => {
    timeline.resize();
    timeline.draw();
  }).observe(byId("stage"));
  timeline.resize();
  view.refresh();
});
