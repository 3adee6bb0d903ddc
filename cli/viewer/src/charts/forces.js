// Lays a graph out: nodes push one another apart, and edges pull. Nodes that have a place begin from it, so that the
// picture changes gently from tick to tick.

/** @typedef {{ x: number, y: number, dx: number, dy: number }} Body */

const [LENGTH, PUSH, GRAVITY, DRAG] = [36, 30, 0.06, 0.6];

/**
 * @param {string[]} keys One for each node.
 * @param {number[][]} edges Each begins with the positions of its two nodes.
 * @param {Map<string, Body>} before
 * @returns {Map<string, Body>} In the order of `keys`.
 */
export function arrange(keys, edges, before) {
  const degrees = keys.map(() => 0);
  edges.forEach(([a, b]) => (degrees[a]++, degrees[b]++));
  const bodies = keys.map((key, nth) => {
    const known = before.get(key);
    if (known) return { ...known, dx: 0, dy: 0 };
    const friend = edges.find(([a, b]) => (a === nth && before.has(keys[b])) || (b === nth && before.has(keys[a])));
    const near = friend && before.get(keys[friend[0] + friend[1] - nth]);
    const [radius, angle] = [near ? 12 : 14 * Math.sqrt(nth + 0.5), nth * 2.39996];
    return { x: (near?.x ?? 0) + radius * Math.cos(angle), y: (near?.y ?? 0) + radius * Math.sin(angle), dx: 0, dy: 0 };
  });
  const isNew = keys.filter((key) => before.has(key)).length < 0.6 * keys.length;
  for (let warmth = isNew ? 1 : 0.12; warmth > 0.01; warmth *= isNew ? 0.98 : 0.94) {
    pull(bodies, edges, degrees, warmth);
    push(bodies, degrees, warmth);
    for (const body of bodies) {
      // Screens are wider than they are tall.
      body.x += body.dx = (body.dx - 0.7 * GRAVITY * warmth * body.x) * DRAG;
      body.y += body.dy = (body.dy - 1.4 * GRAVITY * warmth * body.y) * DRAG;
    }
  }
  return new Map(keys.map((key, nth) => [key, bodies[nth]]));
}

/**
 * @param {Body[]} bodies
 * @param {number[][]} edges
 * @param {number[]} degrees
 * @param {number} warmth
 */
function pull(bodies, edges, degrees, warmth) {
  for (const [from, to] of edges) {
    const [a, b] = [bodies[from], bodies[to]];
    const [x, y] = [b.x + b.dx - a.x - a.dx, b.y + b.dy - a.y - a.dy];
    const distance = Math.hypot(x, y) || 1;
    const force = (((distance - LENGTH) / distance) * warmth) / Math.min(degrees[from], degrees[to]);
    // The end with fewer ties gives way.
    const share = degrees[to] / (degrees[from] + degrees[to]);
    a.dx += x * force * share;
    a.dy += y * force * share;
    b.dx -= x * force * (1 - share);
    b.dy -= y * force * (1 - share);
  }
}

/**
 * The well connected push hardest, which opens up a dense core.
 * @param {Body[]} bodies
 * @param {number[]} degrees
 * @param {number} warmth
 */
function push(bodies, degrees, warmth) {
  const weights = degrees.map((degree) => Math.min(3.5, Math.sqrt(degree + 1)));
  for (let from = 0; from < bodies.length; from++) {
    const a = bodies[from];
    for (let to = 0; to < from; to++) {
      const b = bodies[to];
      const x = b.x - a.x || 0.01;
      const y = b.y - a.y;
      const force = (PUSH * warmth * weights[from] * weights[to]) / Math.max(16, x * x + y * y);
      a.dx -= x * force;
      a.dy -= y * force;
      b.dx += x * force;
      b.dy += y * force;
    }
  }
}
