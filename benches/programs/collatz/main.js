/** @type {(n: number) => number} */
function chainLength(n) {
  let steps = 0;
  while (n !== 1) {
    // Values pass 2^32, but `&` keeps the low bit and avoids a floating-point remainder.
    if ((n & 1) === 0) n = n / 2;
    else n = 3 * n + 1;
    steps++;
  }
  return steps;
}

/** @type {(limit: number) => void} */
function main(limit) {
  let best = 1, bestSteps = 0, total = 0;
  for (let start = 1; start <= limit; start++) {
    const steps = chainLength(start);
    total += steps;
    if (steps > bestSteps) {
      best = start;
      bestSteps = steps;
    }
  }
  console.log(`longest: ${best} with ${bestSteps} steps`);
  console.log(`total steps: ${total}`);
}

main(Number(process.argv[2]));
