// Acts on the page as a reader would, for the tests in `page.rs`. It follows the page's own script.

const find = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => find(selector).map((it) => it.textContent);
const NATIVE = "#native .sheet:not([hidden])";

const line = (text) => find("[data-number]").find((it) => it.textContent.includes(text));
const press = (key, target = window) => target.dispatchEvent(new KeyboardEvent("keydown", { key }));
const navigation = () => new Promise((done) => addEventListener("hashchange", done, { once: true }));

function isInSight(element) {
  const { top, bottom } = element.closest(".sheet").getBoundingClientRect();
  const own = element.getBoundingClientRect();
  const covered = element.matches("h2") ? 0 : (element.closest("article")?.firstChild.offsetHeight ?? 0);
  return own.top >= top + covered - 1 && own.top < bottom;
}

function choose(pane, text) {
  const [select] = find(`${pane} select`);
  select.value = [...select.options].find((it) => it.text.includes(text)).value;
  select.dispatchEvent(new Event("change"));
}

const lit = () => ({
  source: texts("#source .own"),
  ir: texts("#ir .own").join(""),
  irWithin: texts("#ir .within").join(""),
  own: texts(`${NATIVE} .own`).join("\n"),
  within: texts(`${NATIVE} .within`).join("\n"),
  showsLoop: find(`${NATIVE} :is(.own, .within)[style]:not(.cold)`).some(isInSight),
  showsLine: find("#source .own").some(isInSight),
  status: texts("footer")[0],
  hash: location.hash,
});

function pickLine(text) {
  line(text).click();
  return lit();
}

/** The least contrast of any text against what is behind it, by the formula of WCAG 2. */
function leastContrast() {
  const luminance = (colour) => {
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const contrast = (element, part) => {
    const { color, opacity } = getComputedStyle(element, part);
    const [one, other] = [color, behind(element)].map((colour) => luminance(colour) + 0.05);
    return opacity * Math.max(one / other, other / one);
  };
  const numbers = find("[data-number]").map((it) => contrast(it, "::before"));
  return Math.min(...numbers, ...find("body, body :not(hr)").map((it) => contrast(it)));
}

const scenes = {
  picking() {
    const seen = { title: document.title, lines: texts("[data-number]"), foreign: texts("img, b") };
    seen.opened = lit();
    seen.clicked = pickLine("n * n * n");
    find("#native button").at(-1).click();
    seen.mir = lit();
    find(`${NATIVE} [data-from^=L5]`)[0].click();
    seen.back = lit();
    press("ArrowDown");
    seen.next = lit();
    return seen;
  },

  async calculator() {
    const seen = { functions: texts("#source option"), compiled: texts("#native option") };
    seen.loopLines = texts("#source .loop").map((text) => text.trim().slice(0, 12));
    seen.tailLoop = pickLine("while let [(Sign(sign)");
    seen.tailCall = pickLine("calculate(formula, variables.or");
    seen.noCode = pickLine("/// How tightly");
    press("ArrowDown");
    seen.down = lit();
    pickLine("/// How tightly");
    press("ArrowUp");
    seen.up = lit();
    choose("#source", "lex.loop2");
    seen.chosen = lit();
    seen.function = pickLine("fn lex(");

    const unseen = new Set(find(`${NATIVE} :is(.own, .within)`));
    for (let turn = 0; turn < 200 && unseen.size; turn++) {
      for (const element of [...unseen].filter(isInSight)) unseen.delete(element);
      line("fn lex(").click();
    }
    seen.neverShown = unseen.size;

    seen.stages = [];
    for (const tab of find("#native button")) {
      tab.click();
      const links = find(`${NATIVE} a`);
      const target = (link) => document.getElementById(link.hash.slice(1));
      const link = links.find((it) => target(it).matches(".cold"));
      link.scrollIntoView();
      link.click();
      await navigation();
      const arrives = isInSight(target(link));
      history.back();
      await navigation();
      seen.stages.push({
        arrives,
        returns: isInSight(link),
        callsAreLinks: links.some((it) => it.textContent === "parse" && target(it).matches("article")),
        broken: links.filter((it) => !target(it)?.textContent.includes(it.textContent)).length,
        nests: find(`${NATIVE} [style="--depth:2"]`).length > 0,
      });
    }
    choose("#native", "evaluate");
    await navigation();
    seen.headings = find(`${NATIVE} h2`).filter(isInSight).map((it) => it.textContent);
    return seen;
  },

  layout() {
    const width = (pane) => find(pane)[0].offsetWidth;
    const cutSheets = () => find(".sheet").filter((it) => it.scrollWidth > it.clientWidth).length;
    const seen = { window: innerWidth, cutSheets: cutSheets(), widths: [width("#native")] };
    const [across, upright] = find("hr");
    upright.dispatchEvent(new PointerEvent("pointerdown"));
    dispatchEvent(new PointerEvent("pointermove", { clientX: innerWidth / 4 }));
    dispatchEvent(new PointerEvent("pointerup"));
    dispatchEvent(new PointerEvent("pointermove", { clientX: innerWidth / 2 }));
    seen.widths.push(width("#native"));
    seen.cutSheets += cutSheets();
    const height = find("#source")[0].offsetHeight;
    press("ArrowDown", across);
    seen.grows = find("#source")[0].offsetHeight > height;
    seen.contrasts = ["light", "dark"].flatMap((scheme) =>
      ["fn lex(", "text ++= "].map((text) => {
        document.documentElement.style.colorScheme = scheme;
        pickLine(text);
        return leastContrast();
      }),
    );
    return seen;
  },

  opened: lit,
  forth: () => ({ definition: pickLine(": SQUARES"), loop: pickLine("0 DO") }),
};

/** Plays a scene, and leaves what it saw, in hex, as the only text of the page. */
async function play(scene) {
  const seen = await (async () => scenes[scene]())().catch((error) => ({ error: error.stack }));
  const bytes = [...new TextEncoder().encode(JSON.stringify(seen))];
  document.documentElement.textContent = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
play(new URLSearchParams(location.search).get("scene"));
