// Elements and numbers. The profile's text enters the page only through `filled`, as text nodes and attribute values.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const most = (numbers) => numbers.reduce((best, number) => Math.max(best, number), 0);
const indices = (count) => [...Array(count).keys()];
const spillBytes = (counts) => counts.spill_load_bytes + counts.spill_store_bytes;

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 }).format;
const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;
const percent = new Intl.NumberFormat("en-US", { style: "percent" }).format;
const counted = (count, one, many = `${one}s`) => `${grouped(count)} ${count === 1 ? one : many}`;
const fileName = (path) => path.split(/[/\\]/).pop();

// Never rounds to 0% or to 100%.
function share(part, whole) {
  if (whole === 0) return "–";
  const text = percent(part / whole);
  return part === 0 || part === whole ? text : ({ "0%": "under 1%", "100%": "over 99%" }[text] ?? text);
}

function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${brief(count / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

const note = (...text) => html("p", { class: "note" }, text);
const empty = (text) => html("p", { class: "empty" }, text);

function card({ title, about, controls = null, kind = "" }, ...content) {
  const heading = html("div", { class: "heading" }, html("div", {}, html("h2", {}, title), note(about)), controls);
  return html("section", { class: `card ${kind}` }, heading, content);
}

function table(headings, rows, current = -1) {
  const line = (tag, cells, kind) => html("tr", { class: kind }, cells.map((cell) => html(tag, {}, cell)));
  const body = rows.map((cells, index) => line("td", cells, index === current ? "current" : ""));
  return html("div", { class: "scrolls" }, html("table", {}, line("th", headings, ""), body));
}

// Buttons of which one is pressed.
function choice(names, chosen, choose) {
  const button = (name) => html("button", { type: "button", onclick: () => choose(name) }, name);
  const element = html("div", { class: "choice" }, names.map(button));
  press(element, chosen);
  return element;
}

function press(group, name) {
  for (const button of group.querySelectorAll("button")) button.ariaPressed = button.textContent === name;
}

// Whatever has a data-tip shows it beside the pointer.
document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const tip = document.getElementById("tip");
  tip.textContent = target.closest?.("[data-tip]")?.dataset.tip ?? "";
  tip.hidden = tip.textContent === "";
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${clientY + (clientY + tip.offsetHeight + 24 > innerHeight ? -tip.offsetHeight - 10 : 16)}px`;
});
