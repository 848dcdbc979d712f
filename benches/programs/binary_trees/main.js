/** @type {(depth: number, label: number) => object} */
function build(depth, label) {
  if (depth === 0) return null;
  return { left: build(depth - 1, 2 * label), label, right: build(depth - 1, 2 * label + 1) };
}

/** @type {(tree: object) => number} */
function check(tree) {
  return tree === null ? 0 : check(tree.left) + tree.label + check(tree.right);
}

/** @type {(maxDepth: number) => void} */
function main(maxDepth) {
  const longLived = build(maxDepth, 1);
  for (let depth = 4; depth <= maxDepth; depth += 4) {
    const trees = 1 << (maxDepth - depth + 5);
    let total = 0;
    for (let label = 1; label <= trees; label++) total += check(build(depth, label));
    console.log(`${trees} trees of depth ${depth}: ${total}`);
  }
  console.log(`long-lived tree of depth ${maxDepth}: ${check(longLived)}`);
}

main(Number(process.argv[2]));
