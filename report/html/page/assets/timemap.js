// Draws timemap.go's map of rows against time, with its marks and curves, and sums up the range that the reader selects.
const timeMap = (() => {
  "use strict";

  const { element, button } = dom;
  const { clamp } = timeAxis;
  const seconds = { Unit: "seconds" };
  const fraction = { Unit: "fraction" };
  const [phaseHeight, markHeight, headingHeight] = [24, 20, 32];

  // From the colour of MPI to that of computing. Most of the contrast is near the top, where a slow rank differs from the rest.
  const scale = [[0, [230, 159, 0]], [0.4, [247, 226, 178]], [0.6, [196, 226, 244]], [0.8, [86, 170, 224]], [0.92, [0, 114, 178]], [1, [4, 48, 98]]];
  function shade(share) {
    const i = Math.max(scale.findIndex(([at]) => at >= Math.min(share, 1)), 1);
    const [[low, from], [high, to]] = [scale[i - 1], scale[i]];
    return `rgb(${from.map((c, k) => Math.round(c + ((to[k] - c) * (share - low)) / (high - low)))})`;
  }
  const shades = Array.from({ length: 101 }, (_, i) => shade(i / 100));

  function create(figure) {
    const data = JSON.parse(figure.querySelector("script").textContent);
    const [phases, findings, rows, lanes, panels] = [data.Phases, data.Findings, data.Rows, data.Lanes, data.Panels].map((list) => list ?? []);
    const columns = data.Columns;
    const edge = (i) => (i >= columns ? data.End : i * data.Step);
    const columnAt = (time) => clamp(Math.floor(time / data.Step), 0, columns - 1);
    let values; // what was packed
    let measure = 0;
    let range = null; // {from, to}, and the mark or the columns first and end
    let cursor = null; // {column, band}, and anchor while Shift extends the range

    // Each band is a strip of the canvas that the cursor can be in. A row has two pixels at least, so none is ever lost.
    const bands = [];
    let height = (phases.length ? phaseHeight + 2 : 0) + findings.length * markHeight;
    const marksEnd = height;
    function stack(kind, list, size, gap) {
      list.forEach((item, index) => {
        bands.push({ kind, item, index, top: height, bottom: height + size });
        height += size + gap;
      });
    }
    if (rows.length) height += headingHeight;
    stack("row", rows, clamp(Math.floor(288 / rows.length), 2, 12), 0);
    const rowsEnd = height;
    height += headingHeight;
    stack("lane", lanes, rows.length ? 30 : clamp(Math.floor(280 / lanes.length), 18, 60), 3);
    panels.forEach((panel, index) => {
      bands.push({ kind: "panel", item: panel, index, top: height + headingHeight + 4, bottom: (height += headingHeight + 4 + panel.Height) });
    });

    const inView = () => Array.from({ length: columnAt(axis.to) - columnAt(axis.from) + 1 }, (_, i) => columnAt(axis.from) + i);
    const sides = (column) => [axis.x(edge(column)), axis.x(edge(column + 1))];

    // heading writes a title and a legend. On a narrow window the legend goes under the title.
    function heading(pen, bottom, title, entries) {
      const length = entries.reduce((sum, { Name }) => sum + pen.measure(Name) + 26, 0);
      const narrow = axis.left + pen.measure(title, true) + 16 + length > axis.right;
      const start = narrow ? 0 : axis.left;
      const after = start + pen.text(title, start, bottom - (narrow ? 19 : 10), { colour: pen.ink, bold: true }) + 16;
      const [y, squeeze] = [bottom - (narrow ? 7 : 10), narrow ? Math.min(1, axis.right / length) : 1];
      pen.context.save();
      pen.context.scale(squeeze, 1);
      let x = narrow ? 0 : after;
      for (const { Name, Colour, line } of entries) {
        pen.box(x, y - (line ? 1 : 5), x + 11, y + (line ? 2 : 5), pen.themed(Colour));
        x += 26 + pen.text(Name, x + 15, y);
      }
      pen.context.restore();
    }

    // label writes the longest of a mark's names that fits between two places.
    function label(pen, mark, left, right, y, colour) {
      const text = [`${mark.Name}${mark.Detail ? `, ${mark.Detail}` : ""}`, mark.Name].find((name) => pen.measure(name, true) < right - left - 8);
      if (text) pen.text(text, (left + right) / 2, y, { colour, align: "center", bold: true });
      return text;
    }

    const extent = (mark) => [Math.max(axis.x(mark.From), axis.left), Math.min(axis.x(mark.To), axis.right)];
    function paintMarks(pen) {
      for (const phase of phases) {
        const [left, right] = extent(phase);
        if (right <= left) continue;
        pen.box(left, 0, right, phaseHeight, phase.Main ? pen["good-wash"] : pen.wash);
        pen.box(left, phaseHeight - 3, right, phaseHeight, phase.Main ? pen.link : pen.edge);
        label(pen, phase, left, right, phaseHeight / 2 - 1, phase.Main ? pen["good-ink"] : pen.ink);
      }
      findings.forEach((finding, i) => {
        const [[left, right], top] = [extent(finding), marksEnd - (findings.length - i) * markHeight + 2];
        if (right < left) return;
        pen.box(left, top, right, top + markHeight - 2, pen["poor-wash"]);
        pen.box(left, top + markHeight - 4, Math.max(right, left + 2), top + markHeight - 2, pen.poor);
        if (label(pen, finding, left, right, top + 8, pen["poor-ink"])) return;
        const after = axis.right - right > left - axis.left;
        pen.text(finding.Name, after ? right + 6 : left - 6, top + 8, { colour: pen["poor-ink"], align: after ? "left" : "right", bold: true });
      });
    }

    // Where columns share a pixel, the busiest is drawn last.
    function paintRow(pen, { index, top, bottom }, shown) {
      const row = values.Rows[index][measure];
      const crowded = data.Step * pen.scale < axis.pixel();
      for (const i of crowded ? shown.toSorted((a, b) => row[a] - row[b]) : shown) {
        const [left, right] = sides(i);
        if (row[i] != null) pen.box(left, top, crowded ? left + 1 / pen.scale : right, bottom, shades[clamp(Math.round(100 * row[i]), 0, 100)]);
      }
    }

    function paintLane(pen, { index, top, bottom }, shown) {
      pen.box(axis.left, top, axis.right, bottom, pen.wash);
      for (const i of shown) {
        const [left, right] = sides(i);
        let y = bottom;
        values.Lanes[index].Shares.forEach((shares, part) => {
          const next = Math.max(y - (shares[i] ?? 0) * (bottom - top), top);
          pen.box(left, next, right, y, data.Parts[part].Colour);
          y = next;
        });
      }
    }

    function topOf({ item, index }) {
      if (item.Axis.Max) return item.Axis.Max;
      const most = Math.max(1, ...values.Panels[index].flat());
      const step = 2 ** Math.ceil(Math.log2(most / 8));
      return Math.ceil((most * 1.02) / step / 2) * step * 2;
    }

    function paintPanel(pen, band, shown) {
      const { context } = pen;
      const most = topOf(band);
      const y = (value) => band.bottom - (value / most) * (band.bottom - band.top);
      for (const value of [0, most / 2, most]) pen.box(axis.left, y(value), axis.right, y(value) + 1, pen.rule);
      // The first curve is the one to read, so its area is filled. The others are not joined: a noisy run would be a tangle.
      values.Panels[band.index].map((curve, k) => [curve, k]).reverse().forEach(([curve, k]) => {
        const colour = pen.themed(band.item.Curves[k].Colour);
        context.beginPath();
        for (const i of shown) {
          if (curve[i] == null) continue;
          const [left, right] = sides(i);
          context[k > 0 || curve[i - 1] == null || i === shown[0] ? "moveTo" : "lineTo"](left, y(curve[i]));
          context.lineTo(right, y(curve[i]));
          context.globalAlpha = 0.14;
          if (k === 0) pen.box(left, y(curve[i]), right, band.bottom, colour);
          context.globalAlpha = 1;
        }
        Object.assign(context, { strokeStyle: colour, lineWidth: k === 0 ? 1 : 2.5, lineJoin: "round" });
        context.stroke();
      });
    }

    function paintLabels(pen) {
      const beside = (text, y, more) => pen.text(text, axis.left - 8, y, { align: "right", ...more });
      const every = rows.length && 2 ** Math.ceil(Math.log2(22 / (bands[0].bottom - bands[0].top)));
      for (const band of bands) {
        const middle = (band.top + band.bottom) / 2;
        if (band.kind === "lane") beside(band.item, middle, { colour: pen.ink });
        if (band.kind === "row" && band.index % every === 0) beside(band.item.Label, Math.max(middle, band.top + 4));
        if (band.kind !== "panel") continue;
        heading(pen, band.top - 4, band.item.Axis.Name, band.item.Curves.length > 1 ? band.item.Curves.map((curve) => ({ ...curve, line: true })) : []);
        for (const share of [0, 0.5, 1]) beside(units.format(band.item.Axis, share * topOf(band)), band.bottom - share * (band.bottom - band.top) + (share ? 3 * share : -3));
      }
      heading(pen, rowsEnd + headingHeight, data.LanesTitle, data.Parts);
      if (!rows.length) return;
      const [y, right] = [marksEnd + headingHeight - 12, axis.right - 4 - pen.measure("100%")];
      const narrow = axis.right < 760;
      pen.text(narrow ? data.RowsTitle : `${data.RowsTitle}${data.Measures.length > 1 ? `, for ${data.Measures[measure]} of each row` : ""}`, narrow ? 0 : axis.left, y, { colour: pen.ink, bold: true });
      const length = narrow ? 60 : 160;
      shades.forEach((colour, i) => pen.box(right - length + (i * length) / 101, y - 5, right - length + ((i + 1) * length) / 101, y + 5, colour));
      pen.text("0%", right - length - 4, y, { align: "right" });
      pen.text("100%", right + 4, y);
    }

    function paint(pen) {
      const shown = inView();
      const painters = { row: paintRow, lane: paintLane, panel: paintPanel };
      // The headings stay clear of lines and veils.
      const strips = [...["row", "lane"].map((kind) => bands.filter((band) => band.kind === kind)).filter((list) => list.length)
        .map((list) => [list[0].top, list.at(-1).bottom]), ...bands.filter((band) => band.kind === "panel").map((band) => [band.top - 2, band.bottom])];
      const across = (left, right, colour) => strips.forEach(([top, bottom]) => pen.box(left, top, right, bottom, colour));
      axis.within(pen, () => {
        paintMarks(pen);
        for (const band of bands) painters[band.kind](pen, band, shown);
        for (const phase of phases.slice(1)) across(axis.x(phase.From) - 0.5, axis.x(phase.From) + 0.5, pen.muted);
        if (range) {
          const [left, right] = [axis.x(range.from), axis.x(range.to)];
          pen.context.globalAlpha = 0.62;
          across(axis.left, Math.max(left, axis.left), pen.paper);
          across(Math.min(right, axis.right), axis.right, pen.paper);
          pen.context.globalAlpha = 1;
          for (const x of [left - 1, right - 1]) across(x, x + 2, pen.ink);
        }
        if (!cursor) return;
        const [[left, right], { top, bottom }] = [sides(cursor.column), bands[cursor.band]];
        pen.frame(left - 2.5, top - 2.5, right + 2.5, bottom + 2.5, pen.paper);
        pen.frame(left - 1, top - 1, right + 1, bottom + 1, pen.ink);
      });
      paintLabels(pen);
    }

    const span = (from, to) => [from, to].map((time) => timeAxis.written(time, Math.min(data.Step / 2, axis.pixel() * 4), data.End)).join(" to ");

    function describe({ kind, item, index }, column, y, aloud) {
      const at = (axis, list) => units.format(axis, list[column]);
      let [name, facts] = [item, []];
      if (kind === "row") {
        [name, facts] = [item.Name, data.Measures.map((title, k) => [title, at(fraction, values.Rows[index][k])])];
      } else if (kind === "lane") {
        const { Shares, Notes } = values.Lanes[index];
        facts = [
          ...data.Parts.map((part, k) => [part.Name, at(fraction, Shares[k]), part.Colour]),
          ...(data.Notes ?? []).map((note, k) => Notes[k][column] > 0 && [note.Name, at(note, Notes[k])]).filter(Boolean),
        ];
        if (Shares[0][column] == null) facts = [["It had ended", ""]];
      } else {
        [name, facts] = [item.Axis.Name, item.Curves.map((curve, k) => [curve.Name, at(item.Axis, values.Panels[index][k]), curve.Colour.replace("#222222", "var(--ink)")])];
      }
      axis.tip(axis.x((edge(column) + edge(column + 1)) / 2), y, `${name}, ${span(edge(column), edge(column + 1))}`, facts, aloud);
    }

    function markAt(time, y) {
      const list = y < marksEnd - findings.length * markHeight ? phases : [findings[findings.length - 1 - Math.floor((marksEnd - y) / markHeight)]];
      return y < marksEnd ? list.find((mark) => mark && time >= mark.From - 2 * axis.pixel() && time <= mark.To + 2 * axis.pixel()) : null;
    }

    // figuresOf divides the sums of whole columns as the ratios say. The formulas themselves are Go's.
    function figuresOf(first, end) {
      const total = (list) => list.slice(first, end).reduce((sum, x) => sum + x, 0);
      const sums = Object.fromEntries(Object.entries(values.Sums).map(([name, lists]) => [name, Math.max(...lists.map(total))]));
      return (data.Ratios ?? []).map(({ Name, Part, Whole, Estimate }) => ({ Name, Estimate, Value: sums[Whole] > 0 ? clamp(sums[Part] / sums[Whole], 0, 1) : null }));
    }

    const summary = figure.appendChild(Object.assign(element("div", "", "range"), { role: "status" }));
    function sumUp() {
      const { from, to, mark, first, end } = range ?? { from: 0, to: data.End, mark: data.Whole };
      const facts = element("dl", "", "facts");
      const fact = (name, text) => {
        const pair = facts.appendChild(element("div"));
        pair.append(element("dt", name), element("dd", text));
        return pair.lastChild;
      };
      fact(mark?.Name ?? "Selected", span(from, to));
      for (const { Name, Value, Estimate } of mark ? mark.Figures ?? [] : figuresOf(first, end)) {
        const shown = fact(Name, Value === null ? "not measured" : `${Estimate ? "~" : ""}${(100 * Value).toFixed(1)}%`);
        if (Value !== null) shown.dataset.n = Value;
      }
      summary.replaceChildren(facts);
      if (!range || (mark && mark === data.Selected)) return;
      const line = summary.appendChild(element("p", "For the whole report of this range: "));
      line.append(element("code", mark?.Command || timeAxis.command(data.Command, from, to, data.Step)));
      summary.append(element("p", data.Follows, "note"));
    }

    const choices = [];
    function select(wanted, done = true) {
      range = wanted;
      for (const [node, mark] of choices) node.ariaPressed = mark === (range ? range.mark : data.Whole);
      axis.paint();
      sumUp();
      if (done) dispatchEvent(new CustomEvent("range", { detail: range }));
    }
    const selectColumns = (a, b, done) => select({ first: Math.min(a, b), end: Math.max(a, b) + 1, from: edge(Math.min(a, b)), to: edge(Math.max(a, b) + 1) }, done);
    function selectMark(mark) {
      select(mark === data.Whole ? null : { from: mark.From, to: mark.To, mark });
      if (mark.From < axis.from || mark.To > axis.to) axis.show(0, data.End);
    }

    function closer() {
      const fits = range && (range.to - range.from) * 1.2 >= axis.to - axis.from;
      if (range && !fits) axis.show(range.from - (range.to - range.from) / 20, range.to + (range.to - range.from) / 20);
      else axis.zoom(1 / 4);
    }

    function key({ key, shiftKey }) {
      const before = cursor ?? { column: columnAt(axis.from), band: 0 };
      const moves = {
        ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], Home: [-columns, 0], End: [columns, 0],
      };
      if (key === "Escape") select(null);
      else if (key === "Enter") closer();
      else if (!moves[key]) return false;
      if (!moves[key]) return true;
      // The first arrow only shows the cursor, and one that has left the view comes back to it.
      const [across, down] = cursor || !key.startsWith("Arrow") || shiftKey ? moves[key] : [0, 0];
      const start = clamp(before.column, columnAt(axis.from), columnAt(axis.to));
      cursor = { column: clamp(start + across, 0, columns - 1), band: clamp(before.band + down, 0, bands.length - 1) };
      axis.reveal(edge(cursor.column), edge(cursor.column + 1));
      if (shiftKey) selectColumns((cursor.anchor = before.anchor ?? start), cursor.column, true);
      else axis.paint();
      describe(bands[cursor.band], cursor.column, bands[cursor.band].bottom, !shiftKey);
      return true;
    }

    const tools = figure.querySelector(".tools");
    const marks = tools.appendChild(element("span", "", "choices"));
    for (const mark of [data.Whole, data.Selected, ...phases, ...findings].filter(Boolean)) {
      choices.push([marks.appendChild(button(mark.Name, () => selectMark(mark))), mark]);
    }
    if (rows.length && data.Measures.length > 1) {
      const menu = tools.appendChild(Object.assign(element("select"), { ariaLabel: "What a row shows" }));
      menu.append(...data.Measures.map((name) => element("option", name)));
      menu.addEventListener("change", () => {
        measure = menu.selectedIndex;
        axis.paint();
      });
    }

    const axis = timeAxis.create(figure, {
      start: 0, end: data.End, finest: 4 * data.Step, height, paint, key, closer,
      gutter: (pen, width) => Math.min(width / 3, 12 + Math.max(...["1,000 MiB", ...lanes].map((name) => pen.measure(name)))),
      focus: () => (cursor ? edge(cursor.column) + data.Step / 2 : range ? (range.from + range.to) / 2 : null),
      blur: () => (cursor = null),
      drag: (from, to, done) => selectColumns(columnAt(from), columnAt(to), done),
      click(time, y) {
        if (markAt(time, y)) selectMark(markAt(time, y));
        else if (range && (time < range.from || time > range.to)) select(null);
        else this.point(time, y);
      },
      point(time, y) {
        const [mark, band] = [markAt(time, y), bands.find(({ top, bottom }) => y >= top && y < bottom)];
        if (mark) axis.tip(axis.x(time), y, `${mark.Name}, ${span(mark.From, mark.To)}`, [["Lasts", units.format(seconds, mark.To - mark.From)], ...(mark.Detail ? [[mark.Detail, ""]] : [])]);
        else if (band) describe(band, columnAt(time), y);
      },
    });
    unpack(figure).then(([packed]) => {
      [values, axis.ready] = [packed, true];
      axis.paint();
      select(data.Selected && { from: data.Selected.From, to: data.Selected.To, mark: data.Selected }, false);
    });
    return axis;
  }

  return { create };
})();
