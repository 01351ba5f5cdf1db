// Puts the page together. Its address says what is shown, as in #kernel=1&view=Source&line=28.

const profile = JSON.parse(document.getElementById("profile").textContent);

function kernelTable() {
  const row = (kernel, index) => [
    html("a", { href: `#kernel=${index}`, title: kernel.kernel }, kernel.name),
    ...[kernel.launches, kernel.warp_instructions, kernel.registers].map(grouped),
    percent(kernel.occupancy),
    spillBytes(kernel) > 0 ? bytes(spillBytes(kernel)) : "–",
  ];
  const headings = [counted(profile.kernels.length, "kernel"), "launches", "warp instructions", "registers", "occupancy", "spill traffic"];
  return html("nav", { class: "card" }, table(headings, profile.kernels.map(row)));
}

function title(kernel) {
  const shape = `${dimensions(kernel.grid)} blocks of ${dimensions(kernel.block)} threads`;
  const launches = kernel.launches === 1 ? shape : `${grouped(kernel.launches)} launches, the first with ${shape}`;
  return html("div", {}, html("h1", {}, kernel.name), note(`as ${kernel.allocator} allocates it · ${kernel.module} · ${kernel.architecture} · ${launches}`));
}

function showKernel() {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const index = Math.max(0, profile.kernels.findIndex((_, each) => `${each}` === place.kernel));
  const kernel = profile.kernels[index];
  const main = document.getElementById("kernel");
  if (!kernel) return main.replaceChildren(empty("No kernel was profiled."));

  document.title = `${kernel.name} · ptxemu profile`;
  document.querySelectorAll("nav tr:has(a)").forEach((row, each) => row.classList.toggle("current", each === index));
  const moved = (to) => history.replaceState(null, "", `#${new URLSearchParams({ kernel: index, ...to })}`);
  const listing = kernel.instructions.line && new Listing(kernel, place, moved);
  main.replaceChildren(title(kernel), tiles(kernel), listing?.element ?? "", listing?.sides.element ?? "", cards(kernel));
  listing?.start();
}

document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

filled(document.getElementById("kernels"), {}, [
  profile.fault !== null && card({ title: "A fault cut this run short", about: profile.fault, kind: "fault" }),
  profile.kernels.length > 1 && kernelTable(),
]);
addEventListener("hashchange", showKernel);
showKernel();
