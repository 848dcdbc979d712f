/** @typedef {{x: number, y: number}} Vector */
/** @typedef {{position: Vector, velocity: Vector, life: number}} Particle */

const SIDE = 256, CELLS = 32;
/** @type {Particle[]} */
let particles = [];
let seed = 11, contacts = 0;

/** @type {(a: Vector, b: Vector) => Vector} */
const plus = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });
/** @type {(a: Vector, factor: number) => Vector} */
const times = (a, factor) => ({ x: a.x * factor, y: a.y * factor });
/** @type {() => number} */
const random = () => (seed = ((seed * 48271) % 2147483647) | 0) / 2147483647;

/** @type {() => void} */
function emit() {
  const position = { x: random() * SIDE, y: random() * SIDE }, velocity = { x: random() - 0.5, y: random() - 0.5 };
  particles.push({ position, velocity, life: 50 + Math.trunc(random() * 100) });
}

/** @type {(particle: Particle) => void} */
function move(particle) {
  const velocity = times(plus(particle.velocity, { x: 0, y: -0.002 }), 0.99), next = plus(particle.position, velocity);
  if (next.x < 0 || next.x >= SIDE) velocity.x = -velocity.x;
  if (next.y < 0 || next.y >= SIDE) velocity.y = -velocity.y;
  particle.position = plus(particle.position, velocity);
  particle.velocity = velocity;
  particle.life--;
}

/** @type {() => void} */
function collide() {
  /** @type {Particle[][]} */
  const grid = Array.from({ length: CELLS * CELLS }, () => []);
  for (const particle of particles) grid[((particle.position.y / 8) | 0) * CELLS + ((particle.position.x / 8) | 0)].push(particle);
  for (const members of grid)
    for (let rank = 0; rank < members.length; rank++)
      for (let other = rank + 1; other < members.length; other++) {
        const a = members[rank], b = members[other], gap = plus(a.position, times(b.position, -1));
        const distance = Math.sqrt(gap.x * gap.x + gap.y * gap.y);
        if (distance > 0 && distance < 2) {
          const push = times(gap, 0.05 / distance);
          a.velocity = plus(a.velocity, push);
          b.velocity = plus(b.velocity, times(push, -1));
          contacts++;
        }
      }
}

for (let frames = Number(process.argv[2]); frames > 0; frames--) {
  for (let i = 0; i < 40; i++) emit();
  particles.forEach(move);
  particles = particles.filter((particle) => particle.life > 0);
  collide();
}
const height = particles.reduce((sum, particle) => sum + particle.position.y, 0);
console.log(`${particles.length} alive, ${contacts} contacts, height ${height.toFixed(3)}`);
