/** @type {(size: number, rounds: number) => void} */
function main(size, rounds) {
  const numbers = Array.from({ length: size }, (_, i) => i * 7919 % 10007);
  let checksum = 0;
  for (let r = 0; r < rounds; r++) {
    const factor = r % 7 + 2, floorValue = checksum % 1000;
    const total = numbers
      .map((x) => x * factor + r)
      .filter((x) => x % 3 !== 0 && x > floorValue)
      .map((x) => x % 1000)
      .reduce((acc, x) => acc + x * factor, 0);
    checksum = (checksum * 31 + total) % 1000000007;
  }
  console.log(`checksum: ${checksum}`);
}

main(Number(process.argv[2]), Number(process.argv[3]));
