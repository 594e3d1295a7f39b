// Boxes around each object's share of a geometry, and around runs of its triangles.

/** @typedef {import('three').BufferAttribute | import('three').InterleavedBufferAttribute} Attribute */

/** Elements in a box, and boxes in the box above. */
const BRANCH = 4;
const SLACK = 1e-4;

/** A tree of boxes over a run of elements, in their order, which the optimizer has made a spatial one. */
export class BoxTree {
  /** @type {Float32Array[]} From the leaves up, six numbers for each box. */
  levels;

  /** @param {Float32Array} leaves */
  constructor(leaves) {
    this.levels = [leaves];
    for (let below = leaves; below.length > 6; below = this.root) {
      const boxes = emptyBoxes(Math.ceil(below.length / 6 / BRANCH));
      for (let i = 0; i < below.length; i += 3)
        grow(boxes, Math.floor(i / 6 / BRANCH), below[i], below[i + 1], below[i + 2]);
      this.levels.push(boxes);
    }
  }

  get root() {
    return this.levels[this.levels.length - 1];
  }

  /**
   * Calls `visit` with each leaf that the ray passes within `margin` of, in order.
   * @type {(ray: import('three').Ray, margin: number, visit: (leaf: number) => void) => void}
   */
  search(ray, margin, visit) {
    const { root } = this;
    if (root.length === 0) return;
    let size = 0;
    for (let i = 0; i < 6; i++) size += Math.abs(root[i]);
    this.#descend(ray, margin + 1e-6 * size, visit, this.levels.length - 1, 0);
  }

  /** @type {(ray: import('three').Ray, pad: number, visit: (leaf: number) => void, level: number, first: number) => void} */
  #descend(ray, pad, visit, level, first) {
    const {
      origin: { x, y, z },
      direction,
    } = ray;
    // A ray along a face of a box must not give 0 times infinity.
    const u = 1 / (direction.x || 1e-30),
      v = 1 / (direction.y || 1e-30),
      w = 1 / (direction.z || 1e-30);
    // Which side of a box the ray meets first.
    const nearX = u < 0 ? 3 : 0,
      nearY = v < 0 ? 4 : 1,
      nearZ = w < 0 ? 5 : 2;
    const padX = pad * Math.abs(u),
      padY = pad * Math.abs(v),
      padZ = pad * Math.abs(w);
    const boxes = this.levels[level];
    for (let i = first, at = 6 * first; i < first + BRANCH && at < boxes.length; i++, at += 6) {
      const x0 = (boxes[at + nearX] - x) * u - padX,
        x1 = (boxes[at + 3 - nearX] - x) * u + padX;
      const y0 = (boxes[at + nearY] - y) * v - padY,
        y1 = (boxes[at + 5 - nearY] - y) * v + padY;
      if (x0 > y1 || y0 > x1 || x1 < 0 || y1 < 0) continue;
      const z0 = (boxes[at + nearZ] - z) * w - padZ,
        z1 = (boxes[at + 7 - nearZ] - z) * w + padZ;
      if (z0 > x1 || z0 > y1 || x0 > z1 || y0 > z1 || z1 < 0) continue;
      if (level === 0) visit(i);
      else this.#descend(ray, pad, visit, level - 1, i * BRANCH);
    }
  }
}

/** @param {number} count */
function emptyBoxes(count) {
  const boxes = new Float32Array(6 * count).fill(Infinity);
  for (let at = 3; at < boxes.length; at += 6) boxes[at] = boxes[at + 1] = boxes[at + 2] = -Infinity;
  return boxes;
}

/** @type {(boxes: Float32Array, box: number, x: number, y: number, z: number) => void} */
function grow(boxes, box, x, y, z) {
  const at = 6 * box;
  if (x < boxes[at]) boxes[at] = x;
  if (y < boxes[at + 1]) boxes[at + 1] = y;
  if (z < boxes[at + 2]) boxes[at + 2] = z;
  if (x > boxes[at + 3]) boxes[at + 3] = x;
  if (y > boxes[at + 4]) boxes[at + 4] = y;
  if (z > boxes[at + 5]) boxes[at + 5] = z;
}

/** The triangles, lines or points of one row, on one joint. */
export class Piece {
  /** @type {BoxTree | undefined} */
  #tree;

  /**
   * @param {Shape} shape
   * @param {{row: number, joint: number, first: number, end: number}} place `first` and `end` are in `shape.indices`.
   */
  constructor(shape, { row, joint, first, end }) {
    this.shape = shape;
    this.row = row;
    this.joint = joint;
    this.first = first;
    this.end = end;
  }

  /**
   * Calls `visit` with each run of indices that the ray may hit: single triangles, or a few lines or points.
   * @type {(ray: import('three').Ray, margin: number, visit: (first: number, count: number) => void) => void}
   */
  search(ray, margin, visit) {
    const { shape } = this;
    const step = BRANCH * shape.corners;
    this.#tree ??= new BoxTree(shape.boxesOf(this.first, this.end, step));
    this.#tree.search(ray, margin, (leaf) => {
      const first = this.first + leaf * step;
      const end = Math.min(first + step, this.end);
      if (shape.corners < 3) visit(first, end - first);
      else for (let i = first; i < end; i += 3) if (shape.isNear(ray, i)) visit(i, 3);
    });
  }
}

/** A geometry, sorted into pieces. It has its own indices, since three-mesh-bvh reorders those of the geometry. */
export class Shape {
  /** @type {Piece[]} */
  pieces = [];

  /**
   * @param {import('three').BufferGeometry} geometry
   * @param {number} corners Of each element.
   * @param {Attribute | undefined} rows
   * @param {Attribute | undefined} joints Only if every vertex follows one.
   */
  constructor({ index, attributes: { position } }, corners, rows, joints) {
    this.corners = corners;
    this.vertices = new Float32Array(3 * position.count);
    for (let i = 0; i < position.count; i++) {
      this.vertices[3 * i] = position.getX(i);
      this.vertices[3 * i + 1] = position.getY(i);
      this.vertices[3 * i + 2] = position.getZ(i);
    }
    const count = Math.floor((index ?? position).count / corners);
    const source = index?.array ?? Uint32Array.from(Array(position.count).keys());
    /** @type {Map<number, number>} */
    const numbers = new Map();
    const pieceOf = new Uint32Array(count);
    for (let i = 0, lastKey = -1, number = 0; i < count; i++) {
      const [row, joint] = [rows?.getX(source[corners * i]) ?? 0, joints?.getX(source[corners * i]) ?? 0];
      if (65536 * row + joint !== lastKey) {
        lastKey = 65536 * row + joint;
        number = numbers.get(lastKey) ?? this.pieces.push(new Piece(this, { row, joint, first: 0, end: 0 })) - 1;
        numbers.set(lastKey, number);
      }
      pieceOf[i] = number;
      this.pieces[number].end += corners;
    }
    let total = 0;
    for (const piece of this.pieces) {
      total += piece.end;
      piece.first = piece.end = total - piece.end;
    }
    this.indices = new Uint32Array(total);
    /** By element: its number in the geometry. */
    this.origins = new Uint32Array(count);
    for (let i = 0; i < count; i++) {
      const piece = this.pieces[pieceOf[i]];
      this.origins[piece.end / corners] = i;
      for (let k = 0; k < corners; k++) this.indices[piece.end++] = source[corners * i + k];
    }
    /** By piece. */
    this.boxes = new Float32Array(6 * this.pieces.length);
    this.pieces.forEach(({ first, end }, i) => this.boxes.set(this.boxesOf(first, end, end - first), 6 * i));
  }

  /**
   * Whether a line passes through a triangle, or just beside it (Möller and Trumbore 1997). three.js then decides.
   * @type {(ray: import('three').Ray, first: number) => boolean}
   */
  isNear({ origin, direction: { x, y, z } }, first) {
    const { vertices: p, indices } = this;
    const a = 3 * indices[first],
      b = 3 * indices[first + 1],
      c = 3 * indices[first + 2];
    const bx = p[b] - p[a],
      by = p[b + 1] - p[a + 1],
      bz = p[b + 2] - p[a + 2];
    const cx = p[c] - p[a],
      cy = p[c + 1] - p[a + 1],
      cz = p[c + 2] - p[a + 2];
    const ox = origin.x - p[a],
      oy = origin.y - p[a + 1],
      oz = origin.z - p[a + 2];
    const hx = y * cz - z * cy,
      hy = z * cx - x * cz,
      hz = x * cy - y * cx;
    const scale = 1 / (bx * hx + by * hy + bz * hz);
    const u = (ox * hx + oy * hy + oz * hz) * scale;
    if (!(u > -SLACK && u < 1 + SLACK)) return false;
    const v = (x * (oy * bz - oz * by) + y * (oz * bx - ox * bz) + z * (ox * by - oy * bx)) * scale;
    return v > -SLACK && u + v < 1 + SLACK;
  }

  /**
   * A box for each `step` indices.
   * @type {(first: number, end: number, step: number) => Float32Array}
   */
  boxesOf(first, end, step) {
    const { vertices, indices } = this;
    const boxes = emptyBoxes(Math.ceil((end - first) / step));
    for (let i = first; i < end; i++) {
      const at = 3 * indices[i];
      grow(boxes, Math.floor((i - first) / step), vertices[at], vertices[at + 1], vertices[at + 2]);
    }
    return boxes;
  }
}
