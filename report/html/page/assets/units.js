// Writes the numbers of axes and tooltips. The units are those of charts.go.
const units = (() => {
  "use strict";

  const rounded = (digits) => (x) =>
    x.toLocaleString("en-US", Math.abs(x) >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });

  function formatsOf(plain) {
    function scaled(x, base, names) {
      let i = 0;
      while (Math.abs(x) >= base * 0.9999999 && i < names.length - 1) {
        x /= base;
        i++;
      }
      return `${plain(x)} ${names[i]}`;
    }
    const bytes = (x) => scaled(x, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
    return {
      "": plain,
      whole: (x) => (Math.abs(x) >= 1e6 ? scaled(x / 1e6, 1000, ["million", "billion", "trillion"]) : plain(x)),
      seconds: (x) => (x === 0 ? "0 s" : scaled(x * 1e9, 1000, ["ns", "µs", "ms", "s"])),
      bytes,
      "bytes/s": (x) => `${bytes(x)}/s`,
      fraction: (x) => `${plain(100 * x)}%`,
    };
  }

  const short = formatsOf(rounded(3));
  // A chart's data have six digits, and whole numbers all of theirs.
  const all = rounded(6);
  const exact = { ...formatsOf(all), whole: all, bytes: (x) => (x < 1024 ? `${all(x)} B` : `${short.bytes(x)} (${all(x)} B)`) };
  const writer = (formats) => (axis, x) => (Number.isFinite(x) ? formats[axis.Unit](x) : "not measured");

  return { format: writer(short), exact: writer(exact), isBinary: (axis) => axis.Unit.startsWith("bytes") };
})();
