const MODULUS = 10007;
const NUM = 0, X = 1, NEG = 2, ADD = 3, MUL = 4, IF_EVEN = 5;

const make = (tag, n, a = null, b = null, c = null) => ({ tag, n, a, b, c });

/** @type {(depth: number, random: object) => object} */
function build(depth, random) {
  const seed = random.seed = random.seed * 48271 % 2147483647;
  if (depth === 0) return seed % 3 === 0 ? make(X, 0) : make(NUM, seed % 100 | 0);
  const kind = seed % 8;
  const a = build(depth - 1, random);
  if (kind === 0) return make(NEG, 0, a);
  const b = build(depth - 1, random);
  if (kind <= 4) return make(ADD, 0, a, b);
  if (kind <= 6) return make(MUL, 0, a, b);
  return make(IF_EVEN, 0, a, b, build(depth - 1, random));
}

/** @type {(e: object, x: number) => number} */
function evaluate(e, x) {
  switch (e.tag) {
    case NUM: return e.n;
    case X: return x;
    case NEG: return (MODULUS - evaluate(e.a, x)) % MODULUS;
    case ADD: return (evaluate(e.a, x) + evaluate(e.b, x)) % MODULUS;
    case MUL: return evaluate(e.a, x) * evaluate(e.b, x) % MODULUS;
    case IF_EVEN: return evaluate(e.a, x) % 2 === 0 ? evaluate(e.b, x) : evaluate(e.c, x);
  }
}

/** @type {(depth: number, rounds: number) => void} */
function main(depth, rounds) {
  const expr = build(depth, { seed: 2024 });
  let checksum = 0;
  for (let r = 0; r < rounds; r++) checksum = (checksum * 31 + evaluate(expr, r % MODULUS)) % 1000000007;
  console.log(`checksum: ${checksum}`);
}

main(Number(process.argv[2]), Number(process.argv[3]));
