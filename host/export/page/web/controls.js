// The mouse, the keys and the toolbar.
"use strict";

const CLICK_PIXELS = 4; // a longer move is a drag

/** @param {Timeline} timeline @param {MouseEvent} event */
function hover(timeline, event) {
  const { model } = timeline, spot = timeline.spotAt(event.offsetX, event.offsetY);
  timeline.canvas.style.cursor = event.offsetY < RULER_HEIGHT ? "col-resize" : spot ? "pointer" : "";
  showTip(event, spot && [make("b", "", spotName(model, spot)), pair(spotFigures(model, spot)[0][0], spotFigures(model, spot)[0][1])]);
}

/** @param {Timeline} timeline @param {MouseEvent} event */
function click(timeline, event) {
  const { view } = timeline, band = timeline.bandAt(event.offsetY);
  if (band && band.group) {
    view.fold(band.group, !view.isFolded(band.group));
    return;
  }
  const spot = timeline.spotAt(event.offsetX, event.offsetY);
  if (event.shiftKey) view.anchor = view.anchor || view.selected;
  else if (!spot || !view.anchor || view.anchor !== view.selected) view.anchor = null;
  view.selected = spot;
  view.range = null;
  view.changed();
}

/** @param {Timeline} timeline */
function setUpMouse(timeline) {
  const { canvas, view, scroller } = timeline;
  /** @type {{x: number, y: number, ns: number, scroll: number, measures: boolean, moved: boolean} | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    const { offsetX: x, offsetY: y } = event;
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { x, y, ns: timeline.time(x), scroll: view.scroll, measures: event.shiftKey || y < RULER_HEIGHT, moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) {
      hover(timeline, event);
      return;
    }
    drag.moved = drag.moved || Math.hypot(event.offsetX - drag.x, event.offsetY - drag.y) > CLICK_PIXELS;
    if (!drag.moved) return;
    showTip(event, null);
    if (drag.measures) view.range = [drag.ns, timeline.time(event.offsetX)];
    else view.scroll = drag.scroll + drag.y - event.offsetY;
    view.pan(drag.measures ? 0 : drag.ns - timeline.time(event.offsetX));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) click(timeline, event);
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => { drag = null; });
  canvas.addEventListener("pointerleave", (event) => showTip(event, null));
  canvas.addEventListener("dblclick", () => view.selected && timeline.goTo(view.selected, true));
  canvas.addEventListener("wheel", (event) => {
    if (event.offsetX < timeline.gutter) return;
    event.preventDefault();
    showTip(event, null);
    const pixels = event.deltaMode ? 30 : 1, sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways) view.pan(timeline.time((event.deltaX || event.deltaY) * pixels) - timeline.time(0));
    else view.zoom(Math.exp(clamp(event.deltaY * pixels * (event.ctrlKey ? 0.01 : 0.0025), -0.5, 0.5)), timeline.time(event.offsetX));
  }, { passive: false });
  scroller.addEventListener("scroll", () => {
    if (Math.abs(scroller.scrollTop - view.scroll) < 1) return;
    view.scroll = scroller.scrollTop;
    view.changed();
  });
}

/**
 * Selects a neighbour in time or in the next row; at first, what is in the middle.
 * @param {Timeline} timeline @param {number} along @param {number} across
 */
function moveSelection(timeline, along, across) {
  const { view, model } = timeline, spot = view.selected;
  const band = timeline.bandsInSight().find(({ strip }) => strip);
  const row = spot ? model.rows[spot.row.index + across] : band && band.strip ? band.strip.rows[0] : model.rows[0];
  if (!row) return;
  const ns = spot ? (spot.row.items.begin[spot.item] + spot.row.items.end[spot.item]) / 2 : (view.from + view.to) / 2;
  timeline.goTo({ row, item: spot && along ? clamp(spot.item + along, 0, row.count - 1) : row.near(ns, Infinity) });
}

/** @param {Timeline} timeline @returns {[keys: string, buttonId: string, action: () => void][]} */
function actionsOf(timeline) {
  const { view } = timeline, window = () => view.to - view.from;
  const focus = () => {
    const spot = view.selected, ns = spot ? spot.row.items.begin[spot.item] : NaN;
    return ns > view.from && ns < view.to ? ns : undefined;
  };
  return [
    ["w + =", "zoom-in", () => view.zoom(2 / 3, focus())],
    ["s - _", "zoom-out", () => view.zoom(3 / 2, focus())],
    ["0 home", "zoom-all", () => view.show(view.first, view.last)],
    ["a arrowleft", "", () => view.pan(-window() / 8)],
    ["d arrowright", "", () => view.pan(window() / 8)],
    ["arrowup", "", () => { view.scroll -= 60; }],
    ["arrowdown", "", () => { view.scroll += 60; }],
    [",", "", () => moveSelection(timeline, -1, 0)],
    [".", "", () => moveSelection(timeline, 1, 0)],
    ["k", "", () => moveSelection(timeline, 0, -1)],
    ["j", "", () => moveSelection(timeline, 0, 1)],
    ["f", "", () => (view.range ? view.show(Math.min(...view.range), Math.max(...view.range)) : view.selected && timeline.goTo(view.selected, true))],
    ["m", "", () => { view.anchor = view.selected; }],
    ["g", "fold", () => view.foldAll(!view.foldsAll)],
    ["p", "path", () => { view.showsPath = !view.showsPath; }],
    ["", "arrows", () => { view.showsArrows = !view.showsArrows; }],
    ["t", "hide-side", () => { view.tab = view.tab === "none" ? "names" : "none"; }],
    // Keys can come before the frame that would clear the box.
    ["/", "", () => Object.assign(byId("search"), { value: view.query }).focus()],
    ["?", "show-help", () => /** @type {HTMLDialogElement} */ (byId("help")).showModal()],
    ["escape", "", () => Object.assign(view, { selected: null, anchor: null, range: null, finding: "", query: "" })],
  ];
}

/** @param {Timeline} timeline */
function setUpActions(timeline) {
  const { view, model } = timeline, actions = actionsOf(timeline);
  for (const [, id, action] of actions)
    if (id) byId(id).addEventListener("click", () => { action(); view.changed(); });
  document.addEventListener("keydown", (event) => {
    const found = actions.find(([keys]) => keys.split(" ").includes(event.key.toLowerCase()));
    const typing = event.target === byId("search") || byId("help").hasAttribute("open");
    if (!found || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    found[2]();
    view.changed();
  });
  byId("arrows").hidden = !model.rows.some(({ hasLinks }) => hasLinks);
  byId("path").hidden = !model.report.path.length;
  view.listeners.push(() => {
    byId("arrows").setAttribute("aria-pressed", String(view.showsArrows));
    byId("path").setAttribute("aria-pressed", String(view.showsPath));
    byId("fold").setAttribute("aria-pressed", String(view.foldsAll));
  });
}

/** @param {Timeline} timeline */
function setUpSearch(timeline) {
  const { view, search } = timeline, input = /** @type {HTMLInputElement} */ (byId("search"));
  let tallied = "";
  input.addEventListener("input", () => {
    view.query = input.value;
    view.changed();
  });
  input.addEventListener("keydown", (event) => {
    const spot = event.key === "Enter" && view.query && search.next(event.shiftKey ? -1 : 1);
    if (spot) timeline.goTo(spot);
    if (event.key !== "Escape") return;
    event.preventDefault();
    timeline.scroller.focus();
  });
  view.listeners.push(() => {
    if (tallied === view.query) return;
    tallied = view.query;
    if (input.value !== tallied) input.value = tallied;
    byId("matches").textContent = search.tally();
  });
}
