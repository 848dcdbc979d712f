/** @type {(items: number[], low: number, high: number, less: (a: number, b: number) => boolean) => void} */
function quicksort(items, low, high, less) {
  if (low >= high) return;
  const pivot = items[(low + high) >> 1];
  let i = low, j = high;
  while (i <= j) {
    while (less(items[i], pivot)) i++;
    while (less(pivot, items[j])) j--;
    if (i <= j) {
      const held = items[i];
      items[i++] = items[j];
      items[j--] = held;
    }
  }
  quicksort(items, low, j, less);
  quicksort(items, i, high, less);
}

/** @type {(a: number, b: number) => boolean} */
const greater = (a, b) => a > b;

const size = Number(process.argv[2]);
let seed = 3, checksum = 0;
for (let round = 0; round < Number(process.argv[3]); round++) {
  const numbers = [];
  for (let i = 0; i < size; i++) numbers.push(((seed = (seed * 48271) % 2147483647) % 100000) | 0);
  const items = numbers.map((key, position) => ({ key, position })).sort((a, b) => a.key - b.key);
  quicksort(numbers, 0, size - 1, greater);
  for (let i = 0; i < size; i++) checksum = (checksum * 31 + numbers[i] + items[i].position) % 1000000007;
}
console.log(`checksum: ${checksum}`);
