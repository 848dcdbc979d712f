const SYLLABLES = [
  "ka", "lo", "mi", "nu", "pe", "ra", "si", "to", "vu", "we", "xa", "yo", "zen", "bar", "dil", "fos",
];

const next = (seed) => seed * 48271 % 2147483647;

/** @type {(wordCount: number) => string} */
function generate(wordCount) {
  const words = [];
  let seed = 42;
  for (let i = 0; i < wordCount; i++) {
    seed = next(seed);
    let word = "";
    for (let length = seed % 4 + 1; length > 0; length--) {
      seed = next(seed);
      word += SYLLABLES[seed % 16];
    }
    words.push(word);
  }
  return words.join(" ");
}

/** @type {(wordCount: number) => void} */
function main(wordCount) {
  const text = generate(wordCount);
  const counts = new Map();
  for (const word of text.split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
  const ranked = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
  console.log(`${text.length} bytes, ${ranked.length} distinct words`);
  for (const [word, times] of ranked.slice(0, 10)) console.log(`${word} ${times}`);
  const [middle, times] = ranked[ranked.length >> 1];
  console.log(`median: ${middle} ${times}`);
}

main(Number(process.argv[2]));
