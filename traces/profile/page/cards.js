// A kernel's headline figures, and a card for each of its metrics.

const dimensions = (extents) => extents.filter((extent, axis) => axis === 0 || extents.slice(axis).some((e) => e > 1)).join("×");

function tiles(kernel) {
  const tile = (name, figure, about, hue = "") =>
    html("div", { class: `tile ${hue}` }, note(name), html("b", {}, figure), note(about));
  const spilled = spillBytes(kernel);
  const moved = `${bytes(kernel.spill_load_bytes)} in, ${bytes(kernel.spill_store_bytes)} out`;
  const lanes = `${grouped(kernel.active_lanes ?? 0)} of 32 lanes active`;
  return html("div", { class: "tiles" }, [
    tile("Registers", grouped(kernel.registers), kernel.pressure === null ? "a thread" : `the input needs ${kernel.pressure}`),
    tile("Occupancy", percent(kernel.occupancy), `${counted(kernel.blocks_per_sm, "block")} on an SM`),
    tile("Spill traffic", spilled ? bytes(spilled) : "none", spilled ? moved : "no spill code ran", spilled ? "spill" : ""),
    tile("Warp instructions", brief(kernel.warp_instructions), lanes),
    tile("Live over allocated", percent(kernel.utilisation), `${grouped(kernel.mean_live)} live on average`),
    tile("Register reads", brief(kernel.reads), `and ${brief(kernel.writes)} writes`),
  ]);
}

function capsCard({ caps, registers }) {
  const heading = { title: "Against the register cap", about: "The same launches, allocated and run at each cap." };
  if (caps.length === 0) {
    return card(heading, empty("No other caps were run, as with --no-sweep, exec, a module that was allocated already, or a run that failed."));
  }
  const tip = (index) => {
    const cap = caps[index];
    return `cap ${cap.maxreg}: ${counted(cap.registers, "register")}\n${percent(cap.occupancy)} occupancy, ${counted(cap.blocks_per_sm, "block")}
spills load ${bytes(cap.spill_load_bytes)} and store ${bytes(cap.spill_store_bytes)}`;
  };
  const series = (name, hue, key) => ({ name, hue, values: caps.map((cap) => cap[key]) });
  const lines = [series("occupancy", "main", "occupancy")];
  const bars = [series("spill loads", "spill", "spill_load_bytes"), series("spill stores", "store", "spill_store_bytes")];
  const shared = { labels: caps.map((cap) => `${cap.maxreg}`), tip, marked: caps.findIndex((cap) => cap.registers === registers) };
  return card(
    heading,
    chart({ ...shared, lines, format: percent, top: 1, height: 104 }),
    chart({ ...shared, bars, format: bytes, height: 150, axis: shared.marked < 0 ? "cap" : "cap (this run's is shaded)" }),
    legend([...lines, ...bars]),
  );
}

function heatCard({ by_warp, by_register }) {
  const heading = { title: "Warp by register", about: "Accesses by each warp slot, summed over the SMs.", kind: "wide" };
  const warps = by_warp.map((warp, slot) => ({ ...warp, slot })).filter((warp) => sum(warp.reads) + sum(warp.writes) > 0);
  if (warps.length === 0) return card(heading, empty("No register was accessed."));
  const describe = ({ reads, writes }, reg) => `R${reg}\n${counted(reads[reg], "read")}, ${counted(writes[reg], "write")}`;
  const measures = {
    Both: (warp) => warp.reads.map((reads, reg) => reads + warp.writes[reg]),
    Reads: (warp) => warp.reads,
    Writes: (warp) => warp.writes,
  };
  const content = html("div");
  const show = (name) => {
    press(controls, name);
    const map = heatMap({
      rows: warps.map((warp) => ({ label: `warp ${warp.slot}`, values: measures[name](warp) })),
      columnLabel: (reg) => `R${reg}`,
      hue: name === "Writes" ? "write" : "main",
      tip: (row, reg) => `warp ${warps[row].slot}, ${describe(warps[row], reg)}`,
      totalTip: (reg) => `all warps, ${describe(by_register, reg)}`,
    });
    content.replaceChildren(...map);
  };
  const controls = choice(Object.keys(measures), "Both", show);
  show("Both");
  return card({ ...heading, controls }, content);
}

function binned(bins) {
  const label = ({ from }, index) => {
    const next = bins[index + 1]?.from;
    return next === from + 1 ? `${from}` : `${from === 1024 ? "1K" : from}+`;
  };
  return { labels: bins.map(label), counts: bins.map((bin) => bin.values), unit: "value" };
}

function readsCard({ reads_per_value, dead_writes, writes }) {
  const about = `${share(reads_per_value[1].values, writes)} are read once, and ${share(dead_writes, writes)} never.`;
  return card({ title: "Reads per value", about }, histogram({ ...binned(reads_per_value), hue: "main", axis: "reads" }));
}

function lifetimesCard({ lifetimes, read_once_within_3, writes }) {
  const about = `${share(read_once_within_3, writes)} of all values are read once, within 3 instructions.`;
  const axis = "instructions from the write to the last read";
  return card({ title: "Lifetimes", about }, histogram({ ...binned(lifetimes), hue: "write", axis }));
}

function liveCard({ by_live, mean_live, registers }) {
  const about = `An instruction finds ${grouped(mean_live)} of the ${registers} live, on average.`;
  const labels = by_live.map((_, count) => `${count}`);
  const bars = histogram({ labels, counts: by_live, hue: "live", unit: "warp instruction", axis: "live registers" });
  return card({ title: "Live registers", about }, bars);
}

function cacheCard({ caches, cache, reads, writes }) {
  const about = `${counted(cache.entries, "entry", "entries")} a thread would remove ${share(cache.reads_removed, reads)} of reads and ${share(cache.writes_removed, writes)} of writes.`;
  const series = (name, hue, key, whole) => ({ name, hue, values: caches.map((each) => each[key] / Math.max(whole, 1)) });
  const lines = [
    series("writes, if dead values are dropped", "live", "writes_removed_with_liveness", writes),
    series("writes", "write", "writes_removed", writes),
    series("reads", "main", "reads_removed", reads),
  ];
  const tip = (entries) =>
    [`${counted(entries, "entry removes", "entries remove")}`, ...lines.map((line) => `${percent(line.values[entries])} of ${line.name}`)].join("\n");
  const labels = caches.map((each) => `${each.entries}`);
  const curves = chart({ labels, lines, format: percent, top: 1, tip, marked: cache.entries, axis: "entries" });
  return card({ title: "A register-file cache", about }, curves, legend(lines.toReversed()));
}

function compressionCard({ compression }) {
  const kinds = [
    { name: "uniform", hue: "live" },
    { name: "1-byte deltas", hue: "main" },
    { name: "2-byte deltas", hue: "write" },
    { name: "incompressible", hue: "rest" },
  ];
  const stack = (name, { writes, by_delta_bytes, ratio }) => {
    if (writes === 0) return html("div", {}, name, note("There were none."));
    const part = (count, kind) => {
      const tip = `${kinds[kind].name}\n${counted(count, "write")}, ${share(count, writes)}`;
      return count > 0 && html("i", { class: kinds[kind].hue, style: `flex: ${count}`, "data-tip": tip });
    };
    const bar = html("div", { class: "stack" }, by_delta_bytes.map(part));
    return html("div", {}, name, note(`${counted(writes, "write")}, which shrink ${grouped(ratio)} times`), bar);
  };
  const heading = { title: "Compressibility", about: "A write as its first lane's value and the others' differences." };
  return card(heading, stack("Whole warps", compression.whole), stack("Divergent writes", compression.divergent), legend(kinds));
}

function trafficCard({ local }) {
  const kinds = { Spill: local.spills, "Own array": local.own, "Shared spill": local.shared_spills };
  const rows = Object.entries(kinds).flatMap(([name, traffic]) =>
    Object.entries(traffic)
      .filter(([, moved]) => moved.instructions > 0)
      .map(([way, moved]) => [`${name} ${way}`, grouped(moved.instructions), bytes(moved.bytes), moved.sectors ? grouped(moved.sectors) : "–"]),
  );
  const heading = { title: "Local traffic", about: "A 32-byte sector holds one word of eight lanes." };
  return card(heading, rows.length ? table(["", "instructions", "bytes", "sectors"], rows) : empty("Nothing went to local memory."));
}

function banksCard({ bank_designs, reads }) {
  const row = (design, index) => {
    const { reads: read, writes: written } = design.by_bank;
    const tip = (bank) => `bank ${bank}\n${counted(read[bank], "read")}, ${counted(written[bank], "write")}`;
    return [
      design.design + (index === 0 ? " (this GPU)" : ""),
      design.mapping,
      grouped(design.banks),
      grouped(design.conflicts),
      grouped(design.conflicts_without_reuse),
      design.reuse_cache === "none" ? "no cache" : share(design.reuse_hits, reads),
      sparkBars(read.map((count, bank) => count + written[bank]), tip),
    ];
  };
  const about = "Extra cycles that the busiest bank needs. The allocator does not number registers to avoid them.";
  const headings = ["design", "mapping", "banks", "conflicts", "without reuse", "reads reused", "accesses by bank"];
  return card({ title: "Bank conflicts", about, kind: "whole" }, table(headings, bank_designs.map(row), 0));
}

function cards(kernel) {
  const all = [capsCard, heatCard, readsCard, lifetimesCard, liveCard, cacheCard, compressionCard, trafficCard, banksCard];
  return html("div", { class: "cards" }, all.map((make) => make(kernel)));
}
