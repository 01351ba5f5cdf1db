// The listing: source lines, PTX lines or allocated instructions, with their counts in the margin. Only the rows in
// sight are elements, so its length does not matter.

const rowHeight = 22;
const mostLinks = 200;

// What each column sorts by, highest first.
const sortKeys = {
  line: null,
  executions: (row) => row.executions,
  lanes: (row) => -(row.active_lanes ?? Infinity),
  live: (row) => Math.max(row.live, row.pressure ?? 0),
  "spill bytes": spillBytes,
};

// The three views, with each row linked to the one that it came from and to those that it became.
function viewsOf(kernel) {
  const rowsOf = (columns, view) =>
    indices(columns.line?.length ?? 0).map((index) => {
      const row = { view, children: [] };
      for (const key in columns) row[key] = columns[key][index];
      return row;
    });
  const link = (parents, children, keyOf) => {
    const byKey = new Map(parents.map((parent) => [keyOf(parent), parent]));
    for (const child of children) (child.parent = byKey.get(keyOf(child)))?.children.push(child);
  };
  const Source = rowsOf(kernel.source_lines, "Source");
  const PTX = rowsOf(kernel.lines, "PTX");
  const last = kernel.allocator === "ptxas" ? "SASS" : "Allocated";
  const instructions = rowsOf(kernel.instructions, last);
  link(Source, PTX, (row) => `${row.source_line} ${row.source_file}`);
  link(PTX, instructions, (row) => `${row.line} ${row.function}`);
  return { ...(Source.length > 0 && { Source }), PTX, [last]: instructions };
}

const busiest = (rows) =>
  rows.reduce((best, row) => ((spillBytes(row) - spillBytes(best) || row.warp_instructions - best.warp_instructions) > 0 ? row : best), rows[0]);
const sourcePlace = (row) => `${fileName(row.source_file)}:${row.source_line}`;
const lineNumber = (row) => (row.view === "Source" ? row.source_line : row.line);
const position = (row) => (row.view === "SASS" ? row.offset.toString(16).padStart(4, "0") : lineNumber(row));

function code(row) {
  if (row.view === "Source") return row.text || sourcePlace(row);
  const [, guard, opcode, operands] = row.text.match(/^(@\S+ )?(\S*)(.*)$/s);
  const parts = operands.split(/(%[\w$.]+|\bU?[RP]\d+\b)/).map((part, index) => (index % 2 ? html("span", { class: "register" }, part) : part));
  return html("span", { class: row.spill ? "spilling" : "" }, guard ?? "", html("span", { class: "opcode" }, opcode), parts);
}

// The rows in the order of the text, with headings, labels and source lines between them.
function withAsides(rows) {
  const owner = (row) => (row?.view === "Source" ? row.source_file : row?.function);
  return rows.flatMap((row, index) => {
    const before = rows[index - 1];
    const quoted = row.view === "PTX" && row.parent && row.parent !== before?.parent;
    return [
      owner(row) !== owner(before) && { aside: "function", text: owner(row) },
      row.label && { aside: "label", text: `${row.label}:` },
      quoted && { aside: "quote", text: `${sourcePlace(row)}  ${row.parent.text.trim()}` },
      row,
    ].filter(Boolean);
  });
}

function margin(row, tops) {
  const bar = (value, top, hue) => html("i", { class: hue, style: `width: ${(100 * value) / Math.max(top, 1)}%` });
  const meter = (bars, ...text) => html("span", { class: "meter" }, bars, html("span", {}, text));
  const spilled = spillBytes(row);
  const pressure = row.pressure === null ? null : html("small", {}, ` / ${`${row.pressure}`.padStart(`${tops.live}`.length)}`);
  const ran = row.executions > 0;
  return [
    html("span", {}, position(row)),
    meter(bar(row.executions, tops.executions, "main"), row.executions < 1e7 ? grouped(row.executions) : brief(row.executions)),
    html("span", {}, ran ? grouped(row.active_lanes) : ""),
    meter([bar(row.pressure ?? 0, tops.live, "rest"), bar(row.live, tops.live, "live")], ran || row.live > 0 ? row.live : "–", pressure),
    meter(bar(spilled, tops.spilled, "spill"), spilled > 0 ? bytes(spilled) : ""),
  ];
}

function details(row, select) {
  const facts = {
    Executions: grouped(row.executions),
    "Warp instructions": grouped(row.warp_instructions),
    "Active lanes": row.active_lanes !== null && grouped(row.active_lanes),
    "Live registers": grouped(row.live),
    "Live before allocation": row.pressure !== null && grouped(row.pressure),
    "Reads / writes": `${grouped(row.reads)} / ${grouped(row.writes)}`,
    "Uniform reads / writes": row.uniform_reads + row.uniform_writes > 0 && `${grouped(row.uniform_reads)} / ${grouped(row.uniform_writes)}`,
    "Dead writes": row.dead_writes > 0 && grouped(row.dead_writes),
    "Bank conflicts": row.conflicts > 0 && grouped(row.conflicts),
    "Spill loads": row.spill_load_bytes > 0 && bytes(row.spill_load_bytes),
    "Spill stores": row.spill_store_bytes > 0 && bytes(row.spill_store_bytes),
    Probably: row.probably_spilled?.length > 0 && row.probably_spilled.join(", "),
    "Own local arrays": row.own_local_bytes > 0 && bytes(row.own_local_bytes),
  };
  const link = (other) => html("button", { type: "button", onclick: () => select(other) }, html("code", {}, code(other)));
  const hidden = row.children.length - mostLinks;
  return html("div", {}, [
    html("h2", {}, row.view === "Source" ? sourcePlace(row) : `${row.view === "PTX" ? "Line" : "From line"} ${row.line}`),
    html("code", {}, code(row)),
    html("dl", {}, Object.entries(facts).map(([name, fact]) => fact && [html("dt", {}, name), html("dd", {}, fact)])),
    row.parent ? [html("h3", {}, "Comes from"), link(row.parent)] : null,
    ["Source", "PTX"].includes(row.view) && html("h3", {}, row.children.length > 0 ? "Becomes" : "The allocator left no instruction for it."),
    row.children.slice(0, mostLinks).map(link),
    hidden > 0 && note(`and ${grouped(hidden)} more`),
  ]);
}

// The whole listing in a strip: live registers from the left, and spills from the right.
function overview(shown, tops) {
  const strips = Math.min(shown.length, 300);
  const outline = (measure, edge, reach) => {
    const strip = (index) => {
      const rows = shown.slice(Math.floor((index * shown.length) / strips), Math.floor(((index + 1) * shown.length) / strips));
      const extent = most(rows.map((row) => (row.aside ? 0 : measure(row))));
      return extent > 0 ? `M${edge} ${index / strips}h${reach(extent)}v${1 / strips}H${edge}z` : "";
    };
    return indices(strips).map(strip).join("");
  };
  return [
    svg("path", { class: "fill rest", d: outline((row) => row.pressure ?? 0, 0, (live) => (0.62 * live) / tops.live) }),
    svg("path", { class: "fill live", d: outline((row) => row.live, 0, (live) => (0.62 * live) / tops.live) }),
    svg("path", { class: "fill spill", d: outline(spillBytes, 1, (spilled) => -0.1 - (0.25 * spilled) / tops.spilled) }),
  ];
}

class Listing {
  // `place` is the position that the page's address gives; `moved` is called when the position changes.
  constructor(kernel, place, moved) {
    this.views = viewsOf(kernel);
    this.moved = moved;
    this.order = "line";
    this.build();
    this.sides = new SideBySide(this.views, (row) => this.select(row));
    const rows = this.views[Object.hasOwn(this.views, place.view) ? place.view : "PTX"];
    this.current = rows.find((row) => `${lineNumber(row)}` === place.line) ?? busiest(rows);
  }

  build() {
    const sorter = (name) => html("button", { type: "button", onclick: () => this.sort(name) }, name);
    const scrub = (event) => {
      if (event.type === "pointerdown") this.map.setPointerCapture(event.pointerId);
      if (event.buttons === 1) this.centre((this.shown.length * event.offsetY) / this.map.clientHeight);
    };
    this.tabs = choice(Object.keys(this.views), "PTX", (view) => this.select(this.counterpart(view)));
    this.search = html("input", { type: "search", placeholder: "Filter: text, %r12, a line", "aria-label": "Filter", oninput: () => this.arrange() });
    this.columns = html("div", { class: "row columns" }, Object.keys(sortKeys).map(sorter), html("span"));
    this.rows = html("div", { class: "rows" });
    const events = { onscroll: () => this.draw(), onkeydown: (event) => this.step(event) };
    this.scroller = html("div", { class: "scroller", tabindex: 0, style: `--row: ${rowHeight}px`, ...events }, this.columns, this.rows);
    this.window = svg("rect", { class: "window", width: 1 });
    this.map = svg("svg", { class: "map", viewBox: "0 0 1 1", preserveAspectRatio: "none", onpointerdown: scrub, onpointermove: scrub });
    this.detail = html("div", { class: "detail" });
    const about = "Live registers are given after / before allocation. Click a column to sort by it, or a line to follow it.";
    const panes = html("div", { class: "panes" }, this.scroller, this.map, this.detail);
    this.element = card({ title: "Listing", about, controls: [this.search, this.tabs], kind: "listing" }, panes);
  }

  // Call this once the element is in the page, and so has a height.
  start() {
    this.arrange();
    new ResizeObserver(() => this.draw()).observe(this.scroller);
  }

  // The row of another view that is nearest to the current one.
  counterpart(view) {
    const names = Object.keys(this.views);
    const upward = names.indexOf(view) < names.indexOf(this.current.view);
    let row = this.current;
    while (row && row.view !== view) row = upward ? row.parent : busiest(row.children);
    return row ?? busiest(this.views[view]);
  }

  select(row) {
    const inList = this.shown.includes(row);
    this.current = row;
    this.moved({ view: row.view, line: lineNumber(row) });
    if (inList) return this.describe();
    this.search.value = "";
    this.arrange();
  }

  sort(order) {
    this.order = order;
    this.arrange();
  }

  step(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    let index = this.shown.indexOf(this.current) + direction;
    while (this.shown[index]?.aside) index += direction;
    if (!this.shown[index]) return;
    const { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.min(index * rowHeight, Math.max(scrollTop, (index + 3) * rowHeight - clientHeight));
    this.select(this.shown[index]);
  }

  // Decides which rows are listed, and in what order.
  arrange() {
    const all = this.views[this.current.view];
    const wanted = this.search.value.trim().toLowerCase();
    const found = all.filter((row) => row.text.toLowerCase().includes(wanted) || `${lineNumber(row)}` === wanted);
    const key = sortKeys[this.order];
    if (key) found.sort((a, b) => key(b) - key(a) || 0);
    this.shown = key || wanted ? found : withAsides(found);
    this.tops = { executions: most(all.map(sortKeys.executions)), live: most(all.map(sortKeys.live)), spilled: most(all.map(spillBytes)) };

    press(this.tabs, this.current.view);
    press(this.columns, this.order);
    this.columns.lastChild.textContent = wanted ? `${grouped(found.length)} of ${grouped(all.length)}` : counted(all.length, "line");
    this.rows.style.height = this.map.style.height = `${this.shown.length * rowHeight}px`;
    this.map.replaceChildren(...overview(this.shown, this.tops), this.window);
    this.centre(key ? 0 : this.shown.indexOf(this.current));
    this.describe();
  }

  centre(index) {
    this.scroller.scrollTop = rowHeight * Math.round(index + 1 - this.scroller.clientHeight / rowHeight / 2);
  }

  describe() {
    this.detail.replaceChildren(details(this.current, (row) => this.select(row)));
    this.sides.follow(this.current);
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight, scrollHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / rowHeight) - 10);
    const element = (row, offset) => {
      const style = `top: ${(first + offset) * rowHeight}px`;
      if (row.aside) return html("div", { class: `row aside ${row.aside}`, style }, html("span", { style: "grid-column: 6" }, row.text));
      const kind = `row ${row.executions === 0 ? "idle" : ""} ${row === this.current ? "current" : ""}`;
      return html("div", { class: kind, style, onclick: () => this.select(row) }, margin(row, this.tops), html("span", {}, code(row)));
    };
    this.rows.replaceChildren(...this.shown.slice(first, first + clientHeight / rowHeight + 21).map(element));
    const scrolls = scrollHeight > clientHeight;
    this.window.setAttribute("y", scrolls ? scrollTop / scrollHeight : 0);
    this.window.setAttribute("height", scrolls ? clientHeight / scrollHeight : 0);
  }
}
