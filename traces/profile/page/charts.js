// Charts as SVG. A series is {name, hue, values}, and its hue is a class of page.css.

// The least of 1, 2, 4, 6, 8 and 10 times a power of ten that holds the value. Each halves neatly.
function roundedUp(value) {
  if (value === 0) return 2;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((factor) => factor * power >= value);
}

// Labels every so many places, so that they do not collide.
const labelStep = (room, needed) => 2 ** Math.max(0, Math.ceil(Math.log2(needed / room)));

function legend(series) {
  return html("div", { class: "legend" }, series.map(({ name, hue }) => html("span", {}, html("i", { class: hue }), name)));
}

// Stacked bars and lines over a row of labels. `tip(index)` describes a column, and `marked` shades one.
function chart({ labels, bars = [], lines = [], format, top, tip, marked = -1, height = 170, axis = "" }) {
  const width = 420;
  const [left, right, above, floor] = [52, width - 6, 8, height - (axis ? 36 : 20)];
  const stacked = (count, index) => sum(bars.slice(0, count).map((series) => series.values[index]));
  top ??= roundedUp(most(labels.map((_, index) => stacked(bars.length, index))));
  const room = (right - left) / labels.length;
  const x = (index) => left + room * (index + 0.5);
  const y = (value) => floor - ((floor - above) * value) / top;
  const thickness = Math.min(room * 0.72, 34);
  const step = labelStep(room, 5 * most(labels.map((label) => label.length)) + 10);

  const level = (value) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ];
  const bar = ({ hue, values }, order) =>
    values.map((value, index) => {
      const place = { x: x(index) - thickness / 2, y: y(stacked(order + 1, index)) };
      return svg("rect", { class: `fill ${hue}`, ...place, width: thickness, height: floor - y(value), rx: 1.5 });
    });
  const line = ({ hue, values }) => [
    svg("polyline", { class: `stroke ${hue}`, points: values.map((value, index) => `${x(index)},${y(value)}`).join(" ") }),
    room > 10 && values.map((value, index) => svg("circle", { class: `fill ${hue}`, cx: x(index), cy: y(value), r: 2.8 })),
  ];
  const column = (label, index) => [
    index % step === 0 && svg("text", { x: x(index), y: floor + 15, "text-anchor": "middle" }, label),
    svg("rect", {
      class: index === marked ? "band marked" : "band",
      x: x(index - 0.5),
      width: room,
      height: floor,
      "data-tip": tip(index),
    }),
  ];
  const caption = svg("text", { x: (left + right) / 2, y: height - 3, "text-anchor": "middle" }, axis);
  const parts = [[0, top / 2, top].map(level), bars.map(bar), lines.map(line), labels.map(column), caption];
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" }, parts);
}

// Each count as a share of them all.
function histogram({ labels, counts, hue, unit, axis }) {
  const total = sum(counts);
  if (total === 0) return empty(`There were no ${unit}s.`);
  const tip = (index) => `${labels[index]} ${axis}\n${counted(counts[index], unit)}, ${share(counts[index], total)}`;
  return chart({ labels, bars: [{ hue, values: counts.map((count) => count / total) }], format: percent, tip, axis });
}

// Rows are {label, values}. The columns' totals stand above them as bars.
function heatMap({ rows, columnLabel, hue, tip, totalTip }) {
  const columns = indices(rows[0].values.length);
  const [width, left, above] = [880, 58, 70];
  const across = (width - left) / columns.length;
  const down = Math.min(92, Math.max(184 / rows.length, 4));
  const gap = Math.min(across, down) > 5 ? 1 : 0;
  const floor = above + down * rows.length;
  const hottest = most(rows.map((row) => most(row.values)));
  const totals = columns.map((column) => sum(rows.map((row) => row.values[column])));
  const highest = Math.max(most(totals), 1);
  const x = (column) => left + across * column;

  const total = (column) => {
    const height = ((above - 8) * totals[column]) / highest;
    const box = { x: x(column), y: above - 6 - height, width: across - gap, height };
    return svg("rect", { class: "cell fill rest", ...box, "data-tip": totalTip(column) });
  };
  const row = ({ label, values }, index) => [
    index % labelStep(down, 13) === 0 &&
      svg("text", { x: left - 7, y: above + down * (index + 0.5) + 4, "text-anchor": "end" }, label),
    values.map((value, column) =>
      svg("rect", {
        class: `cell fill ${value === 0 ? "rest" : hue}`,
        "fill-opacity": 0.12 + (value === 0 ? 0 : 0.88 * Math.sqrt(value / hottest)),
        x: x(column),
        y: above + down * index,
        width: across - gap,
        height: down - gap,
        "data-tip": tip(index, column),
      }),
    ),
  ];
  const label = (column) =>
    column % labelStep(across, 32) === 0 &&
    svg("text", { x: x(column + 0.5), y: floor + 14, "text-anchor": "middle" }, columnLabel(column));
  const ramp = html("i", { class: `ramp ${hue}` });
  const all = svg("text", { x: left - 7, y: above - 10, "text-anchor": "end" }, "all");
  const parts = [all, columns.map(total), rows.map(row), columns.map(label)];
  return [
    svg("svg", { viewBox: `0 0 ${width} ${floor + 20}`, role: "img", class: "heat" }, parts),
    html("div", { class: "legend" }, html("span", {}, "0", ramp, `${grouped(hottest)}, on a square-root scale`)),
  ];
}

// Small bars for a table's cell.
function sparkBars(values, tip) {
  const [top, room] = [Math.max(most(values), 1), 200 / values.length];
  const bar = (value, index) => {
    const box = { x: room * index, y: 20 - (20 * value) / top, width: room * 0.88, height: (20 * value) / top };
    return svg("rect", { class: "fill main", ...box, "data-tip": tip(index) });
  };
  return svg("svg", { class: "spark", viewBox: "0 0 200 20" }, values.map(bar));
}
