// Reads what packed.go wrote into an element, once, when it is first asked for.
const unpack = (() => {
  "use strict";

  async function read(text) {
    const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
    const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
    return lines.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  const known = new WeakMap();
  return (element) => {
    if (!known.has(element)) known.set(element, element.dataset.packed ? read(element.dataset.packed) : Promise.resolve([]));
    return known.get(element);
  };
})();
