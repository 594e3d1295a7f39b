// The objects of an optimized file, for any engine: this needs no three.js.
import { OBJECT_TABLE, objectOfNode, objectsOfTable } from './object_table.js';
import { loadPropertyTables } from './property_table.js';
import { findTwins } from './twins.js';

/** @typedef {import('./object_table.js').SceneObject} SceneObject */
/** @typedef {{label?: string, attribute?: number, propertyTable?: number, nullFeatureId?: number}} IdSet */
/**
 * Where the ids of one kind are: in the attribute `_FEATURE_ID_${attribute}` of the vertices, or of the instances.
 * @typedef {IdSet & {perInstance: boolean}} Ids
 */

/** @type {(node: any, primitive: any) => Ids[]} */
function idSetsOf(node, primitive) {
  /** @type {(extension: any, perInstance: boolean) => Ids[]} */
  const sets = (extension, perInstance) =>
    (extension?.featureIds ?? [])
      .filter((/** @type {IdSet} */ set) => !('texture' in set))
      .map((/** @type {IdSet} */ set) => ({ ...set, perInstance }));
  return [
    ...sets(primitive.extensions?.EXT_mesh_features, false),
    ...sets(node.extensions?.EXT_instance_features, true),
  ];
}

export class ObjectTable {
  /** @type {SceneObject[][]} By property table and row; empty for a table that is not muster's. */
  rows;
  /** @type {SceneObject[]} By node. */
  nodes = [];
  #json;
  #tables;

  /**
   * @param {any} json A glTF's JSON.
   * @param {import('./property_table.js').LoadView} loadView
   */
  static async load(json, loadView) {
    return new ObjectTable(json, await loadPropertyTables(json, loadView));
  }

  /** @param {ArrayBuffer} glb */
  static async fromGlb(glb) {
    const header = new DataView(glb);
    if (glb.byteLength < 20 || header.getUint32(0, true) !== 0x46546c67)
      throw new Error('muster: the bytes are not a .glb');
    const size = header.getUint32(12, true);
    const json = JSON.parse(new TextDecoder().decode(new Uint8Array(glb, 20, size)));
    return ObjectTable.load(json, (index) => {
      const { byteOffset = 0, byteLength } = json.bufferViews[index];
      return glb.slice(28 + size + byteOffset, 28 + size + byteOffset + byteLength);
    });
  }

  /**
   * @param {any} json
   * @param {Awaited<ReturnType<typeof loadPropertyTables>>} tables
   */
  constructor(json, tables) {
    this.#json = json;
    this.#tables = tables;
    /** @type {any[]} */
    const nodes = json.nodes ?? [];
    const ownKeys = tables
      .filter(({ description }) => description !== OBJECT_TABLE)
      .flatMap(({ columns }) => columns.flatMap(({ id, definition }) => [id, definition.name ?? id]));
    const primitives = nodes.flatMap((node, index) =>
      (json.meshes?.[node.mesh]?.primitives ?? []).map((/** @type {any} */ _, /** @type {number} */ slot) => ({
        index,
        ...this.idsOf(index, slot),
      })),
    );
    this.rows = tables.map((table, number) => {
      const hasOwnIds = primitives.some(({ objects, own }) => objects?.propertyTable === number && own.length > 0);
      return table.description === OBJECT_TABLE ? objectsOfTable(table, new Set(hasOwnIds ? ownKeys : [])) : [];
    });

    const links = json.asset?.extras?.muster_links;
    // Another tool may have numbered the nodes anew.
    const isLinked = links?.nodeCount === nodes.length;
    for (const [table, row, sameTable, sameRow] of links?.rows ?? [])
      this.#join(this.rows[table], row, this.rows[sameTable][sameRow]);
    /** @type {Map<number, SceneObject>} */
    const linked = new Map();
    for (const [node, table, row] of isLinked ? links.nodes : []) linked.set(node, this.rows[table][row]);
    const helpers = new Set(isLinked ? links.helpers : []);
    const isChild = new Set(nodes.flatMap((node) => node.children ?? []));
    /** @type {(index: number, parent?: SceneObject) => void} */
    const visit = (index, parent) => {
      const own = objectOfNode(nodes[index], json, parent);
      const isHelper = helpers.has(index);
      // A helper holds its parent's mesh, or the whole scene.
      if (isHelper && parent && !parent.meshName && parent.materials.length === 0 && 'mesh' in nodes[index]) {
        Object.assign(parent, {
          meshName: own.meshName,
          materials: own.materials,
          properties: { ...own.properties, ...parent.properties },
        });
      }
      this.nodes[index] = linked.get(index) ?? (isHelper && parent ? parent : own);
      for (const child of nodes[index].children ?? []) visit(child, isHelper ? parent : this.nodes[index]);
    };
    nodes.forEach((_, index) => isChild.has(index) || visit(index));

    const stayed = primitives.flatMap(({ index, objects }) => (objects ? [] : this.nodes[index]));
    const twins = isLinked ? this.#joined : findTwins([...this.rows, [...new Set(stayed)]], this.#joined);
    /** @type {(object: SceneObject) => SceneObject} */
    const first = (object) => twins.get(object) ?? object;
    this.rows = this.rows.map((objects) => objects.map(first));
    this.nodes = this.nodes.map(first);
    const seen = new Set();
    for (const start of [...this.rows.flat(), ...stayed.map(first)]) {
      for (let object = start; object.parent && !seen.has(object); object = object.parent) {
        seen.add(object);
        object.parent = first(object.parent);
        object.parent.children.push(object);
      }
    }
  }

  /** @type {Map<SceneObject, SceneObject>} */
  #joined = new Map();

  /** @type {(objects: SceneObject[], row: number, same: SceneObject) => void} */
  #join(objects, row, same) {
    this.#joined.set(objects[row], this.#joined.get(same) ?? same);
  }

  /**
   * The ids of a primitive of a node. With no `objects`, all of it is `nodes[node]`. `own` are those that the file had
   * before it was optimized.
   * @param {number} node
   * @param {number} primitive
   * @returns {{objects: Ids | undefined, own: Ids[]}}
   */
  idsOf(node, primitive) {
    const definition = this.#json.nodes[node];
    const sets = idSetsOf(definition, this.#json.meshes[definition.mesh].primitives[primitive]);
    const objects = sets.findLast(
      ({ propertyTable = -1 }) => this.#tables[propertyTable]?.description === OBJECT_TABLE,
    );
    return { objects, own: sets.filter((set) => set !== objects) };
  }

  /**
   * A row of one of the file's own tables.
   * @type {(table: number | undefined, row: number) => Record<string, any>}
   */
  propertiesOf(table, row) {
    const entries = (this.#tables[table ?? -1]?.columns ?? []).map((column) => [
      column.id,
      column.at(row) ?? column.definition.default,
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
}
