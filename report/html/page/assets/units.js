// Writes the numbers of axes and tooltips. The units are those of charts.go.
const units = (() => {
  "use strict";

  const plain = (x) =>
    x.toLocaleString("en-US", Math.abs(x) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

  function scaled(x, base, names) {
    let i = 0;
    while (Math.abs(x) >= base * 0.9999 && i < names.length - 1) {
      x /= base;
      i++;
    }
    return `${plain(x)} ${names[i]}`;
  }

  const bytes = (x) => scaled(x, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
  const formats = {
    "": plain,
    whole: (x) => (Math.abs(x) >= 1e6 ? scaled(x / 1e6, 1000, ["million", "billion", "trillion"]) : plain(x)),
    seconds: (x) => (x === 0 ? "0 s" : scaled(x * 1e9, 1000, ["ns", "µs", "ms", "s"])),
    bytes,
    "bytes/s": (x) => `${bytes(x)}/s`,
    fraction: (x) => `${plain(100 * x)}%`,
  };

  return {
    format: (axis, x) => (Number.isFinite(x) ? formats[axis.Unit](x) : "not measured"),
    isBinary: (axis) => axis.Unit.startsWith("bytes"),
  };
})();
