/** @typedef {{distance: number, node: number}} Visit */

/** @type {(heap: Visit[], visit: Visit) => void} */
function add(heap, visit) {
  let at = heap.push(visit) - 1;
  while (at > 0 && heap[(at - 1) >> 1].distance > heap[at].distance) {
    const parent = (at - 1) >> 1;
    heap[at] = heap[parent];
    heap[parent] = visit;
    at = parent;
  }
}

/** @type {(heap: Visit[]) => Visit} */
function takeNearest(heap) {
  const nearest = heap[0], last = heap.pop();
  if (heap.length) heap[0] = last;
  for (let at = 0; ; ) {
    let child = 2 * at + 1;
    if (child + 1 < heap.length && heap[child + 1].distance < heap[child].distance) child++;
    if (child >= heap.length || heap[at].distance <= heap[child].distance) return nearest;
    heap[at] = heap[child];
    heap[child] = last;
    at = child;
  }
}

/** @type {(nodes: number, starts: number) => void} */
function main(nodes, starts) {
  const graph = Array.from({ length: nodes }, () => []);
  let seed = 7, total = 0;
  for (let i = 0; i < nodes * 6; i++) {
    seed = (seed * 48271) % 2147483647;
    graph[i % nodes].push({ to: (seed % nodes) | 0, weight: ((Math.floor(seed / nodes) % 100) + 1) | 0 });
  }
  for (let start = 0; start < starts; start++) {
    const best = new Array(nodes).fill(null), heap = [{ distance: 0, node: start }];
    while (heap.length) {
      const visit = takeNearest(heap);
      if (best[visit.node] !== null) continue;
      best[visit.node] = visit.distance;
      for (const edge of graph[visit.node])
        if (best[edge.to] === null) add(heap, { distance: visit.distance + edge.weight, node: edge.to });
    }
    for (const distance of best) total += distance ?? 0;
  }
  console.log(`total distance: ${total}`);
}

main(Number(process.argv[2]), Number(process.argv[3]));
