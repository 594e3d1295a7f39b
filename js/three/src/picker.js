// Rays and bounds for one mesh, by its objects' own boxes.
import { Box3, BufferAttribute, BufferGeometry, Line, Matrix4, Mesh, Points, Ray, Sphere, Vector3 } from 'three';
import { plainOf } from './material.js';
import { BoxTree, Shape } from './pieces.js';
import { HIDDEN, MOVED } from './state.js';

/** @typedef {import('./draw.js').Draw} Draw */
/** @typedef {import('./draw.js').AnyMesh} AnyMesh */
/** @typedef {import('three').Intersection} Hit */

const EVERYWHERE = new Sphere(new Vector3(), 1e30);
const [placed, part, ray, pieceRay] = [new Matrix4(), new Matrix4(), new Ray(), new Ray()];
const [box, point] = [new Box3(), new Vector3()];

/** @param {BufferGeometry} geometry */
function followsSingleJoints({ attributes: { skinWeight, skinIndex }, index }) {
  for (let i = 0; i < skinWeight.count; i++) if (skinWeight.getX(i) !== 1) return false;
  for (let i = 0; i < (index ?? skinIndex).count; i++) {
    const [vertex, first] = index ? [index.getX(i), index.getX(i - (i % 3))] : [i, i - (i % 3)];
    if (skinIndex.getX(vertex) !== skinIndex.getX(first)) return false;
  }
  return true;
}

/** @param {any} attribute */
const versionOf = (attribute) => (attribute?.data ?? attribute)?.version ?? 0;

/**
 * What a picker was made from; it is outdated when this changes.
 * @param {AnyMesh} mesh
 */
export const versionsOf = ({ geometry, instanceMatrix, count = 0 }) =>
  versionOf(geometry.attributes.position) + versionOf(geometry.index) + versionOf(instanceMatrix) + count;

/** An item is a piece of a merged mesh, or an instance. */
export class Picker {
  /** @type {Map<number, number[]>} By row. */
  #items = new Map();
  #rows;
  #boxes;
  #trees;
  #shape;
  /** Its vertices bend, so that no box holds them. */
  #isDeformed;
  #geometry = new BufferGeometry();
  #plainProbe = new Mesh();

  /**
   * @param {AnyMesh} mesh
   * @param {import('./pieces.js').Attribute | undefined} rows
   */
  constructor(mesh, rows) {
    const { geometry, isInstancedMesh, isSkinnedMesh } = mesh;
    this.source = { geometry, versions: versionsOf(mesh), boundsTree: /** @type {any} */ (geometry).boundsTree };
    const isStrip = mesh.isLine && !mesh.isLineSegments;
    this.#isDeformed =
      isStrip || 'position' in geometry.morphAttributes || (isSkinnedMesh && !followsSingleJoints(geometry));
    const joints = isSkinnedMesh && !this.#isDeformed ? geometry.attributes.skinIndex : undefined;
    const shape = (this.#shape = new Shape(
      geometry,
      mesh.isMesh ? 3 : mesh.isLineSegments ? 2 : 1,
      isInstancedMesh ? undefined : rows,
      joints,
    ));
    const count = isInstancedMesh && shape.pieces.length > 0 ? mesh.count : shape.pieces.length;
    this.#rows = Uint32Array.from({ length: count }, (_, i) =>
      isInstancedMesh ? (rows?.getX(i) ?? 0) : shape.pieces[i].row,
    );
    this.#rows.forEach((row, item) => this.#items.get(row)?.push(item) ?? this.#items.set(row, [item]));
    this.#boxes = isInstancedMesh ? new Float32Array(6 * count) : shape.boxes;
    for (let i = 0; isInstancedMesh && i < count; i++) {
      this.#boxOf(mesh, i).applyMatrix4(this.#matrixOf(mesh, i) ?? part.identity());
      box.min.toArray(this.#boxes, 6 * i);
      box.max.toArray(this.#boxes, 6 * i + 3);
    }
    // The pieces of one joint move together, and each joint gets a tree.
    const byJoint = Map.groupBy(this.#rows.keys(), (item) => (joints ? shape.pieces[item].joint : 0));
    this.#trees = [...byJoint.values()].map((items) => this.#treeOf(items));

    const { attributes, morphAttributes, morphTargetsRelative } = geometry;
    Object.assign(this.#geometry, { attributes, morphAttributes, morphTargetsRelative, boundingSphere: EVERYWHERE });
    this.#geometry.setIndex(new BufferAttribute(shape.indices, 1));
  }

  /** @type {(mesh: AnyMesh, draw: Draw, raycaster: import('three').Raycaster, hits: Hit[]) => void} */
  raycast(mesh, draw, raycaster, hits) {
    const { Line: line, Points: points } = raycaster.params;
    const threshold = mesh.isMesh ? 0 : (mesh.isLine ? line : points).threshold;
    const margin = marginOf(mesh, threshold);
    const probe = this.#probeFor(mesh);
    const { raycast } = (mesh.isMesh ? Mesh : mesh.isLine ? Line : Points).prototype;
    let current = 0;
    /** @type {(first: number, count: number) => void} */
    const test = (first, count) => {
      const start = hits.length;
      draw.worldOf(mesh, this.#rows[current], probe.matrixWorld);
      if (mesh.isInstancedMesh) probe.matrixWorld.multiply(this.#matrixOf(mesh, current) ?? part.identity());
      this.#geometry.setDrawRange(first, count);
      raycast.call(probe, raycaster, hits);
      for (let i = start; i < hits.length; i++) this.#restore(hits[i], mesh, current);
    };
    /** @type {(item: number, local?: Ray) => void} */
    const testItem = (item, local) => {
      const piece = this.#pieceOf(mesh, (current = item));
      if (this.#isDeformed) return test(piece.first, piece.end - piece.first);
      if (!local) {
        draw.worldOf(mesh, this.#rows[item], placed).multiply(this.#matrixOf(mesh, item) ?? part.identity());
        pieceRay.copy(raycaster.ray).applyMatrix4(placed.invert());
      }
      return piece.search(local ?? pieceRay, margin, test);
    };
    const { state, firstSlot } = draw;
    /** @param {number} item */
    const testIfInPlace = (item) => {
      const slot = firstSlot + this.#rows[item];
      if (!state.has(slot, HIDDEN) && !state.has(slot, MOVED)) testItem(item, mesh.isInstancedMesh ? undefined : ray);
    };
    for (const { items, tree } of this.#trees) {
      if (this.#isDeformed) {
        items.forEach(testIfInPlace);
        continue;
      }
      placed.copy(mesh.matrixWorld);
      if (mesh.isSkinnedMesh) placed.multiply(this.#matrixOf(mesh, items[0]) ?? part.identity());
      ray.copy(raycaster.ray).applyMatrix4(placed.invert());
      tree.search(ray, margin, (leaf) => testIfInPlace(items[leaf]));
    }
    for (const row of draw.movedRows) {
      if (!state.has(firstSlot + row, HIDDEN)) this.#items.get(row)?.forEach((item) => testItem(item));
    }
  }

  /**
   * Grows `bounds` around a row, in the world.
   * @type {(mesh: AnyMesh, draw: Draw, row: number, bounds: Box3) => void}
   */
  addBounds(mesh, draw, row, bounds) {
    for (const item of this.#items.get(row) ?? []) {
      const own = this.#matrixOf(mesh, item);
      draw.worldOf(mesh, row, placed);
      this.#boxOf(mesh, item);
      if (this.#isDeformed && mesh.isMesh) {
        const { first, end } = this.#pieceOf(mesh, item);
        box.makeEmpty();
        for (let i = first; i < end; i++) box.expandByPoint(mesh.getVertexPosition(this.#shape.indices[i], point));
      }
      bounds.union(box.applyMatrix4(own ? placed.multiply(own) : placed));
    }
  }

  /**
   * Sorts the items along a Z-order curve, so that those in one box are near each other.
   * @param {number[]} unsorted
   */
  #treeOf(unsorted) {
    const boxes = this.#boxes;
    /** @type {(item: number) => Vector3} */
    const cornerOf = (item) => point.fromArray(boxes, 6 * item);
    const whole = new Box3();
    for (const item of unsorted) whole.expandByPoint(cornerOf(item));
    const scale = 1023 / (whole.getSize(new Vector3()).length() || 1);
    const keys = Float64Array.from(unsorted, (item) => {
      const { x, y, z } = cornerOf(item).sub(whole.min).multiplyScalar(scale);
      let code = 0;
      for (let bit = 9; bit > 0; bit--)
        code = (code << 3) | (((x >> bit) & 1) << 2) | (((y >> bit) & 1) << 1) | ((z >> bit) & 1);
      return code * 2 ** 25 + item;
    }).sort();
    const items = Uint32Array.from(keys, (key) => key % 2 ** 25);
    const leaves = new Float32Array(6 * items.length).map((_, i) => boxes[6 * items[Math.floor(i / 6)] + (i % 6)]);
    return { items, tree: new BoxTree(leaves) };
  }

  /** @type {(mesh: AnyMesh, item: number) => import('./pieces.js').Piece} */
  #pieceOf(mesh, item) {
    return this.#shape.pieces[mesh.isInstancedMesh ? 0 : item];
  }

  /** @type {(mesh: AnyMesh, item: number) => Box3} */
  #boxOf(mesh, item) {
    const at = mesh.isInstancedMesh ? 0 : 6 * item;
    box.min.fromArray(this.#shape.boxes, at);
    box.max.fromArray(this.#shape.boxes, at + 3);
    return box;
  }

  /**
   * From an item's vertices to the mesh, if they differ.
   * @type {(mesh: AnyMesh, item: number) => Matrix4 | undefined}
   */
  #matrixOf(mesh, item) {
    if (mesh.isInstancedMesh) return part.fromArray(mesh.instanceMatrix.array, 16 * item);
    if (!mesh.isSkinnedMesh || this.#isDeformed) return undefined;
    const { joint } = this.#shape.pieces[item];
    return part
      .multiplyMatrices(mesh.bindMatrixInverse, mesh.skeleton.bones[joint].matrixWorld)
      .multiply(mesh.skeleton.boneInverses[joint])
      .multiply(mesh.bindMatrix);
  }

  /**
   * The mesh, with our indices and a place of its own, for three.js to test a few triangles of.
   * @param {AnyMesh} mesh
   */
  #probeFor(mesh) {
    if (!mesh.isMesh || mesh.isSkinnedMesh || this.#isDeformed) {
      return /** @type {AnyMesh} */ (
        Object.create(mesh, { geometry: { value: this.#geometry }, matrixWorld: { value: new Matrix4() } })
      );
    }
    return /** @type {AnyMesh} */ (
      Object.assign(this.#plainProbe, { geometry: this.#geometry, material: plainOf(mesh.material) })
    );
  }

  /**
   * Makes a hit on the probe one on the mesh.
   * @type {(hit: Hit, mesh: AnyMesh, item: number) => void}
   */
  #restore(hit, mesh, item) {
    const { origins } = this.#shape;
    hit.object = mesh;
    if (mesh.isInstancedMesh) hit.instanceId = item;
    if (mesh.isMesh) hit.faceIndex = origins[hit.faceIndex ?? 0];
    else if (mesh.isLineSegments) hit.index = 2 * origins[(hit.index ?? 0) / 2];
  }
}

/**
 * three.js measures the threshold for lines and points by the mesh's own scale.
 * @type {(mesh: AnyMesh, threshold: number) => number}
 */
const marginOf = ({ scale }, threshold) => threshold && Math.abs((3 * threshold) / (scale.x + scale.y + scale.z));
