/** @typedef {{left: Tree | null, right: Tree | null, count: number, byte: number}} Tree */
/** @typedef {{bits: number, length: number}} Code */

/** @type {(writer: {bytes: number[], pending: number, count: number}, code: Code) => void} */
function write(writer, code) {
  writer.pending |= code.bits << writer.count;
  for (writer.count += code.length; writer.count >= 8; writer.count -= 8, writer.pending >>= 8) writer.bytes.push(writer.pending & 255);
}

/** @type {(reader: {bytes: number[], position: number}) => number} */
const readBit = (reader) => (reader.bytes[reader.position >> 3] >> (reader.position++ & 7)) & 1;

/** @type {(queue: Tree[]) => Tree} */
function popMin(queue) {
  let least = 0;
  for (let i = 1; i < queue.length; i++) if (queue[i].count < queue[least].count) least = i;
  return queue.splice(least, 1)[0];
}

/** @type {(file: number[]) => Tree} */
function build(file) {
  const counts = Array(256).fill(0);
  for (const byte of file) counts[byte]++;
  const queue = counts.map((count, byte) => ({ left: null, right: null, count, byte })).filter((leaf) => leaf.count > 0);
  while (queue.length > 1) {
    const left = popMin(queue), right = popMin(queue);
    queue.push({ left, right, count: left.count + right.count, byte: 0 });
  }
  return queue[0];
}

/** @type {(tree: Tree, code: Code, codes: Code[]) => void} */
function assign(tree, code, codes) {
  if (!tree.left) {
    codes[tree.byte] = code;
    return;
  }
  assign(tree.left, { bits: code.bits, length: code.length + 1 }, codes);
  assign(tree.right, { bits: code.bits | (1 << code.length), length: code.length + 1 }, codes);
}

/** @type {(file: number[], tree: Tree) => number[]} */
function pack(file, tree) {
  const codes = Array(256).fill({ bits: 0, length: 0 }), writer = { bytes: [], pending: 0, count: 0 };
  assign(tree, { bits: 0, length: 0 }, codes);
  for (const byte of file) write(writer, codes[byte]);
  write(writer, { bits: 0, length: 7 });
  return writer.bytes;
}

/** @type {(bytes: number[], tree: Tree, length: number) => number[]} */
function unpack(bytes, tree, length) {
  const reader = { bytes, position: 0 }, file = [];
  while (file.length < length) {
    let node = tree;
    while (node.left) node = readBit(reader) ? node.right : node.left;
    file.push(node.byte);
  }
  return file;
}

let seed = 9, size = 0, intact = 0;
for (let files = Number(process.argv[2]); files > 0; files--) {
  const file = [];
  for (let i = 0; i < 20000; i++) {
    seed = ((seed * 48271) % 2147483647) | 0;
    file.push(32 + ((((seed % 96) * (((seed / 96) | 0) % 96) * (((seed / 9216) | 0) % 96)) / 9216) | 0));
  }
  const tree = build(file), packed = pack(file, tree);
  size += packed.length;
  if (unpack(packed, tree, file.length).every((byte, i) => byte === file[i])) intact++;
}
console.log(`${intact} files intact, packed into ${size} bytes`);
