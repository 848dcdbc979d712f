const zeros = (n) => Array.from({ length: n }, () => new Float64Array(n));

/** @type {(n: number, salt: number) => number[][]} */
function matrix(n, salt) {
  const m = zeros(n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) m[i][j] = ((i * 31 + j * 17 + salt) % 101) / (50 * n);
  }
  return m;
}

/** @type {(a: number[][], b: number[][]) => number[][]} */
function multiply(a, b) {
  const n = a.length, c = zeros(n);
  for (let i = 0; i < n; i++) {
    const out = c[i];
    for (let k = 0; k < n; k++) {
      const factor = a[i][k], row = b[k];
      for (let j = 0; j < n; j++) out[j] += factor * row[j];
    }
  }
  return c;
}

/** @type {(n: number, rounds: number) => void} */
function main(n, rounds) {
  let a = matrix(n, 1);
  const b = matrix(n, 2);
  for (let r = 0; r < rounds; r++) a = multiply(a, b);
  let trace = 0, total = 0;
  for (let i = 0; i < n; i++) {
    trace += a[i][i];
    for (let j = 0; j < n; j++) total += a[i][j];
  }
  console.log(`trace: ${trace.toFixed(9)}`);
  console.log(`total: ${total.toFixed(9)}`);
}

main(Number(process.argv[2]), Number(process.argv[3]));
