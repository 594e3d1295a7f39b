// Turns the rows of muster's object table, and the nodes that stayed, into objects of one shape.

/** @typedef {import('./property_table.js').Column} Column */
/**
 * @typedef {object} SceneObject A node of the file as it was before `muster optimize`.
 * @property {any} name
 * @property {Record<string, any>} properties Its mesh's extras and its own, apart from `name`.
 * @property {string | undefined} meshName
 * @property {SceneObject | undefined} parent
 */

export const OBJECT_TABLE = 'muster object table, format 1';

/** @type {(extras: any) => [string, any][]} */
const entriesOf = (extras) => (extras instanceof Object && !Array.isArray(extras) ? Object.entries(extras) : []);

/**
 * Names a node by the rule that the table's rows follow.
 * @param {any} node
 * @param {any} mesh
 * @param {SceneObject | undefined} parent
 * @returns {SceneObject}
 */
export function objectOfNode(node, mesh, parent) {
  const extras = [...entriesOf(mesh?.extras), ...entriesOf(node.extras)];
  return {
    name: node.extras?.name ?? (node.name || undefined) ?? mesh?.extras?.name ?? parent?.name,
    properties: Object.fromEntries(extras.filter(([key]) => key !== 'name')),
    meshName: mesh?.name || undefined,
    parent,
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
  const [parents, meshes, rests] = ['parent', 'mesh', 'rest']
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
    const rest = rests?.at(row);
    const { name, ...properties } = { ...Object.fromEntries(entries), ...(rest && JSON.parse(rest).extras) };
    return { name, properties, meshName: meshes?.at(row), parent: undefined };
  });
  objects.forEach((object, row) => { object.parent = objects[parents?.at(row)]; });
  return objects;
}

/** @param {SceneObject} object */
function signatureOf(object) {
  const names = [];
  for (let above = object.parent; above?.name !== undefined; above = above.parent) names.push(above.name);
  const properties = Object.entries(object.properties).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([object.name, object.meshName, names, properties],
    (_, value) => (typeof value === 'bigint' ? Number(value) : value));
}

/**
 * A node whose primitives went different ways is in two tables, or in one and on its node. The file does not link the
 * two, so they are paired by all that is known of them, and in order where several are alike.
 * @param {SceneObject[][]} sources The drawn objects of each table, and those that stayed.
 * @returns {Map<SceneObject, SceneObject>} From a later record of an object to its first.
 */
export function findTwins(sources) {
  const twins = new Map();
  const seen = new Map();
  for (const objects of sources.length > 1 ? sources : []) {
    const named = objects.filter(({ name, meshName }) => (name ?? meshName) !== undefined);
    for (const [signature, alike] of Map.groupBy(named, signatureOf)) {
      const earlier = seen.get(signature);
      if (earlier?.length === alike.length) alike.forEach((object, i) => twins.set(object, earlier[i]));
      else seen.set(signature, alike);
    }
  }
  return twins;
}
