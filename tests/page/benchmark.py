"""Pages of ten million spans: size, memory, and how soon and how smoothly they work."""

import statistics

from browser import Page, chromium
from measure import BUILD, figure, flat_out, run, scratch, swimlane

# Zooms in a little, then pans by keys. Each frame is timed up to its pixels.
PAN = """
const done = arguments[0], times = [], canvas = document.getElementById("canvas").getContext("2d");
const press = (key) => document.dispatchEvent(new KeyboardEvent("keydown", { key }));
let start = 0;
press("w");
function step() {
  requestAnimationFrame(() => { start = performance.now(); });
  press(times.length % 4 < 2 ? "a" : "d");
  requestAnimationFrame(() => {
    canvas.getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
    setTimeout(times.length < 100 ? step : () => done(times));
  });
}
setTimeout(step, 200);
"""


def thread_seconds(driver):
    """The CPU time of the page's thread, which a busy machine does not stretch."""
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(row["value"] for row in metrics if row["name"] == "ThreadTime")


with scratch() as folder, chromium() as driver:
    driver.execute_cdp_cmd("Performance.enable", {})
    flat_out(folder / "lanes", 8, 10_000_000)
    for shape, ranks in ("ranks_32", 32), ("ranks_1024", 1024):
        (folder / shape).mkdir()
        run(BUILD / "bench/lock_step", folder / shape, ranks, 10_000_000 // 3 // ranks + 1, 5)
    for shape in "lanes", "ranks_32", "ranks_1024":
        path = folder / f"{shape}.html"
        export = swimlane("merge", folder / shape, "-o", path)
        figure(f"page_{shape}_mib", path.stat().st_size / 2**20, "of at most 15")
        figure(
            f"page_{shape}_export_peak_mib",
            export.peak_mib,
            f"in {export.cpu_seconds:.1f} s of CPU",
        )
        Page(driver, path)
        opened = thread_seconds(driver)
        figure(
            f"page_{shape}_ready_ms",
            int(driver.execute_script("return document.body.dataset.ready")),
            f"from opening to the first frame; {1000 * opened:.0f} ms of its thread's CPU",
        )
        frames = driver.execute_async_script(PAN)
        cpu_ms = 1000 * (thread_seconds(driver) - opened) / len(frames)
        figure(
            f"page_{shape}_frame_ms",
            statistics.median(frames),
            f"while panning; {cpu_ms:.1f} ms of CPU",
        )
