// Readies the tables, draws the charts for the present width and theme, and readies the page for printing.
(() => {
  "use strict";

  const root = document.documentElement;
  const fits = [...document.querySelectorAll("figure.table")].map(tables.prepare);

  // A chart is drawn when it first has a width, which one in closed details has not.
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const drawn = new Map();
  const overTime = new Map([...document.querySelectorAll("figure.over-time")].map((figure) => [figure, { timemap: timeMap, timeline }[figure.dataset.kind].create(figure)]));
  function refresh(figure, changed = false) {
    if (overTime.has(figure)) return overTime.get(figure).paint();
    const printing = root.classList.contains("printing");
    const look = `${figure.clientWidth} ${printing} ${dark.matches}`;
    const before = drawn.get(figure);
    if (!figure.clientWidth || (before?.look === look && !changed)) return;
    before?.chart.clear(); // ends a painting in progress, which would otherwise fail after dispose
    before?.chart.dispose();
    drawn.set(figure, { look, chart: charts.draw(figure, printing, () => refresh(figure, true)) });
  }
  const figures = [...document.querySelectorAll("figure.chart")];
  const refreshAll = () => figures.forEach((figure) => refresh(figure));
  // It watches the canvas, whose height is fixed, since drawing may add to the figure's.
  const observer = new ResizeObserver((changes) => changes.forEach((change) => refresh(change.target.parentNode)));
  figures.forEach((figure) => observer.observe(figure.querySelector(".canvas")));
  dark.addEventListener("change", refreshAll);

  let closed = [];
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open])")];
    closed.forEach((details) => (details.open = true));
    root.classList.add("printing");
    fits.forEach((fit) => fit());
    refreshAll();
  });
  addEventListener("afterprint", () => {
    closed.forEach((details) => (details.open = false));
    root.classList.remove("printing");
    fits.forEach((fit) => fit());
    refreshAll();
  });
})();
