// Reads the property tables of EXT_structural_metadata.

/** @typedef {(index: number) => ArrayBuffer | Promise<ArrayBuffer>} LoadView Gives the bytes of a buffer view. */
/**
 * @typedef {object} Column
 * @property {string} id
 * @property {any} definition The property of the schema's class.
 * @property {(row: number) => any} at The value, or undefined for `noData`.
 */

/** @type {Record<string, any>} */
const ARRAYS = {
  INT8: Int8Array, INT16: Int16Array, INT32: Int32Array, INT64: BigInt64Array, FLOAT32: Float32Array,
  UINT8: Uint8Array, UINT16: Uint16Array, UINT32: Uint32Array, UINT64: BigUint64Array, FLOAT64: Float64Array,
};
/** @type {Record<string, number>} */
const WIDTHS = { VEC2: 2, VEC3: 3, VEC4: 4, MAT2: 4, MAT3: 9, MAT4: 16 };
const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** @type {<T>(begin: number, end: number, read: (index: number) => T) => T[]} */
const range = (begin, end, read) => Array.from({ length: end - begin }, (_, i) => read(begin + i));

/** @type {(value: any, noData: any) => boolean} */
const isNoData = (value, noData) => (Array.isArray(value)
  ? value.length === noData?.length && value.every((item, i) => isNoData(item, noData[i]))
  : (typeof value === 'bigint' ? Number(value) : value) === noData);

/** @type {(value: any, largest: number, scale: any, offset: any) => any} */
const rescale = (value, largest, scale, offset) => (Array.isArray(value)
  ? value.map((item, i) => rescale(item, largest, scale?.[i], offset?.[i]))
  : (largest ? Math.max(Number(value) / largest, -1) : value) * (scale ?? 1) + (offset ?? 0));

/** @type {(loadView: LoadView, view: number, type: string) => Promise<any>} */
async function loadArray(loadView, view, type) {
  const buffer = await loadView(view);
  return new ARRAYS[type](buffer, 0, Math.floor(buffer.byteLength / ARRAYS[type].BYTES_PER_ELEMENT));
}

/** @type {(loadView: LoadView, schema: any, definition: any, column: any) => Promise<(index: number) => any>} */
async function loadElements(loadView, schema, { type, componentType, enumType }, column) {
  const choices = schema.enums?.[enumType];
  const stored = choices ? choices.valueType ?? 'UINT16' : componentType ?? 'UINT8';
  const values = await loadArray(loadView, column.values, stored);
  if (type === 'BOOLEAN') return (i) => (values[i >> 3] >> (i & 7) & 1) === 1;
  if (type === 'STRING') {
    const offsets = await loadArray(loadView, column.stringOffsets, column.stringOffsetType ?? 'UINT32');
    return (i) => utf8.decode(values.subarray(Number(offsets[i]), Number(offsets[i + 1])));
  }
  /** @param {number} i */
  const number = (i) => (Number.isSafeInteger(Number(values[i])) ? Number(values[i]) : values[i]);
  if (choices) return (i) => choices.values.find((/** @type {any} */ { value }) => value === number(i))?.name;
  return type in WIDTHS ? (i) => range(i * WIDTHS[type], (i + 1) * WIDTHS[type], number) : number;
}

/** @type {(loadView: LoadView, schema: any, definition: any, column: any) => Promise<Column['at']>} */
async function loadColumn(loadView, schema, definition, column) {
  const { array, count, componentType, normalized, noData, scale, offset } = { ...definition, ...column };
  const element = await loadElements(loadView, schema, definition, column);
  const starts = array && !count && await loadArray(loadView, column.arrayOffsets, column.arrayOffsetType ?? 'UINT32');
  /** @param {number} row */
  const start = (row) => (starts ? Number(starts[row]) : row * count);
  const bits = normalized && 8 * ARRAYS[componentType].BYTES_PER_ELEMENT - (componentType.startsWith('INT') ? 1 : 0);
  const isScaled = normalized || scale !== undefined || offset !== undefined;
  return (row) => {
    const value = array ? range(start(row), start(row + 1), element) : element(row);
    if (isNoData(value, noData)) return undefined;
    return isScaled ? rescale(value, bits ? 2 ** bits - 1 : 0, scale, offset) : value;
  };
}

/**
 * Loads every table of a file. A table whose schema is in another file has no columns.
 * @param {any} json
 * @param {LoadView} loadView
 * @returns {Promise<{count: number, description?: string, columns: Column[]}[]>}
 */
export function loadPropertyTables(json, loadView) {
  const { schema, propertyTables = [] } = json.extensions?.EXT_structural_metadata ?? {};
  return Promise.all(propertyTables.map(async (/** @type {any} */ table) => {
    const { description, properties = {} } = schema?.classes?.[table.class] ?? {};
    const columns = Object.entries(properties).map(async ([id, definition]) => {
      const column = table.properties?.[id];
      return { id, definition, at: column ? await loadColumn(loadView, schema, definition, column) : () => undefined };
    });
    return { count: table.count, description, columns: await Promise.all(columns) };
  }));
}
