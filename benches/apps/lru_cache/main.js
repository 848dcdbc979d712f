/** @typedef {{body: string, expires: number}} Page */
/** @typedef {{key: string, page: Page, previous: Link, next: Link}} Link */

const CAPACITY = 5000;
/** @type {Map<string, Link>} */
const nodes = new Map();
/** @type {Link} */
const ends = { key: "", page: { body: "", expires: 0 }, previous: null, next: null };
ends.previous = ends.next = ends;
let hits = 0, evictions = 0;

/** @type {(node: Link) => void} */
function unlink(node) {
  node.previous.next = node.next;
  node.next.previous = node.previous;
}

/** @type {(node: Link) => void} */
function linkFirst(node) {
  node.previous = ends;
  node.next = ends.next;
  ends.next.previous = node;
  ends.next = node;
}

/** @type {(key: string, now: number) => Page | undefined} */
function lookup(key, now) {
  const node = nodes.get(key);
  if (!node || node.page.expires <= now) return undefined;
  unlink(node);
  linkFirst(node);
  hits++;
  return node.page;
}

/** @type {(key: string, page: Page) => void} */
function put(key, page) {
  let node = nodes.get(key);
  if (node) {
    unlink(node);
  } else if (nodes.size < CAPACITY) {
    node = { key, page, previous: ends, next: ends };
  } else {
    unlink((node = ends.previous));
    nodes.delete(node.key);
    evictions++;
  }
  node.key = key;
  node.page = page;
  nodes.set(key, node);
  linkFirst(node);
}

let seed = 5, served = 0;
for (let now = 0, requests = Number(process.argv[2]); now < requests; now++) {
  seed = ((seed * 48271) % 2147483647) | 0;
  const user = ((seed / 10) | 0) % (seed % 10 < 8 ? 2000 : 100000), key = `/profiles/${user}`;
  let page = lookup(key, now);
  if (!page) put(key, (page = { body: `<h1>User ${user}</h1> at ${now}`, expires: now + 50000 }));
  served += page.body.length;
}
console.log(`${hits} hits, ${evictions} evictions, ${served} bytes`);
