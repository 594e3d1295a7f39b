// Picks, hides and highlights the objects of a file that `muster optimize` wrote. See docs/three.md.
import { Color, SkinnedMesh } from 'three';
import { Draw, InstancedDraw, MergedDraw, vertexOf } from './draws.js';
import { OBJECT_TABLE, findTwins, objectOfNode, objectsOfTable } from './object_table.js';
import { loadPropertyTables } from './property_table.js';

/** @typedef {import('three').Object3D} Object3D */
/** @typedef {import('three').Intersection} Hit */
/** @typedef {import('three/addons/loaders/GLTFLoader.js').GLTF} GLTF */
/** @typedef {import('./draws.js').Mesh} Mesh */
/** @typedef {import('./object_table.js').SceneObject} SceneObject */
/** @typedef {{label?: string, attribute?: number, propertyTable?: number, nullFeatureId?: number}} IdSet */
/** @typedef {IdSet & {perInstance: boolean, ids?: import('./draws.js').Attribute}} LoadedIdSet */

/**
 * Lists each primitive of every scene. The loader's own `associations` omit instances and all scenes but one.
 * @param {GLTF} gltf
 */
function listPrimitives({ parser: { json }, scenes }) {
  /** @type {{mesh: Mesh, node: any, primitive: any, owner: SceneObject}[]} */
  const primitives = [];
  /** @type {SceneObject[]} */
  const owners = [];
  /** @type {(object: Object3D, index: number, parent?: SceneObject) => void} */
  const visit = (object, index, parent) => {
    const node = json.nodes[index];
    const definition = json.meshes?.[node.mesh];
    const owner = owners[index] ??= objectOfNode(node, definition, parent);
    // The loader adds a node's children after its primitives, camera and light.
    const firstChild = object.children.length - (node.children?.length ?? 0);
    const own = [object];
    for (const child of object.children.slice(0, firstChild)) child.traverse((part) => own.push(part));
    own.filter((part) => 'geometry' in part).forEach((mesh, i) => {
      primitives.push({ mesh: /** @type {Mesh} */ (mesh), node, primitive: definition.primitives[i], owner });
    });
    object.children.slice(firstChild).forEach((child, i) => visit(child, node.children[i], owner));
  };
  scenes.forEach((scene, k) => scene.children.forEach((root, i) => visit(root, json.scenes[k].nodes[i])));
  return primitives;
}

/** @type {(mesh: Mesh, node: any, primitive: any) => LoadedIdSet[]} */
function idSetsOf({ geometry: { attributes } }, node, primitive) {
  /** @type {(extension: any, prefix: string, perInstance: boolean) => LoadedIdSet[]} */
  const sets = (extension, prefix, perInstance) => (extension?.featureIds ?? [])
    .filter((/** @type {IdSet} */ set) => !('texture' in set))
    .map((/** @type {IdSet} */ set) => ({ ...set, perInstance, ids: attributes[prefix + set.attribute] }));
  // The loader puts the names of vertex attributes in lower case, but not those of instance attributes.
  return [
    ...sets(primitive.extensions?.EXT_mesh_features, '_feature_id_', false),
    ...sets(node.extensions?.EXT_instance_features, '_FEATURE_ID_', true),
  ];
}

/**
 * three.js tests rays against the bounds of a skin's first pose, which moving parts leave in the files of 0.2.0.
 * @this {SkinnedMesh}
 * @param {Parameters<SkinnedMesh['raycast']>} args
 */
function raycastAsPosed(...args) {
  this.computeBoundingSphere();
  SkinnedMesh.prototype.raycast.apply(this, args);
}

export class Objects {
  /** @type {Map<Object3D, {draw: Draw, byRow: SceneObject[], ownSets: LoadedIdSet[]}>} */
  #meshes = new Map();
  /** @type {Map<SceneObject, {draw: Draw, row: number, byRow: SceneObject[]}[]>} */
  #pieces = new Map();
  /** @type {Set<SceneObject>} */
  #hidden = new Set();
  /** @type {Draw[]} */
  #tinted = [];
  #tables;

  /**
   * Call this before anything is added to the file's scenes or taken out of them.
   * @param {GLTF} gltf
   */
  static async load(gltf) {
    return new Objects(gltf, await loadPropertyTables(gltf.parser));
  }

  /**
   * @param {GLTF} gltf
   * @param {Awaited<ReturnType<typeof loadPropertyTables>>} tables
   */
  constructor(gltf, tables) {
    this.#tables = tables;
    const ownKeys = tables.filter(({ description }) => description !== OBJECT_TABLE)
      .flatMap(({ columns }) => columns.flatMap(({ id, definition }) => [id, definition.name ?? id]));
    /** @type {SceneObject[][]} */
    const rowsByTable = [];
    /** @type {SceneObject[]} */
    const stayed = [];
    for (const { mesh, node, primitive, owner } of listPrimitives(gltf)) {
      const sets = idSetsOf(mesh, node, primitive);
      const set = sets.findLast(({ propertyTable = -1 }) => tables[propertyTable]?.description === OBJECT_TABLE);
      const ownSets = sets.filter((other) => other !== set);
      if (set?.ids && set.propertyTable !== undefined) {
        const reserved = new Set(ownSets.length > 0 ? ownKeys : []);
        const byRow = rowsByTable[set.propertyTable] ??= objectsOfTable(tables[set.propertyTable], reserved);
        const draw = new (set.perInstance ? InstancedDraw : MergedDraw)(mesh, set.ids);
        this.#meshes.set(mesh, { draw, byRow, ownSets });
        if (mesh instanceof SkinnedMesh) mesh.raycast = raycastAsPosed;
      } else {
        stayed.push(owner);
        this.#meshes.set(mesh, { draw: new Draw(mesh), byRow: [owner], ownSets });
      }
    }
    this.#findPieces([...rowsByTable.filter(Boolean), [...new Set(stayed)]]);
  }

  /** @param {SceneObject[][]} sources */
  #findPieces(sources) {
    const pieces = [...this.#meshes.values()].flatMap(({ draw, byRow }) => {
      const rows = new Set(draw.rows ? [] : [0]);
      for (let i = 0; draw.rows && i < draw.rows.count; i++) rows.add(draw.rows.getX(i));
      return [...rows].map((row) => ({ draw, row, byRow }));
    });
    const drawn = new Set(pieces.map(({ row, byRow }) => byRow[row]));
    const twins = findTwins(sources.map((objects) => objects.filter((object) => drawn.has(object))));
    for (const { row, byRow } of pieces) byRow[row] = twins.get(byRow[row]) ?? byRow[row];
    this.#pieces = Map.groupBy(pieces, ({ row, byRow }) => byRow[row]);
  }

  /** Every object that is drawn, hidden or not. */
  get all() {
    return [...this.#pieces.keys()];
  }

  /**
   * The object that a ray hit; undefined if the hit is not on this file.
   * @param {Hit | undefined} hit
   */
  at(hit) {
    const entry = hit && this.#meshes.get(hit.object);
    return entry?.byRow[entry.draw.rowAt(/** @type {Hit} */ (hit))];
  }

  /**
   * The ids that the file had at a hit before it was optimized, each with the row of its own table.
   * @param {Hit} hit
   * @returns {{label: string | undefined, id: number, properties: Record<string, any>}[]}
   */
  featuresAt(hit) {
    return (this.#meshes.get(hit.object)?.ownSets ?? []).flatMap((set) => {
      const index = set.perInstance ? hit.instanceId ?? 0 : vertexOf(hit);
      const id = set.ids?.getX(index) ?? index;
      if (id === set.nullFeatureId) return [];
      const entries = (this.#tables[set.propertyTable ?? -1]?.columns ?? [])
        .map((column) => [column.id, column.at(id) ?? column.definition.default]);
      const properties = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
      return { label: set.label, id, properties };
    });
  }

  /** @param {SceneObject | SceneObject[]} objects */
  hide(objects) {
    this.#change([objects].flat(), 'add');
  }

  /** @param {SceneObject | SceneObject[]} objects */
  show(objects) {
    this.#change([objects].flat(), 'delete');
  }

  /** @type {(objects: SceneObject[], verb: 'add' | 'delete') => void} */
  #change(objects, verb) {
    for (const object of objects) this.#hidden[verb](object);
    const pieces = objects.flatMap((object) => this.#pieces.get(object) ?? []);
    for (const [draw, [{ byRow }]] of Map.groupBy(pieces, (piece) => piece.draw)) {
      draw.update((row) => this.#hidden.has(byRow[row]));
    }
  }

  /**
   * Tints one object in place of the last, or none.
   * @param {SceneObject} [object]
   * @param {import('three').ColorRepresentation} [color]
   */
  highlight(object, color = 'orange') {
    for (const draw of this.#tinted) draw.untint();
    const pieces = (object && this.#pieces.get(object)) ?? [];
    for (const { draw, row } of pieces) draw.tint(row, new Color(color));
    this.#tinted = pieces.map(({ draw }) => draw);
  }
}
