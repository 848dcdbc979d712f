/** @type {(firstLimit: number, rounds: number) => void} */
function main(firstLimit, rounds) {
  const composite = new Uint8Array(firstLimit + rounds);
  let total = 0, found = 0;
  for (let limit = firstLimit; limit < firstLimit + rounds; limit++) {
    composite.fill(0, 2, limit + 1);
    found = 0;
    for (let i = 2; i <= limit; i++) {
      if (!composite[i]) {
        found++;
        if (i * i <= limit) {
          for (let multiple = i * i; multiple <= limit; multiple += i) composite[multiple] = 1;
        }
      }
    }
    total += found;
  }
  console.log(`primes up to ${firstLimit + rounds - 1}: ${found}`);
  console.log(`total: ${total}`);
}

main(Number(process.argv[2]), Number(process.argv[3]));
