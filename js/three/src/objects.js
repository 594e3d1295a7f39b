// The objects of a file that `muster optimize` wrote, with all that their nodes could do.
import { Box3, Color, Matrix4, Vector3 } from 'three';
import { clone as cloneWithSkins } from 'three/addons/utils/SkeletonUtils.js';
import { Draw, draws, vertexOf } from './draw.js';
import { HIDDEN, HIGHLIGHTED, State } from './state.js';
import { ObjectTable } from './table.js';

/** @typedef {import('three').Object3D} Object3D */
/** @typedef {import('three').Intersection} Hit */
/** @typedef {import('./draw.js').AnyMesh} AnyMesh */
/** @typedef {import('./object_table.js').SceneObject} SceneObject */
/** @typedef {SceneObject | Iterable<SceneObject> | null | undefined} Selection One object, several or none. */
/** @typedef {{descendants?: boolean}} Reach With `descendants` false, the objects below are left out. */
/** @typedef {{mesh: AnyMesh, root: Object3D, node: number, slot: number}} Primitive */

const HIGHLIGHT_STRENGTH = 0.6;
const IDENTITY = new Matrix4();

/**
 * Lists each primitive of every scene. The loader's own `associations` omit instances and all scenes but one.
 * @param {import('three/addons/loaders/GLTFLoader.js').GLTF} gltf
 */
function listPrimitives({ parser: { json }, scenes }) {
  /** @type {Primitive[]} */
  const primitives = [];
  /** @type {(object: Object3D, node: number, root: Object3D) => void} */
  const visit = (object, node, root) => {
    const { children = [] } = json.nodes[node];
    // The loader adds a node's children after its primitives, camera and light.
    const firstChild = object.children.length - children.length;
    const own = [object];
    for (const child of object.children.slice(0, firstChild)) child.traverse((part) => own.push(part));
    own
      .filter((part) => 'geometry' in part)
      .forEach((mesh, slot) => primitives.push({ mesh: /** @type {AnyMesh} */ (mesh), root, node, slot }));
    object.children.slice(firstChild).forEach((child, i) => visit(child, children[i], root));
  };
  scenes.forEach((scene, k) => scene.children.forEach((child, i) => visit(child, json.scenes[k].nodes[i], scene)));
  return primitives;
}

/**
 * The loader puts the names of vertex attributes in lower case, but not those of instance attributes.
 * @param {import('./table.js').Ids} ids
 */
const attributeOf = ({ perInstance, attribute }) => (perInstance ? '_FEATURE_ID_' : '_feature_id_') + attribute;

/** @type {(selection: Selection) => Iterable<SceneObject>} */
const listOf = (selection) => (!selection ? [] : Symbol.iterator in selection ? selection : [selection]);

/** @type {(selection: Selection, reach: Reach, visit: (object: SceneObject) => void) => void} */
function traverse(selection, { descendants = true }, visit) {
  /** @type {Set<SceneObject>} */
  const parents = new Set();
  /** @param {SceneObject} object */
  const descend = (object) => {
    visit(object);
    if (!descendants || object.children.length === 0 || parents.has(object)) return;
    parents.add(object);
    object.children.forEach(descend);
  };
  for (const object of listOf(selection)) descend(object);
}

export class Objects {
  /** @type {Map<Draw, Primitive>} */
  #draws = new Map();
  /** @type {SceneObject[]} */
  #bySlot;
  /** @type {Map<SceneObject, {draw: Draw, row: number}[]>} */
  #pieces = new Map();
  /** @type {Map<SceneObject, Matrix4>} */
  #matrices = new Map();
  /** @type {SceneObject[]} */
  #highlighted = [];
  /** @type {Map<string, Map<unknown, SceneObject[]>>} */
  #indexes = new Map();
  #table;
  #state;
  #center;

  /**
   * Call this before anything is added to the file's scenes or taken out of them.
   * @param {import('three/addons/loaders/GLTFLoader.js').GLTF} gltf
   */
  static async load(gltf) {
    const { parser, scene } = gltf;
    const table = await ObjectTable.load(parser.json, (view) => parser.getDependency('bufferView', view));
    const primitives = listPrimitives(gltf);
    return new Objects(scene, table, primitives, primitives[0]?.mesh.getWorldPosition(new Vector3()) ?? new Vector3());
  }

  /**
   * @private
   * @param {Object3D} scene
   * @param {ObjectTable} table
   * @param {Primitive[]} primitives
   * @param {Vector3} center
   */
  constructor(scene, table, primitives, center) {
    /** The file's default scene, or in a clone, the copy of that. */
    this.scene = scene;
    this.#table = table;
    this.#center = center;
    const sections = [...table.rows, table.nodes];
    const starts = sections.map((_, i) => sections.slice(0, i).reduce((sum, { length }) => sum + length, 0));
    this.#bySlot = sections.flat();
    this.#state = new State(this.#bySlot.length, center);
    for (const primitive of primitives) {
      const ids = table.idsOf(primitive.node, primitive.slot).objects;
      const firstSlot = ids ? starts[ids.propertyTable ?? 0] : starts[table.rows.length] + primitive.node;
      const draw = new Draw({ ...primitive, firstSlot, idName: ids && attributeOf(ids) }, this.#state);
      this.#draws.set(draw, primitive);
      for (const row of draw.listRows()) {
        const object = this.#bySlot[firstSlot + row];
        if (!this.#pieces.get(object)?.push({ draw, row })) this.#pieces.set(object, [{ draw, row }]);
      }
    }
  }

  /** Every object that is drawn, hidden or not. */
  get all() {
    return [...this.#pieces.keys()];
  }

  /**
   * The object that a ray hit; undefined if the hit is not on this file.
   * @param {Hit | undefined} hit
   * @returns {SceneObject | undefined}
   */
  at(hit) {
    const draw = hit && draws.get(hit.object);
    return draw && this.#draws.has(draw) ? this.#bySlot[draw.slotAt(hit)] : undefined;
  }

  /**
   * The ids that the file had at a hit before it was optimized, each with the row of its own table.
   * @param {Hit} hit
   * @returns {{label: string | undefined, id: number, properties: Record<string, any>}[]}
   */
  featuresAt(hit) {
    const draw = draws.get(hit.object);
    const primitive = draw && this.#draws.get(draw);
    return (primitive ? this.#table.idsOf(primitive.node, primitive.slot).own : []).flatMap((ids) => {
      const index = ids.perInstance ? (hit.instanceId ?? 0) : vertexOf(hit);
      const id = primitive?.mesh.geometry.attributes[attributeOf(ids)]?.getX(index) ?? index;
      const properties = this.#table.propertiesOf(ids.propertyTable, id);
      return id === ids.nullFeatureId ? [] : { label: ids.label, id, properties };
    });
  }

  /**
   * Groups are found too, and come before their children.
   * @param {string} name
   */
  byName(name) {
    return this.#lookUp('name', name, (object) => [object.name]);
  }

  /** @param {string} name */
  byMaterial(name) {
    return this.#lookUp('material', name, ({ materials }) => materials);
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  byProperty(key, value) {
    return this.#lookUp(`.${key}`, value, ({ properties }) =>
      Object.hasOwn(properties, key) ? [properties[key]] : [],
    );
  }

  /**
   * The box around some objects and their descendants, in the world, hidden or not.
   * @param {Selection} objects
   * @param {Box3} [target]
   */
  boundsOf(objects, target = new Box3()) {
    this.scene.updateWorldMatrix(true, false);
    this.scene.updateMatrixWorld(true);
    target.makeEmpty();
    traverse(objects, {}, (object) => this.#addBounds(object, target));
    return target;
  }

  /**
   * The visible objects whose own boxes meet a frustum, box or sphere in the world.
   * @param {{intersectsBox(box: Box3): boolean}} volume
   */
  intersecting(volume) {
    const box = this.boundsOf(null);
    return this.all.filter(
      (object) => this.isVisible(object) && volume.intersectsBox(this.#addBounds(object, box.makeEmpty())),
    );
  }

  /**
   * Replaces the base colour, texture included; null restores it.
   * @param {Selection} objects
   * @param {import('three').ColorRepresentation | null} color
   * @param {Reach} [reach]
   */
  setColor(objects, color, reach = {}) {
    const value = color === null ? null : new Color(color);
    this.#change(objects, reach, (slot) => this.#state.setColor(slot, value));
  }

  /**
   * @param {Selection} objects
   * @param {number} opacity From 0 to 1.
   * @param {Reach} [reach]
   */
  setOpacity(objects, opacity, reach = {}) {
    if (!(opacity >= 0 && opacity <= 1)) throw new RangeError(`muster: an opacity is from 0 to 1, and not ${opacity}`);
    this.#change(objects, reach, (slot) => this.#state.setOpacity(slot, opacity));
  }

  /**
   * @param {Selection} objects
   * @param {Reach} [reach]
   */
  hide(objects, reach = {}) {
    this.#change(objects, reach, (slot) => this.#state.setFlag(slot, HIDDEN, true));
  }

  /**
   * @param {Selection} objects
   * @param {Reach} [reach]
   */
  show(objects, reach = {}) {
    this.#change(objects, reach, (slot) => this.#state.setFlag(slot, HIDDEN, false));
  }

  /**
   * For a group, whether anything in it is.
   * @param {SceneObject} object
   * @returns {boolean}
   */
  isVisible(object) {
    const [piece] = this.#pieces.get(object) ?? [];
    return piece
      ? !this.#state.has(piece.draw.firstSlot + piece.row, HIDDEN)
      : object.children.some((child) => this.isVisible(child));
  }

  /**
   * Tints some objects in place of the last, or none.
   * @param {Selection} [objects]
   * @param {import('three').ColorRepresentation} [color]
   * @param {Reach} [reach]
   */
  highlight(objects, color = 'orange', reach = {}) {
    this.#change(this.#highlighted, {}, (slot) => this.#state.setFlag(slot, HIGHLIGHTED, false));
    this.#highlighted = [...listOf(objects)];
    this.#change(this.#highlighted, reach, (slot) => this.#state.setFlag(slot, HIGHLIGHTED, true));
    const { r, g, b } = new Color(color);
    this.#state.uniforms.musterHighlight.value.set(r, g, b, HIGHLIGHT_STRENGTH);
  }

  /**
   * Moves objects from where the file puts them, in the space of its scene; null puts them back. Their descendants go
   * along, after any move of their own.
   * @param {Selection} objects
   * @param {Matrix4 | null} matrix
   */
  setMatrix(objects, matrix) {
    if (matrix && !(matrix.determinant() > 0))
      throw new RangeError('muster: a matrix must not mirror or flatten an object');
    const chosen = [...listOf(objects)];
    for (const object of chosen) {
      if (matrix && !matrix.equals(IDENTITY)) this.#matrices.set(object, matrix.clone());
      else this.#matrices.delete(object);
    }
    const total = new Matrix4();
    this.#change(chosen, {}, (slot, object) => {
      let isMoved = false;
      total.identity();
      for (let /** @type {SceneObject | undefined} */ above = object; above; above = above.parent) {
        const own = this.#matrices.get(above);
        if (own) total.premultiply(own);
        isMoved ||= own !== undefined;
      }
      this.#state.setMatrix(slot, isMoved ? total : undefined);
    });
  }

  /**
   * What `setMatrix` gave the object itself.
   * @param {SceneObject} object
   * @param {Matrix4} [target]
   */
  getMatrix(object, target = new Matrix4()) {
    return target.copy(this.#matrices.get(object) ?? IDENTITY);
  }

  /** A copy of `scene` with a state of its own, which starts as this one. Geometry, materials and objects are shared. */
  clone() {
    const scene = cloneWithSkins(this.scene);
    /** @type {Primitive[]} */
    const primitives = [];
    scene.traverse((part) => {
      const draw = draws.get(part);
      const primitive = draw && this.#draws.get(draw);
      if (primitive) primitives.push({ ...primitive, mesh: /** @type {AnyMesh} */ (part), root: scene });
    });
    const clone = new Objects(scene, this.#table, primitives, this.#center);
    clone.#state.copy(this.#state);
    clone.#matrices = new Map(this.#matrices);
    clone.#highlighted = this.#highlighted;
    for (const draw of clone.#draws.keys()) {
      for (const row of this.#state.uniforms.musterIsChanged.value ? draw.listRows() : []) draw.notice(row);
    }
    return clone;
  }

  /** Frees what this made, and leaves the scene as it was loaded. */
  dispose() {
    for (const draw of this.#draws.keys()) draw.dispose();
    this.#state.dispose();
    this.#draws.clear();
    this.#pieces.clear();
    this.#indexes.clear();
  }

  /** @type {(objects: Selection, reach: Reach, change: (slot: number, object: SceneObject) => void) => void} */
  #change(objects, reach, change) {
    traverse(objects, reach, (object) => {
      if (!object?.children) throw new TypeError('muster: expected objects of this file, as `at` and `all` give');
      for (const { draw, row } of this.#pieces.get(object) ?? []) {
        change(draw.firstSlot + row, object);
        draw.notice(row);
      }
    });
  }

  /** @type {(object: SceneObject, bounds: Box3) => Box3} */
  #addBounds(object, bounds) {
    for (const { draw, row } of this.#pieces.get(object) ?? []) draw.picker().addBounds(draw.mesh, draw, row, bounds);
    return bounds;
  }

  /** @type {(index: string, wanted: unknown, keysOf: (object: SceneObject) => unknown[]) => SceneObject[]} */
  #lookUp(index, wanted, keysOf) {
    if (!this.#indexes.has(index)) {
      /** @type {Map<unknown, SceneObject[]>} */
      const found = new Map();
      const roots = new Set(
        this.all.map((object) => {
          let root = object;
          while (root.parent) root = root.parent;
          return root;
        }),
      );
      traverse(roots, {}, (object) => {
        for (const key of keysOf(object)) if (!found.get(key)?.push(object)) found.set(key, [object]);
      });
      this.#indexes.set(index, found);
    }
    return [...(this.#indexes.get(index)?.get(wanted) ?? [])];
  }
}
