/** @type {(i: number, j: number) => number} */
function entry(i, j) {
  return 1 / ((i + j) * (i + j + 1) / 2 + i + 1);
}

/** @type {(v: number[]) => number[]} */
function times(v) {
  const n = v.length, out = new Float64Array(n);
  for (let i = 0; i < n; i++) {
    let total = 0;
    for (let j = 0; j < n; j++) total += entry(i, j) * v[j];
    out[i] = total;
  }
  return out;
}

/** @type {(v: number[]) => number[]} */
function timesTransposed(v) {
  const n = v.length, out = new Float64Array(n);
  for (let i = 0; i < n; i++) {
    let total = 0;
    for (let j = 0; j < n; j++) total += entry(j, i) * v[j];
    out[i] = total;
  }
  return out;
}

/** @type {(n: number) => void} */
function main(n) {
  let u = new Float64Array(n).fill(1), v;
  for (let round = 0; round < 10; round++) {
    v = timesTransposed(times(u));
    u = timesTransposed(times(v));
  }
  let uv = 0, vv = 0;
  for (let i = 0; i < n; i++) {
    uv += u[i] * v[i];
    vv += v[i] * v[i];
  }
  console.log(Math.sqrt(uv / vv).toFixed(12));
}

main(Number(process.argv[2]));
