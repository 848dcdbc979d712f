/** @typedef {{x: number, y: number, z: number}} Vec3 */
/** @typedef {{centre: Vec3, radius: number}} Sphere */

/** @type {(a: Vec3, b: Vec3) => Vec3} */
const plus = (a, b) => ({ x: a.x + b.x, y: a.y + b.y, z: a.z + b.z });
/** @type {(a: Vec3, b: Vec3) => Vec3} */
const minus = (a, b) => ({ x: a.x - b.x, y: a.y - b.y, z: a.z - b.z });
/** @type {(a: Vec3, k: number) => Vec3} */
const times = (a, k) => ({ x: a.x * k, y: a.y * k, z: a.z * k });
/** @type {(a: Vec3, b: Vec3) => number} */
const dot = (a, b) => a.x * b.x + a.y * b.y + a.z * b.z;
/** @type {(a: Vec3) => Vec3} */
const unit = (a) => times(a, 1 / Math.sqrt(dot(a, a)));

/** @type {(scene: Sphere[], from: Vec3, toward: Vec3) => {distance: number, sphere: Sphere} | null} */
function nearest(scene, from, toward) {
  let best = null;
  for (const sphere of scene) {
    const offset = minus(sphere.centre, from), along = dot(offset, toward);
    const inside = along * along - dot(offset, offset) + sphere.radius * sphere.radius;
    if (inside > 0) {
      const distance = along - Math.sqrt(inside);
      if (distance > 0.001 && (!best || distance < best.distance)) best = { distance, sphere };
    }
  }
  return best;
}

/** @type {(scene: Sphere[], from: Vec3, toward: Vec3, bounces: number) => Vec3} */
function light(scene, from, toward, bounces) {
  const hit = nearest(scene, from, toward);
  if (!hit || bounces === 0) return toward;
  const point = plus(from, times(toward, hit.distance)), normal = unit(minus(point, hit.sphere.centre));
  const mirrored = minus(toward, times(normal, 2 * dot(toward, normal)));
  return plus(times(normal, 0.25), times(light(scene, point, mirrored, bounces - 1), 0.5));
}

const size = Number(process.argv[2]);
const scene = Array.from({ length: 12 }, (_, i) => ({
  centre: { x: (i % 4) * 2 - 3, y: Math.floor(i / 4) * 2 - 2, z: 6 + (i % 3) },
  radius: 0.9,
}));
let sum = { x: 0, y: 0, z: 0 };
for (let row = 0; row < size; row++)
  for (let column = 0; column < size; column++)
    sum = plus(sum, light(scene, { x: 0, y: 0, z: 0 }, unit({ x: column / size - 0.5, y: row / size - 0.5, z: 1 }), 4));
console.log(`${sum.x.toFixed(3)} ${sum.y.toFixed(3)} ${sum.z.toFixed(3)}`);
