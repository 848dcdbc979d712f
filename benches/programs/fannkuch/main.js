/** @type {(items: number[], low: number, high: number) => void} */
function reverseBetween(items, low, high) {
  for (; low < high; low++, high--) {
    const held = items[low];
    items[low] = items[high];
    items[high] = held;
  }
}

/** @type {(n: number, rounds: number) => void} */
function main(n, rounds) {
  let checksum = 0, most = 0;
  const stack = new Int32Array(n), order = new Int32Array(n);
  for (let r = 0; r < rounds; r++) {
    for (let i = 0; i < n; i++) order[i] = i;
    let sign = 1;
    for (;;) {
      for (let i = 0; i < n; i++) stack[i] = order[i];
      let flips = 0;
      while (stack[0] !== 0) {
        reverseBetween(stack, 0, stack[0]);
        flips++;
      }
      most = Math.max(most, flips);
      checksum += sign * flips;
      sign = -sign;

      let pivot = n - 2;
      while (pivot >= 0 && order[pivot] > order[pivot + 1]) pivot--;
      if (pivot < 0) break;
      let successor = n - 1;
      while (order[successor] < order[pivot]) successor--;
      const held = order[pivot];
      order[pivot] = order[successor];
      order[successor] = held;
      reverseBetween(order, pivot + 1, n - 1);
    }
  }
  console.log(`checksum: ${checksum}`);
  console.log(`most flips for ${n}: ${most}`);
}

main(Number(process.argv[2]), Number(process.argv[3]));
