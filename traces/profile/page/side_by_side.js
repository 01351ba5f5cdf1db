// The source, the PTX and the allocated code in a pane each. All panes mark what belongs to the listing's current row.

const ancestors = (row) => (row ? [row, ...ancestors(row.parent)] : []);
const descendants = (row) => row.children.flatMap((child) => [child, ...descendants(child)]);

class Pane {
  constructor(name, rows, select) {
    this.all = rows;
    this.select = select;
    this.marked = new Set();
    this.rows = html("div", { class: "rows", style: `height: ${rows.length * rowHeight}px` });
    this.scroller = html("div", { class: "scroller", style: `--row: ${rowHeight}px`, onscroll: () => this.draw() }, this.rows);
    this.element = html("div", { class: "pane" }, html("h3", {}, name), this.scroller);
  }

  // Scrolls only if nothing that is marked is in sight.
  mark(marked) {
    this.marked = marked;
    const { scrollTop, clientHeight } = this.scroller;
    const tops = this.all.flatMap((row, index) => (marked.has(row) ? [index * rowHeight] : []));
    if (tops.length > 0 && !tops.some((top) => top >= scrollTop && top + rowHeight <= scrollTop + clientHeight)) {
      this.scroller.scrollTop = tops[0] - clientHeight / 3;
    }
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / rowHeight) - 10);
    const element = (row, offset) => {
      const kind = `row ${row.executions === 0 ? "idle" : ""} ${this.marked.has(row) ? "current" : ""}`;
      const attributes = { class: kind, style: `top: ${(first + offset) * rowHeight}px`, onclick: () => this.select(row) };
      return html("div", attributes, html("span", {}, position(row)), html("span", {}, code(row)));
    };
    this.rows.replaceChildren(...this.all.slice(first, first + this.scroller.clientHeight / rowHeight + 21).map(element));
  }
}

class SideBySide {
  constructor(views, select) {
    this.panes = Object.entries(views).map(([name, rows]) => new Pane(name, rows, select));
    const about = "Click a line to see what it comes from, and what it becomes.";
    const panes = html("div", { class: "sides" }, this.panes.map((pane) => pane.element));
    this.element = card({ title: "Side by side", about, kind: "listing" }, panes);
  }

  follow(row) {
    const marked = new Set([...ancestors(row), ...descendants(row)]);
    for (const pane of this.panes) pane.mark(marked);
  }
}
