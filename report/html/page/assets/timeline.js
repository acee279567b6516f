// Draws trace.go's lanes of calls, and lists the costliest in view. It follows the range of a map of time.
const timeline = (() => {
  "use strict";

  const { element } = dom;
  const { clamp } = timeAxis;
  const seconds = { Unit: "seconds" };
  const listed = 8;

  // firstAfter returns the index of the first piece that ends after a time.
  function firstAfter(pieces, time) {
    let [low, high] = [0, pieces.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (pieces[middle].end > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  function create(figure) {
    const data = JSON.parse(figure.querySelector("script").textContent);
    const states = data.States ?? [];
    const lanes = (data.Lanes ?? []).map((lane) => ({ ...lane, pieces: [] }));
    const laneHeight = clamp(Math.floor(600 / lanes.length), 18, 44);
    let labels, costs;
    let cursor = null; // {lane, index}
    let dragging = null;

    // A column of pixels shows the shares of its time, so that no call is hidden by its neighbour or drawn larger than it was.
    function paintLane(pen, lane, top, bottom) {
      const count = Math.ceil((axis.right - axis.left) * pen.scale);
      const column = (time) => clamp(((time - axis.from) / (axis.to - axis.from)) * count, 0, count);
      const shares = states.map(() => new Float32Array(count));
      const wide = [];
      if (lane.End > lane.Start) pen.box(axis.x(Math.max(lane.Start, axis.from)), top, axis.x(clamp(lane.End, axis.from, axis.to)), bottom, states.at(-1).Colour);
      for (let i = firstAfter(lane.pieces, axis.from), piece; (piece = lane.pieces[i])?.start < axis.to; i++) {
        const [left, right] = [column(piece.start), column(piece.end)];
        for (let x = Math.floor(left); x < right; x++) {
          piece.shares.forEach((share, state) => (shares[state][x] += share * (Math.min(right, x + 1) - Math.max(left, x))));
        }
        if (right - left > 6 * pen.scale) wide.push([piece, axis.left + left / pen.scale, axis.left + right / pen.scale]);
      }
      for (let x = 0; x < count; x++) {
        let y = top;
        states.forEach((state, k) => {
          const next = Math.min(y + shares[k][x] * (bottom - top), bottom);
          if (next > y) pen.box(axis.left + x / pen.scale, y, axis.left + (x + 1) / pen.scale, next, state.Colour);
          y = next;
        });
      }
      // A name loses its last words first: "MPI_Send at solve app.c:42".
      for (const [piece, left, right] of wide) {
        pen.box(left, top, left + 1 / pen.scale, bottom, pen.paper);
        const name = labels[piece.label];
        const text = [Infinity, 3, 1].map((words) => name.split(" ").slice(0, words).join(" ")).map((words) => (piece.merged ? `${words} …` : words)).find((words) => pen.measure(words) < right - left - 8);
        if (!name || !text) continue;
        const middle = (top + bottom) / 2;
        if (piece.merged) pen.box(left + 2, middle - 7, left + 6 + pen.measure(text), middle + 7, "#ffffffd0");
        pen.text(text, left + 4, middle, { colour: "#000000" });
      }
    }

    const sides = (row) => [row * laneHeight + 2, (row + 1) * laneHeight - 1];
    function paint(pen) {
      axis.within(pen, () => {
        lanes.forEach((lane, row) => paintLane(pen, lane, ...sides(row)));
        if (dragging) pen.frame(axis.x(dragging[0]), 1, axis.x(dragging[1]), axis.bottom - 1, pen.ink);
        if (!cursor) return;
        const [piece, [top, bottom]] = [lanes[cursor.lane].pieces[cursor.index], sides(cursor.lane)];
        const [left, right] = piece ? [Math.max(axis.x(piece.start), 0), Math.min(axis.x(piece.end), axis.right + 9)] : [axis.left + 2, axis.right - 2];
        pen.frame(left - 2.5, top, right + 2.5, bottom, pen.paper);
        pen.frame(left - 1, top - 1, right + 1, bottom + 1, pen.ink);
      });
      lanes.forEach((lane, row) => pen.text(lane.Name, axis.left - 8, (row + 0.5) * laneHeight, { align: "right", colour: pen.ink }));
    }

    function describe(row, piece, x, y, aloud) {
      const length = piece.end - piece.start;
      const step = Math.min(axis.pixel(), length / 10);
      const parts = piece.shares.map((share, k) => [states[k], share]).filter(([, share]) => share > 0);
      const name = labels[piece.label] || parts[0]?.[0].Name || states.at(-1).Name;
      axis.tip(x, y, piece.merged ? `Brief calls; the longest is ${name}` : name, [
        ...(piece.merged ? [[lanes[row].Name, ""], ...parts.map(([state, share]) => [state.Name, units.format(seconds, share * length), state.Colour])]
          : parts.map(([state]) => [lanes[row].Name, state.Name, state.Colour])),
        ["Start", axis.written(piece.start, step)],
        ["Duration", units.exact(seconds, length)],
      ], aloud);
    }

    function point(time, y) {
      const row = Math.floor(y / laneHeight);
      const lane = lanes[row];
      if (!lane) return;
      const index = firstAfter(lane.pieces, time);
      const [before, piece] = [lane.pieces[index - 1], lane.pieces[index]];
      const near = [piece, before].find((one) => one && one.start - axis.pixel() <= time && time <= one.end + axis.pixel());
      const between = { start: before?.end ?? lane.Start, end: piece?.start ?? lane.End, shares: states.map((_, k) => +(k === states.length - 1)) };
      if (near || (time >= lane.Start && time < lane.End)) describe(row, near ?? between, axis.x(time), y);
    }

    function key({ key }) {
      if (!lanes.length) return false;
      const current = cursor && lanes[cursor.lane].pieces[cursor.index];
      const shown = current && current.end > axis.from && current.start < axis.to;
      if (key === "Enter" && current) axis.show(2 * current.start - current.end, 2 * current.end - current.start);
      else if (key === "Escape") axis.show(data.Start, data.End);
      else if (/^(Arrow(Left|Right|Up|Down)|Home|End)$/.test(key)) {
        const lane = clamp((cursor?.lane ?? 0) + (cursor ? { ArrowUp: -1, ArrowDown: 1 }[key] ?? 0 : 0), 0, lanes.length - 1);
        const { pieces } = lanes[lane];
        const next = shown && { ArrowLeft: cursor.index - 1, ArrowRight: cursor.index + 1 }[key];
        const index = { Home: 0, End: pieces.length }[key] ?? (Number.isInteger(next) ? next : firstAfter(pieces, shown ? Math.max(current.start, axis.from) : axis.from));
        cursor = { lane, index: clamp(index, 0, pieces.length - 1) };
        if (pieces.length) axis.reveal(pieces[cursor.index].start, pieces[cursor.index].end);
      } else if (!/^[-+=0]$/.test(key)) return false;
      axis.paint();
      const piece = cursor && lanes[cursor.lane].pieces[cursor.index];
      if (piece) describe(cursor.lane, piece, clamp(axis.x(piece.start), axis.left, axis.right), sides(cursor.lane)[1] - 8, true);
      return true;
    }

    // inView returns the time that it covers, and each label's time and waiting. Merged calls have them only by steps.
    function inView() {
      if (!costs.length) {
        const sums = labels.map((name) => [name, 0, 0]);
        for (const { pieces } of lanes) {
          for (let i = firstAfter(pieces, axis.from), piece; (piece = pieces[i])?.start < axis.to; i++) {
            const length = Math.min(piece.end, axis.to) - Math.max(piece.start, axis.from);
            sums[piece.label][1] += length * piece.shares.reduce((sum, share) => sum + share, 0);
            sums[piece.label][2] += length * piece.shares[0];
          }
        }
        return [axis.from, axis.to, sums];
      }
      const [first, end] = [Math.floor((axis.from - data.Start) / data.Step + 1e-6), Math.ceil((axis.to - data.Start) / data.Step - 1e-6)];
      const total = (list) => list.slice(first, Math.max(end, first + 1)).reduce((sum, x) => sum + x, 0);
      return [data.Start + first * data.Step, data.Start + Math.max(end, first + 1) * data.Step, costs.map(({ Label, Time, Waiting }) => [Label, total(Time), total(Waiting)])];
    }

    const summary = data.Command && figure.appendChild(element("div", "", "range table"));
    function moved() {
      if (!summary || !axis.ready) return;
      const [from, to, sums] = inView();
      const table = element("table");
      const add = (part, tag, texts) => part.insertRow().append(...texts.map((text, i) => element(tag, text, i ? "n" : "")));
      add(table.createTHead(), "th", [`Costliest calls from ${axis.written(from)} to ${axis.written(to)}`, "Time on all ranks", "Of the range", "Waiting"]);
      const body = table.createTBody();
      for (const [name, time, waiting] of sums.filter(([, time]) => time > 0).sort((a, b) => b[1] - a[1]).slice(0, listed)) {
        add(body, "td", [name, units.format(seconds, time), `${((100 * time) / (to - from) / data.Threads).toFixed(1)}%`, units.format(seconds, waiting)]);
      }
      summary.replaceChildren(table);
      if (axis.to - axis.from >= data.End - data.Start) return;
      summary.appendChild(element("p", "For the whole report of what is in view: ")).append(element("code", timeAxis.command(data.Command, axis.from, axis.to, axis.to - axis.from)));
    }

    const legend = figure.querySelector(".tools").appendChild(element("span", "", "legend"));
    for (const { Name, Colour } of states) {
      const entry = legend.appendChild(element("span", Name));
      entry.prepend(element("i"));
      entry.firstChild.style.background = Colour;
    }

    const axis = timeAxis.create(figure, {
      start: data.Start, end: data.End, finest: 2e-7, height: lanes.length * laneHeight + 2, paint, point, key, moved, click: point,
      gutter: (pen, width) => Math.min(width / 3, 12 + Math.max(30, ...lanes.map((lane) => pen.measure(lane.Name)))),
      focus: () => {
        const piece = cursor && lanes[cursor.lane].pieces[cursor.index];
        return piece && piece.end > axis.from && piece.start < axis.to ? (Math.max(piece.start, axis.from) + Math.min(piece.end, axis.to)) / 2 : null;
      },
      blur: () => (cursor = null),
      drag(from, to, done) {
        dragging = done ? null : [from, to];
        if (done) axis.show(from, to);
        else axis.paint();
      },
    });
    addEventListener("range", ({ detail }) => {
      const [from, to] = [Math.max(detail?.from ?? 0, data.Start), Math.min(detail?.to ?? Infinity, data.End)];
      axis.show(...(from < to ? [from, to] : [data.Start, data.End]));
    });
    unpack(figure).then(([first, ...runs]) => {
      [labels, costs] = [first.Labels ?? [], first.Costs ?? []];
      for (const { Lane, Gaps, Lengths, Labels, Shares } of runs) {
        let end = 0;
        Gaps.forEach((gap, i) => {
          const [start, merged] = [end + gap, Array.isArray(Shares[i])];
          end = start + Lengths[i];
          const shares = merged ? Shares[i].map((share) => share / 1000) : states.map((_, k) => +(k === Shares[i]));
          lanes[Lane].pieces.push({ start: start / 1e9, end: end / 1e9, label: Labels[i], merged, shares });
        });
      }
      axis.ready = true;
      axis.paint();
      moved();
    });
    return axis;
  }

  return { create };
})();
