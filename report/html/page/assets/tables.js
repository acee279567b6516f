// Sorts, filters and folds the tables, and keeps their headings in view.
const tables = (() => {
  "use strict";

  const { element, button } = dom;
  const collator = new Intl.Collator("en", { numeric: true });
  const count = (n) => n.toLocaleString("en-US");
  // Of the rows that are not listed, a filter shows no more than this.
  const mostFound = 500;

  function sorted(rows, heading) {
    if (!heading) return rows;
    const numeric = heading.classList.contains("n");
    const sign = heading.getAttribute("aria-sort") === "descending" ? -1 : 1;
    const cell = (row) => row.cells[heading.cellIndex];
    const key = (row) => (numeric ? cell(row)?.dataset.n : cell(row)?.textContent);
    const compare = numeric ? (a, b) => a - b : collator.compare;
    // What was not measured comes last in either direction.
    return [...rows.filter(key).sort((a, b) => sign * compare(key(a), key(b))), ...rows.filter((row) => !key(row))];
  }

  // matching keeps the items whose texts have every word of the query. One that is named by the query comes first.
  function matching(items, textsOf, query) {
    const plain = (text) => text.toLowerCase().replaceAll(",", "").trim();
    const words = plain(query).split(/\s+/);
    const [named, others] = [[], []];
    for (const item of items) {
      const texts = textsOf(item);
      const all = plain(texts.join("\t"));
      if (words.every((word) => all.includes(word))) (plain(texts[0]) === plain(query) ? named : others).push(item);
    }
    return [named, others];
  }

  // unlisted makes a row of one that table.go packed: its texts, and then the number of each.
  function unlisted([texts, numbers], headings) {
    const row = element("tr");
    texts.forEach((text, i) => {
      const cell = row.appendChild(element("td", text, headings[i].className));
      if (numbers[i] !== null) cell.dataset.n = numbers[i];
    });
    return row;
  }

  // The browser's Find looks into what is hidden "until-found". That has no effect on a row or a cell, so it is set on each cell's content.
  function foldRow(row, folded) {
    if (row.classList.contains("away") === folded) return;
    row.classList.toggle("away", folded);
    row.ariaHidden = folded;
    for (const cell of row.cells) {
      if (cell.firstChild?.localName !== "div") {
        const content = element("div");
        content.append(...cell.childNodes);
        cell.append(content);
      }
      cell.firstChild.hidden = folded && "until-found";
    }
  }

  // keepingPlace makes a change, and scrolls so that an element stays where it is in the window.
  function keepingPlace(anchor, change) {
    const before = anchor.getBoundingClientRect().top;
    change();
    scrollBy(0, anchor.getBoundingClientRect().top - before);
  }

  // prepare returns the function that fits the table to its present width.
  function prepare(figure) {
    const box = figure.querySelector(".scroll");
    const table = box.querySelector("table");
    const body = table.tBodies[0];
    const headings = [...table.tHead.rows[0].cells];
    const listed = [...body.rows];
    const opening = Number(figure.dataset.opening) || Infinity;
    const status = element("span");
    const toggle = button("", () => (open ? keepingPlace(toggle, () => unfold(false)) : keepingPlace(box, () => unfold(true))));
    let open = false;
    let sortedBy = null;
    let found = null; // while there is a query: the rows that it names, the others, and how many match in all

    function fit() {
      const printing = document.documentElement.classList.contains("printing");
      table.style.zoom = "";
      const room = box.offsetWidth / table.offsetWidth;
      if (printing && room < 1) table.style.zoom = room;
      figure.classList.toggle("fits", printing || room >= 1);
    }

    function fold() {
      const folded = !open && body.rows.length > opening;
      [...body.rows].forEach((row, i) => foldRow(row, folded && i >= opening));
      figure.classList.toggle("folded", folded);
      const shown = folded ? opening : body.rows.length;
      if (found) status.textContent = `${shown < found.all ? `${count(shown)} of ` : ""}${count(found.all)} matching row${found.all === 1 ? "" : "s"}. `;
      else status.textContent = folded ? `${shown} of ${count(listed.length)} rows. ` : "";
      toggle.textContent = open ? "Show fewer" : "Show all";
      toggle.hidden = body.rows.length <= opening;
      toggle.setAttribute("aria-expanded", open);
      box.scrollTop = 0;
      fit();
    }

    function unfold(wanted) {
      open = wanted;
      fold();
    }

    function arrange() {
      body.replaceChildren(...(found ? [...found.named, ...sorted(found.others, sortedBy)] : sorted(listed, sortedBy)));
      fold();
    }

    async function filter(input) {
      const query = input.value;
      const packed = query.trim() ? await unpack(figure) : [];
      if (query !== input.value) return;
      const [named, others] = matching(listed, (row) => [...row.cells].map((cell) => cell.textContent), query);
      const more = matching(packed, ([texts]) => texts, query);
      const rows = (items) => items.slice(0, mostFound).map((item) => unlisted(item, headings));
      const all = named.length + others.length + more[0].length + more[1].length;
      found = query.trim() ? { named: [...named, ...rows(more[0])], others: [...others, ...rows(more[1])], all } : null;
      arrange();
    }

    for (const heading of table.classList.contains("sortable") ? headings : []) {
      heading.replaceChildren(button(heading.textContent, () => {
        const before = heading.getAttribute("aria-sort");
        const falling = before ? before === "ascending" : heading.classList.contains("n");
        sortedBy?.removeAttribute("aria-sort");
        (sortedBy = heading).setAttribute("aria-sort", falling ? "descending" : "ascending");
        arrange();
        // The heading may have been clicked far down the table, whose first rows are now the ones to see.
        if (heading.getBoundingClientRect().top > box.getBoundingClientRect().top + 1) box.scrollIntoView();
      }));
    }

    if (opening < Infinity) {
      const input = element("input", "", "filter");
      Object.assign(input, { type: "search", placeholder: figure.dataset.packed ? "Find any row" : "Filter", ariaLabel: "Filter the table's rows" });
      input.addEventListener("input", () => filter(input));
      figure.querySelector(".above").append(input);
      status.role = "status";
      box.after(element("p", "", "note fold"));
      box.nextSibling.append(status, toggle);
      body.addEventListener("beforematch", () => unfold(true));
    }
    const observer = new ResizeObserver(() => requestAnimationFrame(fit));
    observer.observe(figure);
    observer.observe(table);
    fold();
    return fit;
  }

  return { prepare };
})();
