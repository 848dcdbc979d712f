/** @type {(count: number, seed: number) => number[]} */
function letters(count, seed) {
  const out = [];
  for (let i = 0; i < count; i++) out.push((seed = (seed * 48271) % 2147483647) & 3);
  return out;
}

/** @type {(a: number[], b: number[]) => number} */
function editDistance(a, b) {
  const table = Array.from({ length: a.length + 1 }, () => new Array(b.length + 1).fill(0));
  for (let j = 0; j <= b.length; j++) table[0][j] = j;
  for (let i = 1; i <= a.length; i++) {
    table[i][0] = i;
    for (let j = 1; j <= b.length; j++)
      table[i][j] = Math.min(table[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1), table[i - 1][j] + 1, table[i][j - 1] + 1);
  }
  return table[a.length][b.length];
}

/** @type {(items: number[], capacity: number) => number} */
function knapsack(items, capacity) {
  const best = new Array(capacity + 1).fill(0);
  for (let i = 0; i < items.length; i++) {
    const weight = items[i] + (i % 7) + 1, worth = items[i] * 3 + (i % 11);
    for (let room = capacity; room >= weight; room--) best[room] = Math.max(best[room], best[room - weight] + worth);
  }
  return best[capacity];
}

const size = Number(process.argv[2]);
let total = 0;
for (let round = 1; round <= Number(process.argv[3]); round++) {
  const a = letters(size, round);
  total += editDistance(a, letters(size, round + 1000)) + knapsack(a, size);
}
console.log(`total: ${total}`);
