// @ts-check
"use strict";

/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
const all = (parent, selector) => Array.from(parent.querySelectorAll(selector));

/** @type {(element: HTMLElement) => string[]} */
const linesOf = (element) => element.dataset.from?.split(" ") ?? [element.id];

/** @type {Map<string, HTMLElement[]>} What came from each source line, by the line's id. */
const made = new Map();
for (const element of all(document, "[data-from]")) {
  for (const id of linesOf(element)) {
    if (!made.has(id)) made.set(id, []);
    made.get(id)?.push(element);
  }
}
const linked = all(document, "[data-number]").filter((line) => made.has(line.id));
linked.forEach((line) => line.classList.add("linked"));

let picked = "";

/**
 * Scrolls to the first lit place, or with `onward` to the next one out of sight.
 * @param {HTMLElement} sheet
 * @param {boolean} onward
 */
function reveal(sheet, onward) {
  const own = all(sheet, ".own");
  const lit = own.length ? own : all(sheet, ".within");
  const bottom = sheet.scrollTop + sheet.clientHeight;
  const target = (onward && lit.find((element) => element.offsetTop > bottom)) || lit[0];
  if (target && (target.offsetTop < sheet.scrollTop || target.offsetTop > bottom - 40)) {
    sheet.scrollTop = target.offsetTop - sheet.clientHeight / 4;
  }
}

/**
 * @param {string} id A source line.
 * @param {Element | null} still The sheet that the reader is looking at, which must not move.
 */
function pick(id, still) {
  const line = document.getElementById(id);
  if (!line?.dataset.number) return;
  all(document, ".sheet :is(.own, .within)").forEach((lit) => lit.classList.remove("own", "within"));
  for (const element of [line, ...(made.get(id) ?? [])]) {
    element.classList.add(linesOf(element)[0] === id ? "own" : "within");
  }
  all(document, ".sheet").forEach((sheet) => sheet === still || reveal(sheet, id === picked));
  picked = id;
  history.replaceState(null, "", `#${id}`);
}

for (const sheet of all(document, ".sheet")) {
  sheet.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement) pick(linesOf(target)[0], sheet);
  });
}

for (const section of all(document, "section")) {
  const [buttons, sheets] = [all(section, "button"), all(section, ".sheet")];
  buttons.forEach((button, top) => button.addEventListener("click", () => {
    buttons.forEach((other) => other.setAttribute("aria-pressed", String(other === button)));
    sheets.forEach((sheet, index) => (sheet.hidden = index !== top));
    reveal(sheets[top], false);
  }));
}

addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const next = step && linked[linked.findIndex((line) => line.id === picked) + step];
  if (!next) return;
  event.preventDefault();
  pick(next.id, null);
});

addEventListener("hashchange", () => pick(location.hash.slice(1), null));
pick(location.hash.slice(1), null);
