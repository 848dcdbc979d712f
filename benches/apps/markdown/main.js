/** @typedef {{kind: string, level: number, lines: string[]}} Block */

const WORDS = ["the", "compiler", "*quickly*", "reads", "`a<b`", "every", "line", "R&D", "and", "writes",
  "*bold*", "pages", "of", "`code`", "documentation", "today"];
const STARTS = ["# ", "### ", "- ", "- ", "> ", "", "", "  ", "", "\n"];
let seed = 3;

/** @type {() => number} */
const next = () => (seed = ((seed * 48271) % 2147483647) | 0);

/** @type {() => string} */
function generate() {
  let page = "";
  for (let line = 0; line < 200; line++) {
    const start = STARTS[next() % 10], words = [];
    for (let left = 3 + (next() % 9); left > 0; left--) words.push(WORDS[next() % 16]);
    page += `${start}${words.join(" ")}\n`;
  }
  return page;
}

/** @type {(page: string) => Block[]} */
function parse(page) {
  const blocks = [];
  let open = null;
  for (const raw of page.split("\n")) {
    const line = raw.trim();
    if (line === "") {
      open = null;
      continue;
    }
    const kind = line.startsWith("#") ? "heading" : line.startsWith("- ") ? "list" : line.startsWith("> ") ? "quote" : "paragraph";
    const level = kind === "paragraph" ? -1 : line.indexOf(" ");
    if (open?.kind !== kind) blocks.push((open = { kind, level, lines: [] }));
    open.lines.push(line.slice(level + 1));
    if (kind === "heading" || kind === "quote") open = null;
  }
  return blocks;
}

/** @type {(text: string) => string} */
function spans(text) {
  let html = "", from = 0, inEmphasis = false, inCode = false, markup;
  for (let at = 0; at < text.length; at++) {
    switch (text.charCodeAt(at)) {
      case 60: markup = "&lt;"; break;
      case 38: markup = "&amp;"; break;
      case 42: markup = (inEmphasis = !inEmphasis) ? "<em>" : "</em>"; break;
      case 96: markup = (inCode = !inCode) ? "<code>" : "</code>"; break;
      default: continue;
    }
    html += text.slice(from, at) + markup;
    from = at + 1;
  }
  return html + text.slice(from);
}

/** @type {(block: Block) => string} */
function render({ kind, level, lines }) {
  if (kind === "heading") return `<h${level}>${spans(lines[0])}</h${level}>`;
  if (kind === "paragraph") return `<p>${spans(lines.join(" "))}</p>`;
  if (kind === "list") return `<ul>${lines.map((item) => `<li>${spans(item)}</li>`).join("")}</ul>`;
  return `<blockquote>${spans(lines[0])}</blockquote>`;
}

let blocks = 0, size = 0, checksum = 0;
for (let pages = Number(process.argv[2]); pages > 0; pages--) {
  const parsed = parse(generate()), html = parsed.map(render).join("\n");
  blocks += parsed.length;
  size += html.length;
  for (let at = 0; at < html.length >> 4; at++) checksum = (checksum * 31 + html.charCodeAt(16 * at)) % 1000003;
}
console.log(`${blocks} blocks, ${size} bytes, checksum ${checksum}`);
