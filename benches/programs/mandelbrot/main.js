const MAX_STEPS = 200;

/** @type {(cr: number, ci: number) => number} */
function escapeTime(cr, ci) {
  let zr = 0, zi = 0, steps = 0;
  while (steps < MAX_STEPS && zr * zr + zi * zi <= 4) {
    const next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
    steps++;
  }
  return steps;
}

/** @type {(size: number) => void} */
function main(size) {
  const scale = 2 / size;
  let inside = 0, total = 0;
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const steps = escapeTime(x * scale - 1.5, y * scale - 1);
      total += steps;
      if (steps === MAX_STEPS) inside++;
    }
  }
  console.log(`inside: ${inside}`);
  console.log(`total steps: ${total}`);
}

main(Number(process.argv[2]));
