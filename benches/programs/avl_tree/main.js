/** @typedef {{left: Tree, right: Tree, key: number, height: number} | null} Tree */

/** @type {(tree: Tree) => number} */
const height = (tree) => (tree ? tree.height : 0);

/** @type {(left: Tree, self: Tree, right: Tree) => Tree} */
function node(left, self, right) {
  self.left = left;
  self.right = right;
  self.height = Math.max(height(left), height(right)) + 1;
  return self;
}

/** @type {(left: Tree, self: Tree, right: Tree) => Tree} */
function balanced(left, self, right) {
  const lean = height(left) - height(right);
  if (lean > 1) {
    const a = left.left, b = left.right;
    if (height(b) <= height(a)) return node(a, left, node(b, self, right));
    return node(node(a, left, b.left), b, node(b.right, self, right));
  }
  if (lean < -1) {
    const a = right.left, b = right.right;
    if (height(a) <= height(b)) return node(node(left, self, a), right, b);
    return node(node(left, self, a.left), a, node(a.right, right, b));
  }
  return node(left, self, right);
}

/** @type {(tree: Tree, key: number) => Tree} */
function insert(tree, key) {
  if (!tree) return { left: null, right: null, key, height: 1 };
  if (key < tree.key) return balanced(insert(tree.left, key), tree, tree.right);
  if (key > tree.key) return balanced(tree.left, tree, insert(tree.right, key));
  return tree;
}

/** @type {(tree: Tree, key: number) => boolean} */
function has(tree, key) {
  while (tree && tree.key !== key) tree = key < tree.key ? tree.left : tree.right;
  return tree !== null;
}

const size = Number(process.argv[2]);
let seed = 1, found = 0, tallest = 0;
for (let round = 0; round < Number(process.argv[3]); round++) {
  let tree = null;
  for (let i = 0; i < size; i++) {
    seed = ((seed * 48271) % 2147483647) | 0;
    tree = insert(tree, seed % (4 * size));
    if (has(tree, ((seed / 7) | 0) % (4 * size))) found++;
  }
  tallest = Math.max(tallest, height(tree));
}
console.log(`found ${found}, height ${tallest}`);
