// Zooms a heat map: keeps the part of it that is in view, and sums the cells for that part.
const zoom = (() => {
  "use strict";

  const step = 4;
  const fewest = 8; // cells on a side
  const most = 256;
  const views = new WeakMap(); // by figure: {column, row, size}, as fractions of the whole, and the finer cells

  const whole = { column: 0, row: 0, size: 1 };
  const sides = (data, fine) => (fine ? [data.Size, data.Size] : [data.Columns.length, data.Rows.length]);

  // inView returns the heat map's data for the part that is in view.
  function inView(figure, data) {
    const view = views.get(figure);
    if (!view || view.size === 1) return data;
    const fine = view.pairs.length > 0;
    const [columns, rows] = sides(data, fine).map((side, i) => {
      const length = Math.min(side, Math.max(fewest, Math.round(view.size * side)));
      const first = Math.min(side - length, Math.round((i ? view.row : view.column) * side));
      const per = fine ? Math.ceil(length / most) : 1;
      const label = (k) => {
        const [from, to] = [first + k * per, Math.min(first + (k + 1) * per, first + length) - 1];
        return fine ? (from < to ? `${from}–${to}` : `${from}`) : (i ? data.Rows : data.Columns)[from];
      };
      const place = (x) => (x >= first && x < first + length ? Math.floor((x - first) / per) : -1);
      return { per, place, labels: Array.from({ length: Math.ceil(length / per) }, (_, k) => label(k)) };
    });
    const cells = new Map();
    for (const [x, y, ...values] of fine ? view.pairs : data.Cells || []) {
      const [column, row] = [columns.place(x), rows.place(y)];
      if (column < 0 || row < 0) continue;
      const sums = cells.get(`${column} ${row}`)?.slice(2) ?? [];
      cells.set(`${column} ${row}`, [column, row, ...values.map((value, i) => value + (sums[i] ?? 0))]);
    }
    return { ...data, Columns: columns.labels, Rows: rows.labels, Cells: [...cells.values()], per: fine ? columns.per : 0 };
  }

  // attach lets a click on the chart zoom in, and gives the figure its buttons.
  function attach(figure, chart, data, shown, redraw) {
    const view = views.get(figure) ?? whole;
    const longest = Math.max(...sides(data, figure.dataset.packed));
    if (longest <= 2 * fewest) return;
    const closest = view.size * longest <= fewest * 1.01;

    // x and y say where in the present view the next has its middle.
    async function change(factor, x = 0.5, y = 0.5) {
      const size = Math.min(1, Math.max(view.size * factor, fewest / longest));
      const start = (from, at) => Math.min(1 - size, Math.max(0, from + at * view.size - size / 2));
      views.set(figure, { column: start(view.column, x), row: start(view.row, y), size, pairs: await unpack(figure) });
      redraw();
    }

    chart.getZr().on("click", ({ offsetX, offsetY }) => {
      if (!chart.containPixel("grid", [offsetX, offsetY])) return;
      const [column, row] = chart.convertFromPixel("grid", [offsetX, offsetY]);
      change(1 / step, (column + 0.5) / shown.Columns.length, (row + 0.5) / shown.Rows.length);
    });

    // The buttons outlast a drawing, so that the one that was pressed keeps the focus.
    let note = figure.querySelector(".zoom");
    if (!note) {
      note = figure.appendChild(dom.element("p", "", "note zoom"));
      note.append(dom.element("span"), ...["Zoom in", "Zoom out", "Show all"].map((text) => dom.button(text, null)));
    }
    const [status, closer, further, all] = note.children;
    status.textContent = view.size === 1 ? "Click to zoom in." : ["Zoomed in.", "Zoomed in: a cell is one pair."][shown.per] ?? `Zoomed in: a cell sums ${shown.per} by ${shown.per}.`;
    Object.assign(closer, { disabled: closest, onclick: () => change(1 / step) });
    Object.assign(further, { disabled: view.size === 1, onclick: () => change(step) });
    Object.assign(all, { disabled: view.size === 1, onclick: () => change(Infinity) });
  }

  return { inView, attach };
})();
