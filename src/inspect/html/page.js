// The script of the page that `mod.rs` writes, which also describes the attributes that it reads.

/** The height that a sheet's heading covers, with a line to spare. */
const HEADING = 44;

/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
const all = (parent, selector) => Array.from(parent.querySelectorAll(selector));

/** @type {(element: HTMLElement) => string[]} The ids of its source lines, its own first. */
const linesOf = (element) => element.dataset.from?.split(" ") ?? [element.id];

/** @type {(element: HTMLElement) => number} */
const loopDepth = (element) => Number(element.style.getPropertyValue("--depth"));

const sheets = all(document, ".sheet");
const sourceLines = all(document, "[data-number]");
const [outline, compiled] = document.querySelectorAll("select");

/** @type {Map<string, HTMLElement[]>} What came from each source line, by the line's id. */
const made = new Map();
for (const element of all(document, "[data-from]")) {
  for (const id of linesOf(element)) {
    if (!made.has(id)) made.set(id, []);
    made.get(id)?.push(element);
  }
}
for (const line of sourceLines) line.classList.toggle("linked", made.has(line.id));

/** @type {HTMLElement | undefined} */
let picked;

/**
 * How far below the top of a sheet's window an element starts. A heading sticks, so its function counts.
 * @param {HTMLElement} element
 * @param {Element} sheet
 */
function heightIn(element, sheet) {
  const placed = (element.matches("h2") && element.parentElement) || element;
  return placed.getBoundingClientRect().top - sheet.getBoundingClientRect().top;
}

/**
 * Scrolls to an element, unless it is well in sight.
 * @param {HTMLElement} element
 * @param {boolean} [toTop] Whether what follows it matters, so that it should be near the top in any case.
 */
function show(element, toTop = false) {
  const sheet = element.closest(".sheet");
  if (!sheet) return;
  const height = heightIn(element, sheet);
  if (toTop || height < HEADING || height > sheet.clientHeight - HEADING) {
    const margin = toTop ? HEADING : Math.max(HEADING, sheet.clientHeight / 4);
    sheet.scrollTop += height - (element.matches("article, h2") ? 0 : margin);
  }
  if (compiled && sheet.closest("#native")) {
    compiled.value = element.closest("article")?.id.split("-")[1] ?? "";
  }
}

/**
 * Scrolls to the best place that is lit: not cold, and for a loop its body rather than what prepares it.
 * @param {HTMLElement} sheet
 */
function showFirst(sheet) {
  const lit = all(sheet, ".own, .within");
  const warm = lit.filter((element) => !element.matches(".cold"));
  const outside = warm.reduce((least, element) => Math.min(least, loopDepth(element)), Infinity);
  const body = picked?.matches(".loop") ? warm.find((it) => loopDepth(it) > outside) : undefined;
  const first = body ?? warm[0] ?? lit[0];
  if (first) show(first, !sheet.closest("#source"));
}

/**
 * Scrolls to the next lit place that is out of sight, and from the last to the first.
 * @param {HTMLElement} sheet
 */
function showNext(sheet) {
  const lit = all(sheet, ".own, .within");
  const next = lit.find((element) => heightIn(element, sheet) > sheet.clientHeight - 9) ?? lit[0];
  if (next) show(next, !sheet.closest("#source"));
}

/** Says what became of the picked line in the stage that is on top, also if that is nothing. */
function report() {
  if (!picked) return;
  const stage = all(document, "#native [aria-pressed=true]")[0]?.textContent;
  const lit = all(document, "#native .sheet:not([hidden]) div:is(.own, .within):not(.comment, .label)");
  const count = (/** @type {string} */ selector) => lit.filter((it) => it.matches(selector)).length;
  const own = count(".own");
  let outcome = `. Instructions in ${stage}: ${own} of its own and ${lit.length - own} in its body and inlined calls; `;
  outcome += `${count("[style]:not(.cold)")} in loops, ${count(".cold")} cold. Pick it again for the next place.`;
  if (!made.has(picked.id)) outcome = " has no code on this page.";
  else if (!stage) outcome = " is lit in the IR.";
  else if (!lit.length) outcome = ` has no instructions in ${stage}: they were optimised away, or merged into another line's.`;
  all(document, "footer")[0].textContent = `Line ${picked.dataset.number}${outcome}`;
}

/**
 * Lights a source line and all that came from it.
 * @param {HTMLElement | null | undefined} line
 * @param {HTMLElement} [still] The sheet that the reader is looking at, which must not move.
 */
function pick(line, still) {
  if (!line?.dataset.number) return;
  const move = line === picked ? showNext : showFirst;
  picked = line;
  for (const lit of all(document, ".sheet :is(.own, .within)")) lit.classList.remove("own", "within");
  for (const element of [line, ...(made.get(line.id) ?? [])]) {
    element.classList.add(linesOf(element)[0] === line.id ? "own" : "within");
  }
  for (const sheet of sheets) if (sheet !== still && !sheet.hidden) move(sheet);
  const heads = Array.from(outline.options, (option) => option.value);
  outline.value = heads.includes(line.id) ? line.id : "";
  history.replaceState(null, "", `#${line.id}`);
  report();
}

/**
 * Puts a sheet on top of the others of its pane.
 * @param {Element} top
 */
function raise(top) {
  const pane = top.parentElement ?? document;
  all(pane, ".sheet").forEach((sheet, index) => {
    sheet.hidden = sheet !== top;
    all(pane, "button")[index].setAttribute("aria-pressed", String(sheet === top));
  });
  report();
}

/**
 * Goes to a source line, a compiled function, a label or the jump that was followed.
 * @param {string} id
 */
function visit(id) {
  const target = document.getElementById(id);
  const sheet = target?.closest(".sheet");
  if (!target || !sheet) return;
  for (const origin of all(document, ".origin")) origin.classList.remove("origin");
  target.classList.toggle("origin", id.startsWith("jump-"));
  raise(sheet);
  if (target.dataset.number && target !== picked) pick(target);
  else show(target, true);
}

let jumps = 0;
for (const sheet of sheets) {
  sheet.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement) {
      // The browser follows the link. Going back should lead to it.
      target.id ||= `jump-${++jumps}`;
      history.replaceState(null, "", `#${target.id}`);
    } else if (target instanceof HTMLElement) {
      pick(document.getElementById(linesOf(target)[0]), sheet);
    }
  });
}

for (const pane of all(document, "section")) {
  all(pane, "button").forEach((button, index) => {
    const sheet = all(pane, ".sheet")[index];
    button.addEventListener("click", () => {
      raise(sheet);
      showFirst(sheet);
    });
  });
}

outline.addEventListener("change", () => visit(outline.value));
compiled?.addEventListener("change", () => {
  const [target] = all(document, `#native .sheet:not([hidden]) > [id$="-${compiled.value}"]`);
  if (target) location.hash = target.id;
});

addEventListener("keydown", (event) => {
  const focus = document.activeElement;
  if (event.altKey || event.ctrlKey || event.metaKey || focus?.matches("select, hr")) return;
  const index = picked ? sourceLines.indexOf(picked) : -1;
  const hasCode = (/** @type {HTMLElement} */ line) => made.has(line.id);
  if (event.key === "ArrowDown") pick(sourceLines.slice(index + 1).find(hasCode));
  else if (event.key === "ArrowUp") pick(sourceLines.slice(0, Math.max(index, 0)).findLast(hasCode));
  else if (event.key === "Enter" && !focus?.matches("a, button")) pick(picked);
  else return;
  event.preventDefault();
});

/**
 * Lets a divider be dragged, or moved with the arrow keys.
 * @param {HTMLElement} divider
 */
function makeMovable(divider) {
  const { previousElementSibling: before, nextElementSibling: after, parentElement: parent } = divider;
  if (!(before instanceof HTMLElement && after instanceof HTMLElement && parent)) return;
  const setShare = (/** @type {number} */ percent) => {
    const share = Math.min(95, Math.max(5, percent));
    before.style.flexGrow = String(share);
    after.style.flexGrow = String(100 - share);
    divider.setAttribute("aria-valuenow", share.toFixed());
  };
  setShare(Number(getComputedStyle(before).flexGrow));
  /** @type {(event: PointerEvent) => void} */
  const drag = ({ clientX, clientY }) => {
    const { left, top, width, height } = parent.getBoundingClientRect();
    const isRow = getComputedStyle(parent).flexDirection === "row";
    setShare(100 * (isRow ? (clientX - left) / width : (clientY - top) / height));
  };
  divider.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    addEventListener("pointermove", drag);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, () => removeEventListener("pointermove", drag));
  }
  divider.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -5, ArrowUp: -5, ArrowRight: 5, ArrowDown: 5 }[key] ?? 0;
    setShare(Number(before.style.flexGrow) + step);
  });
}
all(document, "hr").forEach(makeMovable);

addEventListener("hashchange", () => visit(location.hash.slice(1)));
visit(location.hash.slice(1) || (all(document, "main")[0].dataset.start ?? ""));
