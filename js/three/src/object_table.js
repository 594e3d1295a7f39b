// Turns the rows of muster's object table, and the nodes that stayed, into objects of one shape.

/** @typedef {import('./property_table.js').Column} Column */
/**
 * @typedef {object} SceneObject A node of the file as it was before `muster optimize`.
 * @property {any} name
 * @property {Record<string, any>} properties Its mesh's extras and its own, apart from `name`.
 * @property {string | undefined} meshName
 * @property {string[]} materials The names of its materials.
 * @property {SceneObject | undefined} parent
 * @property {SceneObject[]} children
 */

export const OBJECT_TABLE = 'muster object table, format 1';

/** @type {(extras: any) => [string, any][]} */
const entriesOf = (extras) => (extras instanceof Object && !Array.isArray(extras) ? Object.entries(extras) : []);

/** @type {(names: (string | undefined)[]) => string[]} */
const namesIn = (names) => [...new Set(names)].flatMap((name) => name || []);

/**
 * Names a node by the rule that the table's rows follow.
 * @param {any} node
 * @param {any} json
 * @param {SceneObject | undefined} parent
 * @returns {SceneObject}
 */
export function objectOfNode(node, json, parent) {
  const mesh = json.meshes?.[node.mesh];
  const materials = (mesh?.primitives ?? []).map((/** @type {any} */ { material }) => json.materials?.[material]?.name);
  const extras = [...entriesOf(mesh?.extras), ...entriesOf(node.extras)];
  return {
    name: node.extras?.name ?? (node.name || undefined) ?? mesh?.extras?.name ?? parent?.name,
    properties: Object.fromEntries(extras.filter(([key]) => key !== 'name')),
    meshName: mesh?.name || undefined,
    materials: namesIn(materials),
    parent,
    children: [],
  };
}

/**
 * A key of the extras may start with `muster_` too, but only muster's own columns are described.
 * @param {Column | undefined} column
 */
function roleOf(column) {
  if (!column?.definition.description) return undefined;
  const role = /^muster_(parent|node|mesh|material|rest|has)(_|$)/.exec(column.id)?.[1];
  return role === 'rest' || column.definition.description !== 'JSON' ? role : undefined;
}

/**
 * @param {{count: number, columns: Column[]}} table
 * @param {Set<string>} reserved The keys that gained the prefix `node_` in this table.
 * @returns {SceneObject[]} By row.
 */
export function objectsOfTable({ count, columns }, reserved) {
  const names = new Set(columns.map((column) => column.definition.name ?? column.id));
  /** @type {(key: string) => string} */
  const unprefixed = (key) => {
    // Where a node has `node_year` too, its `year` is in the column with the most prefixes.
    const bare = key.replace(/^(node_)+/, '');
    return reserved.has(bare) && !names.has(`node_${key}`) ? bare : key;
  };
  const [parents, meshes, materials, rests] = ['parent', 'mesh', 'material', 'rest']
    .map((role) => columns.findLast((column) => roleOf(column) === role));
  const extras = columns.flatMap((column, i) => (roleOf(column) ? [] : {
    key: unprefixed(column.definition.name ?? column.id),
    isJson: column.definition.description === 'JSON',
    has: roleOf(columns[i + 1]) === 'has' ? columns[i + 1].at : () => true,
    at: column.at,
  }));

  /** @type {SceneObject[]} */
  const objects = Array.from({ length: count }, (_, row) => {
    const entries = [];
    for (const { key, isJson, has, at } of extras) {
      const value = at(row);
      if (value !== undefined && has(row)) entries.push([key, isJson ? JSON.parse(value) : value]);
    }
    const text = rests?.at(row);
    const rest = text ? JSON.parse(text) : {};
    const { name, ...properties } = { ...Object.fromEntries(entries), ...rest.extras };
    const used = rest.primitives?.map((/** @type {any} */ { material }) => material) ?? [materials?.at(row)];
    return { name, properties, meshName: meshes?.at(row), materials: namesIn(used), parent: undefined, children: [] };
  });
  objects.forEach((object, row) => { object.parent = objects[parents?.at(row)]; });
  return objects;
}
