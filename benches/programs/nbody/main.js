class Body {
  constructor(x, y, z, vx, vy, vz, mass) {
    this.x = x; this.y = y; this.z = z;
    this.vx = vx; this.vy = vy; this.vz = vz;
    this.mass = mass;
  }
}

/** @type {(bodies: object[], dt: number) => void} */
function advance(bodies, dt) {
  const n = bodies.length;
  for (let i = 0; i < n; i++) {
    const a = bodies[i];
    for (let j = i + 1; j < n; j++) {
      const b = bodies[j];
      const dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
      const squared = dx * dx + dy * dy + dz * dz;
      const magnitude = dt / (squared * Math.sqrt(squared));
      const pullA = a.mass * magnitude, pullB = b.mass * magnitude;
      a.vx -= dx * pullB;
      a.vy -= dy * pullB;
      a.vz -= dz * pullB;
      b.vx += dx * pullA;
      b.vy += dy * pullA;
      b.vz += dz * pullA;
    }
  }
  for (const a of bodies) {
    a.x += dt * a.vx;
    a.y += dt * a.vy;
    a.z += dt * a.vz;
  }
}

/** @type {(bodies: object[]) => number} */
function energy(bodies) {
  let total = 0;
  for (let i = 0; i < bodies.length; i++) {
    const a = bodies[i];
    total += 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
    for (let j = i + 1; j < bodies.length; j++) {
      const b = bodies[j];
      const dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
      total -= a.mass * b.mass / Math.sqrt(dx * dx + dy * dy + dz * dz);
    }
  }
  return total;
}

/** @type {(steps: number) => void} */
function main(steps) {
  const bodies = [
    new Body(0, 0, 0, 0, 0, 0, 40),
    new Body(5, 0, 0.1, 0, 2.8, 0.02, 0.03),
    new Body(0, 10, -0.3, -2, 0, 0.01, 0.01),
    new Body(-19, 0, 0.2, 0, -1.45, -0.01, 0.002),
    new Body(0, -30, 0.5, 1.15, 0, 0.03, 0.003),
  ];
  console.log(`energy before: ${energy(bodies).toFixed(9)}`);
  for (let s = 0; s < steps; s++) advance(bodies, 0.01);
  console.log(`energy after: ${energy(bodies).toFixed(9)}`);
  const { x, y, z } = bodies[1];
  console.log(`first planet: ${x.toFixed(6)} ${y.toFixed(6)} ${z.toFixed(6)}`);
}

main(Number(process.argv[2]));
