// What the charts over time share: a canvas whose axis zooms and pans, by mouse, touch and keyboard, and a tip.
// A chart draws its own pixels, since it may have many more values than that.
const timeAxis = (() => {
  "use strict";

  const { element, button } = dom;
  const axisHeight = 26;
  const clamp = (x, least, most) => Math.min(Math.max(x, least), most);

  // written gives a time with the digits that tell it from one that is a step away. The unit suits the largest time.
  function written(time, step, largest) {
    const [unit, name] = largest < 1e-3 ? [1e-6, "µs"] : largest < 1 ? [1e-3, "ms"] : [1, "s"];
    const digits = clamp(Math.ceil(-Math.log10(step / unit) - 1e-9), 0, 9);
    return `${(time / unit).toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })} ${name}`;
  }

  // round returns the least of 1, 2 and 5 times a power of ten that is at least x.
  function round(x) {
    const decade = 10 ** Math.floor(Math.log10(x));
    return decade * [1, 2, 5, 10].find((factor) => factor * decade >= x * 0.999999);
  }

  // command is what cuts the report to a range. Its ends are right to a thousandth of step.
  function command({ Before, After }, from, to, step) {
    const flag = (time) => `${Number(time.toFixed(clamp(Math.ceil(3 - Math.log10(step)), 0, 9)))}s`;
    return `${Before} --from ${flag(from)} --to ${flag(to)} ${After}`;
  }

  // A pen draws in the page's pixels and its theme's colours.
  function penOf(canvas, width, height) {
    const root = document.documentElement;
    const scale = root.classList.contains("printing") ? 3 : devicePixelRatio;
    Object.assign(canvas, { width: Math.round(width * scale), height: Math.round(height * scale) });
    const [context, style, family] = [canvas.getContext("2d"), getComputedStyle(root), getComputedStyle(document.body).fontFamily];
    context.scale(scale, scale);
    const pen = { context, scale };
    for (const name of ["ink", "muted", "rule", "edge", "paper", "wash", "link", "poor", "poor-ink", "poor-wash", "good-ink", "good-wash"]) {
      pen[name] = style.getPropertyValue(`--${name}`).trim();
    }
    pen.themed = (colour) => (colour === "#222222" ? pen.ink : colour);
    // Edges lie on whole pixels, or neighbours would show a seam.
    const snap = (x) => Math.round(x * scale) / scale;
    pen.box = (left, top, right, bottom, colour) => {
      context.fillStyle = colour;
      context.fillRect(snap(left), snap(top), snap(right) - snap(left), snap(bottom) - snap(top));
    };
    pen.frame = (left, top, right, bottom, colour) => {
      Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 });
      context.strokeRect(left, top, right - left, bottom - top);
    };
    pen.measure = (text, bold) => {
      context.font = `${bold ? "600 " : ""}12px ${family}`;
      return context.measureText(text).width;
    };
    pen.text = (text, x, y, { colour = pen.muted, align = "left", bold = false } = {}) => {
      const length = pen.measure(text, bold);
      Object.assign(context, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
      context.fillText(text, x, y);
      return length;
    };
    return pen;
  }

  // create gives a figure its canvas and buttons. The chart has start, end, finest (the shortest view) and height, and these:
  //   gutter(pen, width)   the room for labels at the left
  //   paint(pen)           all but the axis
  //   point(time, y)       the pointer is there; without arguments, it has left
  //   drag(from, to, done), click(time, y), key(event): true if it was used, and moved()
  function create(figure, chart) {
    const box = figure.querySelector(".canvas");
    const canvas = element("canvas");
    const tip = Object.assign(element("div", "", "hover"), { hidden: true });
    const tools = figure.querySelector(".tools");
    const axis = { from: chart.start, to: chart.end, left: 0, right: 1, bottom: chart.height, ready: false };
    box.style.height = `${chart.height + axisHeight}px`;

    axis.x = (time) => axis.left + ((time - axis.from) / (axis.to - axis.from)) * (axis.right - axis.left);
    axis.time = (x) => axis.from + ((x - axis.left) / (axis.right - axis.left)) * (axis.to - axis.from);
    axis.pixel = () => (axis.to - axis.from) / (axis.right - axis.left);
    axis.written = (time, step = axis.pixel()) => written(time, step, axis.to);

    function ticks(pen) {
      const room = pen.measure(axis.written(axis.to, (axis.to - axis.from) / 10)) + 36;
      const step = round(axis.pixel() * room);
      const labels = [];
      pen.box(axis.left, axis.bottom, axis.right, axis.bottom + 1, pen.edge);
      for (let i = Math.ceil(axis.from / step - 1e-6); i * step <= axis.to && labels.length < 100; i++) {
        const [x, text] = [axis.x(i * step), axis.written(Math.abs(i * step), step)];
        pen.box(x, axis.bottom, x + 1, axis.bottom + 5, pen.edge);
        pen.text(text, Math.min(x, box.clientWidth - pen.measure(text) / 2), axis.bottom + 16, { align: "center" });
        labels.push(text);
      }
      canvas.ariaLabel = `Time: ${labels.join(", ")}`;
    }

    axis.paint = () => {
      if (!axis.ready || !box.clientWidth) return;
      const pen = penOf(canvas, box.clientWidth, box.clientHeight);
      Object.assign(axis, { left: Math.round(chart.gutter(pen, box.clientWidth)), right: box.clientWidth - 2 });
      chart.paint(pen);
      ticks(pen);
      if (!canvas.parentNode) box.append(Object.assign(canvas, { role: "img" }), tip);
    };

    // within keeps what is drawn to the part of the canvas that lies over the axis.
    axis.within = (pen, draw) => {
      pen.context.save();
      pen.context.beginPath();
      pen.context.rect(axis.left, 0, axis.right - axis.left, axis.bottom);
      pen.context.clip();
      draw();
      pen.context.restore();
    };

    axis.show = (from, to) => {
      const length = clamp(to - from, Math.min(chart.finest, chart.end - chart.start), chart.end - chart.start);
      axis.from = clamp((from + to - length) / 2, chart.start, chart.end - length);
      axis.to = axis.from + length;
      // They keep the focus, which a disabled button would lose.
      further.ariaDisabled = all.ariaDisabled = length >= chart.end - chart.start;
      tip.hidden = true;
      axis.paint();
      chart.moved?.();
    };
    axis.zoom = (factor, about = chart.focus() ?? (axis.from + axis.to) / 2) => {
      const [length, share] = [Math.max((axis.to - axis.from) * factor, chart.finest), clamp((about - axis.from) / (axis.to - axis.from), 0, 1)];
      axis.show(about - share * length, about + (1 - share) * length);
    };
    axis.pan = (share) => axis.show(axis.from + share * (axis.to - axis.from), axis.to + share * (axis.to - axis.from));
    axis.reveal = (from, to) => {
      if (to <= axis.from || from >= axis.to) axis.pan(((from + to) / 2 - (axis.from + axis.to) / 2) / (axis.to - axis.from));
    };

    // Each row is a name, a value and perhaps a colour. Only what the keyboard chose is read aloud.
    axis.tip = (x, y, title, rows, aloud) => {
      tip.hidden = !title;
      if (!title) return;
      tip.ariaLive = aloud ? "polite" : "off";
      tip.replaceChildren(charts.tip(title, rows));
      const beside = x + 16 + tip.offsetWidth > box.clientWidth ? x - 16 - tip.offsetWidth : x + 16;
      Object.assign(tip.style, { left: `${Math.max(beside, 0)}px`, top: `${y + 14}px` });
    };

    const closer = button("Zoom in", () => (chart.closer ? chart.closer() : axis.zoom(1 / 4)));
    const further = button("Zoom out", () => axis.zoom(4));
    const all = button("Show all", () => axis.show(chart.start, chart.end));
    further.ariaDisabled = all.ariaDisabled = true;
    tools.appendChild(element("span")).append(closer, further, all);

    const place = (event) => {
      const { x, y } = box.getBoundingClientRect();
      return [event.clientX - x, event.clientY - y];
    };
    const timeAt = (x) => axis.time(clamp(x, axis.left, axis.right));
    let pressed = null;
    const dragged = (x, done) => chart.drag(Math.min(timeAt(pressed.x), timeAt(x)), Math.max(timeAt(pressed.x), timeAt(x)), done);
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressed = { x: place(event)[0], moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const [x, y] = place(event);
      tip.hidden = true;
      if (pressed && (pressed.moved ||= Math.abs(x - pressed.x) > 4)) dragged(x, false);
      else if (x >= axis.left) chart.point(timeAt(x), y);
    });
    canvas.addEventListener("pointerup", (event) => {
      const [x, y] = place(event);
      if (pressed?.moved) dragged(x, true);
      else if (pressed && x >= axis.left) chart.click(timeAt(x), y);
      pressed = null;
    });
    canvas.addEventListener("pointercancel", (event) => {
      if (pressed?.moved) dragged(place(event)[0], true);
      pressed = null;
    });
    canvas.addEventListener("pointerleave", (event) => (tip.hidden ||= event.pointerType === "mouse"));
    canvas.addEventListener("wheel", (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (event.ctrlKey) axis.zoom(2 ** clamp(event.deltaY / 100, -1, 1), timeAt(place(event)[0]));
      else if (sideways || event.shiftKey) axis.pan((sideways ? event.deltaX : event.deltaY) / (axis.right - axis.left));
      else return;
      event.preventDefault();
    }, { passive: false });

    const keys = {
      "+": () => axis.zoom(1 / 2), "=": () => axis.zoom(1 / 2), "-": () => axis.zoom(2), 0: () => axis.show(chart.start, chart.end),
      PageUp: () => axis.pan(-0.8), PageDown: () => axis.pan(0.8),
    };
    box.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !axis.ready) return;
      keys[event.key]?.();
      if (chart.key(event) || keys[event.key]) event.preventDefault();
    });
    box.addEventListener("blur", () => {
      tip.hidden = true;
      chart.blur();
      axis.paint();
    });
    return axis;
  }

  return { create, clamp, command, written };
})();
