// Sorts objects into classes of one colour each, by a property.

/** @typedef {import('muster-three').SceneObject} SceneObject */
/** @typedef {{label: string, color: string, objects: SceneObject[]}} LegendClass */

const RAMP = ['#313f8f', '#2f78b5', '#33a8a5', '#7ac673', '#d6d551', '#f5a93b'];
const HUES = ['#3f7fd1', '#f28e2b', '#3fae7a', '#d9534f', '#8e6bbf', '#46b8c9', '#e3c130', '#d974ac', '#8a6d4e'];
const OTHERS = '#aab2bd';

/** @param {unknown} value */
export const textOf = (value) =>
  typeof value !== 'object'
    ? String(value)
    : JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part));

/** @param {number} value */
const short = (value) => String(Number(value.toPrecision(4)));

/**
 * Numbers get classes of equal counts, and anything else one for each common value.
 * @param {SceneObject[]} objects
 * @param {(object: SceneObject) => unknown} valueOf
 * @returns {LegendClass[]}
 */
export function classify(objects, valueOf) {
  const known = objects.filter((object) => valueOf(object) !== undefined);
  const groups = [...Map.groupBy(known, (object) => textOf(valueOf(object)))].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  /** @type {LegendClass[]} */
  let classes = groups
    .slice(0, HUES.length)
    .map(([label, members], i) => ({ label, color: HUES[i], objects: members }));
  if (groups.length > RAMP.length && known.every((object) => typeof valueOf(object) === 'number')) {
    const values = known.map((object) => Number(valueOf(object))).sort((a, b) => a - b);
    const starts = [...new Set(RAMP.map((_, i) => values[Math.floor((i * values.length) / RAMP.length)]))];
    const byClass = Map.groupBy(known, (object) => starts.findLastIndex((start) => start <= Number(valueOf(object))));
    classes = starts.map((start, i) => ({
      label: `from ${short(start)}`,
      color: RAMP[i],
      objects: byClass.get(i) ?? [],
    }));
  }
  const placed = new Set(classes.flatMap((one) => one.objects));
  const others = objects.filter((object) => !placed.has(object));
  return others.length > 0 ? [...classes, { label: 'others', color: OTHERS, objects: others }] : classes;
}
