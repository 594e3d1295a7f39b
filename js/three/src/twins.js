// The files of 0.2.0 do not link the records of a node that went into two tables, or partly stayed.

/** @typedef {import('./object_table.js').SceneObject} SceneObject */

/** @param {SceneObject} object */
function signatureOf(object) {
  const names = [];
  for (let above = object.parent; above?.name !== undefined; above = above.parent) names.push(above.name);
  const properties = Object.entries(object.properties).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([object.name, object.meshName, names, properties], (_, value) =>
    typeof value === 'bigint' ? Number(value) : value,
  );
}

/**
 * Pairs records by all that is known of them, and in order where several are alike.
 * @param {SceneObject[][]} sources The objects of each table, and those that stayed.
 * @param {Map<SceneObject, SceneObject>} twins From a later record of an object to its first; it is added to.
 */
export function findTwins(sources, twins) {
  const seen = new Map();
  const filled = sources.filter((objects) => objects.length > 0);
  for (const objects of filled.length > 1 ? filled : []) {
    const named = objects.filter(({ name, meshName }) => (name ?? meshName) !== undefined);
    for (const [signature, alike] of Map.groupBy(named, signatureOf)) {
      const earlier = seen.get(signature);
      if (earlier?.length === alike.length) alike.forEach((object, i) => twins.set(object, earlier[i]));
      else seen.set(signature, alike);
    }
  }
  return twins;
}
