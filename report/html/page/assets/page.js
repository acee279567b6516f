// Sorts tables, draws the charts, and readies the page for printing.
(() => {
  "use strict";

  function button(text, onClick) {
    const node = document.createElement("button");
    node.type = "button";
    node.textContent = text;
    node.addEventListener("click", onClick);
    return node;
  }

  // fold hides a long table's later rows. It returns the function that does so again after a sort.
  function fold(figure, body) {
    const opening = Number(figure.dataset.opening);
    if (!opening) return () => {};
    let open = false;
    const count = document.createElement("span");
    const toggle = button("", () => {
      open = !open;
      apply();
    });
    function apply() {
      [...body.rows].forEach((row, i) => (row.hidden = !open && i >= opening));
      count.textContent = open ? "" : `${opening} of ${body.rows.length} rows. `;
      toggle.textContent = open ? "Show fewer" : "Show all";
    }
    const note = document.createElement("p");
    note.className = "note";
    note.append(count, toggle);
    figure.querySelector(".scroll").after(note);
    apply();
    return apply;
  }

  const collator = new Intl.Collator("en", { numeric: true });

  function sort(body, heading) {
    const numeric = heading.classList.contains("n");
    const before = heading.getAttribute("aria-sort");
    const falling = before ? before === "ascending" : numeric;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", falling ? "descending" : "ascending");

    const cell = (row) => row.cells[heading.cellIndex];
    const key = (row) => (numeric ? cell(row)?.dataset.n : cell(row)?.textContent);
    const compare = numeric ? (a, b) => a - b : collator.compare;
    const rows = [...body.rows];
    const known = rows.filter(key).sort((a, b) => (falling ? -1 : 1) * compare(key(a), key(b)));
    // What was not measured comes last in either direction.
    body.append(...known, ...rows.filter((row) => !key(row)));
  }

  for (const figure of document.querySelectorAll("figure.table")) {
    const body = figure.querySelector("tbody");
    const refold = fold(figure, body);
    for (const heading of figure.querySelectorAll(".sortable thead th")) {
      heading.replaceChildren(button(heading.textContent, () => {
        sort(body, heading);
        refold();
      }));
    }
  }

  // A chart is drawn when it first has a width, which one in closed details has not.
  const drawn = new Map();
  function refresh(figure) {
    const width = figure.clientWidth;
    const printing = document.body.classList.contains("printing");
    const before = drawn.get(figure);
    if (!width || (before?.width === width && before.printing === printing)) return;
    before?.chart.clear(); // ends a painting in progress, which would otherwise fail after dispose
    before?.chart.dispose();
    drawn.set(figure, { width, printing, chart: charts.draw(figure, printing) });
  }
  const figures = document.querySelectorAll("figure.chart");
  const observer = new ResizeObserver((changes) => changes.forEach((change) => refresh(change.target)));
  figures.forEach((figure) => observer.observe(figure));

  let closed = [];
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open])")];
    closed.forEach((details) => (details.open = true));
    document.body.classList.add("printing");
    figures.forEach(refresh);
  });
  addEventListener("afterprint", () => {
    closed.forEach((details) => (details.open = false));
    document.body.classList.remove("printing");
  });
})();
