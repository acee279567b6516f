// Turns the charts of charts.go into options for ECharts. Names come from logs, so
// tooltips are built from text nodes, and no name is ever part of a format string.
const charts = (() => {
  "use strict";

  const palette = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#222222", "#f0e442"];
  const symbols = ["circle", "rect", "triangle", "diamond"];
  const viridis = ["#fde725", "#5ec962", "#21918c", "#3b528b", "#440154"];
  const { element } = dom;

  // The theme's colours are those of page.css at the time of drawing.
  let ink, muted, rule, edge, paper, wash, isDark;
  function readTheme() {
    const style = getComputedStyle(document.documentElement);
    [ink, muted, rule, edge, paper, wash] = ["ink", "muted", "rule", "edge", "paper", "wash"].map((name) => style.getPropertyValue(`--${name}`).trim());
    isDark = style.colorScheme === "dark";
  }

  // The palette's two darkest colours would be lost on a dark page.
  const themed = (colour) => (isDark && { "#222222": ink, "#0072b2": "#2589c9" }[colour]) || colour || undefined;

  const tooltip = (formatter, more) => ({ confine: true, formatter, backgroundColor: paper, borderColor: edge, textStyle: { color: ink }, ...more });

  // Each row is a name, a value and perhaps a colour.
  function tip(title, rows) {
    const box = element("div", "", "tip");
    box.append(element("b", title));
    for (const [name, value, colour] of rows) {
      const row = box.appendChild(element("div"));
      if (colour) row.appendChild(element("i")).style.background = colour;
      row.append(element("span", name), element("b", value));
    }
    return box;
  }

  const largestOf = (values) => values.reduce((a, b) => Math.max(a, b), 0);
  // The end is kept too, since it is what tells one call site from the next.
  const clip = (text, length) => (text.length > length ? `${text.slice(0, length / 3)}…${text.slice((-2 * length) / 3)}` : text);

  function namedAxis(name, more) {
    return {
      name: clip(name, 36),
      nameLocation: "middle",
      nameGap: 28,
      nameTextStyle: { color: muted },
      axisLine: { show: true, lineStyle: { color: edge } },
      splitLine: { lineStyle: { color: rule } },
      ...more,
    };
  }

  // Ticks at powers of the base; a few counts, such as of cores, get one each instead.
  function logTicks(axis, values) {
    const distinct = [...new Set(values.filter((x) => x > 0))].sort((a, b) => a - b);
    if (distinct.length === 0) return [1];
    if (axis.Unit === "whole" && distinct.length > 1 && distinct.length <= 16) return distinct;
    const [least, most] = [distinct[0], distinct.at(-1)];
    if (axis.Unit === "seconds" && most < 100 * least) {
      const decade = 10 ** Math.floor(Math.log10(least));
      const round = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].map((x) => x * decade);
      return round.filter((x, i) => !(round[i + 1] <= least) && !(round[i - 1] >= most && round[i - 1] > least));
    }
    const base = units.isBinary(axis) || most < 100 * least ? 2 : 10;
    const exponent = base === 2 ? Math.log2 : Math.log10;
    const [low, high] = [Math.floor(exponent(least)), Math.ceil(exponent(most))];
    const step = Math.max(1, Math.ceil((high - low) / 8));
    const count = Math.max(1, Math.ceil((high - low) / step));
    return Array.from({ length: count + 1 }, (_, i) => base ** (low + i * step));
  }

  function valueAxis(axis, values = []) {
    const option = namedAxis(axis.Name, {
      type: axis.Log ? "log" : "value",
      max: axis.Max || undefined,
      minInterval: axis.Unit === "whole" ? 1 : undefined,
      axisLabel: { color: muted, hideOverlap: true, formatter: (x) => units.format(axis, x) },
    });
    const largest = largestOf(values);
    if (axis.Log) {
      const customValues = logTicks(axis, values);
      Object.assign(option, { min: customValues[0], max: axis.Max || customValues.at(-1), axisTick: { customValues } });
      option.axisLabel.customValues = customValues;
    } else if (units.isBinary(axis) && largest > 0) {
      option.interval = 2 ** Math.max(0, Math.ceil(Math.log2(largest / 6)));
      option.max = axis.Max || Math.ceil(largest / option.interval) * option.interval;
    }
    return option;
  }

  // Of many categories, every 2^nth is labelled, and a range such as 256–511 by its start.
  function categoryAxis(name, data, more, room = 36) {
    const many = data.length > 40;
    const formatter = (text) => clip(many ? text.split("–")[0] : text, room);
    const interval = many ? 2 ** Math.ceil(Math.log2(data.length / 16)) - 1 : "auto";
    return namedAxis(name, { type: "category", data, axisLabel: { color: muted, hideOverlap: true, interval, formatter }, ...more });
  }

  // The legend wraps, so the room that it needs depends on the width.
  function frame(names, width, more) {
    const shown = names.length > 1;
    const length = names.reduce((sum, name) => sum + 34 + 7 * Math.min(name.length, 32), 0);
    const top = shown ? 14 + 22 * Math.ceil(length / (width - 20)) : 14;
    return {
      animation: false,
      color: palette.map(themed),
      textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
      legend: { show: shown, top: 2, left: 0, itemWidth: 14, itemHeight: 10, textStyle: { color: ink }, inactiveColor: edge, formatter: (name) => clip(name, 32) },
      grid: { left: 4, right: 16, top, bottom: 4, outerBoundsMode: "same", outerBoundsContain: "all" },
      ...more,
    };
  }

  const drawable = (axis, x) => (axis.Log && x <= 0 ? null : x);

  function bars(data, width) {
    const series = data.Series || [];
    const lines = data.Lines || [];
    const categories = data.Categories || [];
    const all = [...series, ...lines];
    const stacks = data.Stacked ? categories.map((_, i) => series.reduce((sum, s) => sum + s.Values[i], 0)) : [];
    const value = valueAxis(data.Value, [...stacks, ...all.flatMap((s) => s.Values)]);
    const category = categoryAxis(data.Category, categories, { inverse: data.Horizontal }, data.Horizontal ? Math.max(18, width / 17) : 36);
    const common = (s) => ({ name: s.Name, color: themed(s.Colour), data: s.Values.map((x) => drawable(data.Value, x)) });
    // Over bars that stand apart, a line would join what has nothing in common.
    const thin = categories.length > 64;
    const mark = thin
      ? { type: "line", step: "middle", symbol: "none", lineStyle: { width: 1.25 } }
      : { type: "scatter", symbol: "rect", symbolSize: [Math.min(40, (0.6 * width) / categories.length), 3], itemStyle: { opacity: 1 }, z: 3 };
    const describe = (points) =>
      tip(
        `${data.Category} ${points[0].name}`,
        points.map((p) => [p.seriesName, units.exact(data.Value, all[p.seriesIndex].Values[p.dataIndex]), p.color]),
      );
    return frame(all.map((s) => s.Name), width, {
      tooltip: tooltip(describe, { trigger: "axis", axisPointer: { type: "shadow" } }),
      xAxis: data.Horizontal ? value : category,
      yAxis: data.Horizontal ? category : value,
      series: [
        ...series.map((s) => ({
          ...common(s),
          type: "bar",
          stack: data.Stacked ? "all" : undefined,
          barMaxWidth: 72,
          // Thin bars overlap a little, or the seams between them would show as stripes.
          barCategoryGap: thin ? "-20%" : "25%",
          emphasis: { disabled: true },
        })),
        ...lines.map((s) => ({ ...common(s), ...mark })),
      ],
    });
  }

  function plot(data, width) {
    const curves = data.Curves || [];
    const describe = ({ seriesIndex, dataIndex, color }) => {
      const curve = curves[seriesIndex];
      return tip(curve.Labels ? curve.Labels[dataIndex] : curve.Name, [
        [data.X.Name, units.exact(data.X, curve.X[dataIndex])],
        [data.Y.Name, units.exact(data.Y, curve.Y[dataIndex]), color],
      ]);
    };
    return frame(curves.map((c) => c.Name), width, {
      tooltip: tooltip(describe),
      xAxis: valueAxis(data.X, curves.flatMap((c) => c.X)),
      yAxis: valueAxis(data.Y, curves.flatMap((c) => c.Y)),
      series: curves.map((c, i) => ({
        name: c.Name,
        color: themed(c.Colour),
        type: c.Style === "dots" ? "scatter" : "line",
        symbol: c.Style === "dashed" ? "none" : symbols[i % symbols.length],
        symbolSize: c.X.length > 200 ? 4 : 8,
        lineStyle: { type: c.Style === "dashed" ? "dashed" : "solid" },
        progressive: 0,
        data: c.X.map((x, k) => [drawable(data.X, x), drawable(data.Y, c.Y[k])]),
      })),
    });
  }

  function heatmap(data, width, height) {
    const measure = data.Measures[0];
    const cells = data.Cells || [];
    const forward = (x) => (measure.Log ? Math.log1p(x) : x);
    const back = (x) => (measure.Log ? Math.expm1(x) : x);
    const shades = cells.map((cell) => forward(cell[2]));
    const high = largestOf(shades);
    const least = shades.reduce((a, b) => Math.min(a, b), high);
    // A scale that starts near its top would paint a small difference as a large one.
    const low = measure.Log ? Math.max(0, Math.min(least, high - Math.LN10)) : 0;
    const describe = ({ dataIndex }) => {
      const [column, row, ...values] = cells[dataIndex];
      return tip(
        `${data.RowName} ${data.Rows[row]}, ${data.ColumnName.toLowerCase()} ${data.Columns[column]}`,
        data.Measures.map((m, i) => [m.Name, units.exact(m, values[i])]),
      );
    };
    const option = frame([], width, {
      tooltip: tooltip(describe),
      xAxis: categoryAxis(data.ColumnName, data.Columns),
      yAxis: categoryAxis(data.RowName, data.Rows, { inverse: true }),
      visualMap: {
        min: low,
        max: high || 1,
        right: 0,
        top: "middle",
        itemWidth: 12,
        itemHeight: Math.min(height - 120, 220),
        hoverLink: false,
        // Most stands out most from the page.
        inRange: { color: isDark ? [...viridis].reverse() : viridis },
        textStyle: { color: muted },
        text: [high, low].map((x) => units.format(measure, back(x))),
      },
      series: [{
        type: "heatmap",
        progressive: 0,
        itemStyle: Math.max(data.Rows.length, data.Columns.length) <= 40 ? { borderColor: paper, borderWidth: 1 } : {},
        data: cells.map((cell, i) => [cell[0], cell[1], shades[i]]),
      }],
    });
    Object.assign(option.grid, { right: 84, show: true, backgroundColor: wash, borderColor: rule });
    return option;
  }

  // box draws a bar from start to end in a row, cut to what is in view.
  function box(view, api, row, start, end, fill) {
    const [from, y] = api.coord([start, row]);
    const x = Math.max(from, view.x);
    const width = Math.min(api.coord([end, row])[0], view.x + view.width) - x;
    const height = api.size([0, 1])[1] * 0.9;
    return width > 0 ? { type: "rect", shape: { x, y: y - height / 2, width, height }, style: { fill } } : null;
  }

  function flame(data, width) {
    const shades = ["#f6d186", "#f2b75c", "#f5c7a1", "#a9d6f2", "#f7e9a0", "#e8c3d8"];
    const shade = (name) => shades[[...name].reduce((sum, c) => sum + c.codePointAt(0), 0) % shades.length];
    const total = data.Boxes[0].Value;
    const describe = ({ dataIndex }) => {
      const { Name, Value } = data.Boxes[dataIndex];
      return tip(Name, [
        [data.Value.Name, units.exact(data.Value, Value)],
        ["Share", units.format({ Unit: "fraction" }, Value / total)],
      ]);
    };
    const renderItem = ({ coordSys, dataIndex }, api) => {
      const { Depth, Start, Value, Name } = data.Boxes[dataIndex];
      const item = box(coordSys, api, Depth, Start, Start + Value, shade(Name));
      if (!item) return null;
      const room = item.shape.width - 8;
      item.style.stroke = paper;
      item.textConfig = { position: "insideLeft", distance: 4 };
      item.textContent = { style: { text: room > 16 ? Name : "", fill: "#1b2430", fontSize: 11, width: room, overflow: "truncate", ellipsis: "…" } };
      return item;
    };
    return frame([], width, {
      grid: { left: 0, right: 0, top: 4, bottom: 4 },
      tooltip: tooltip(describe),
      xAxis: { show: false, min: 0, max: total },
      yAxis: { show: false, type: "category", inverse: true, data: [...Array(data.Depths).keys()] },
      series: [{ type: "custom", progressive: 0, renderItem, encode: { y: 0 }, data: data.Boxes.map((b) => [b.Depth]) }],
    });
  }

  const kinds = { bars, plot, heatmap, flame };

  // draw fills a figure at its present width, and returns the chart. A chart calls redraw when it has changed.
  function draw(figure, printing, redraw) {
    readTheme();
    const kind = figure.dataset.kind;
    const whole = JSON.parse(figure.querySelector("script").textContent);
    const data = kind === "heatmap" ? zoom.inView(figure, whole) : whole;
    const canvas = figure.querySelector(".canvas");
    // SVG is slow with many thousands of shapes, but a canvas is painted over several frames, too late for a printer.
    const dense = (data.Cells || []).length > 2000;
    const chart = echarts.init(canvas, null, { renderer: dense && !printing ? "canvas" : "svg" });
    chart.setOption(kinds[kind](data, canvas.clientWidth, canvas.clientHeight));
    if (kind === "heatmap") zoom.attach(figure, chart, whole, data, redraw);
    if (kind === "flame") {
      chart.on("click", ({ dataIndex }) => {
        const { Start, Value } = data.Boxes[dataIndex];
        chart.setOption({ xAxis: { min: Start, max: Start + Value } });
      });
    }
    return chart;
  }

  return { draw, tip };
})();
