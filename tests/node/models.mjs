// Small glTF files with what muster-samples does not make: odd extras, ids of their own, and awkward motion.
import { writeFileSync } from 'node:fs';
import { crc32, deflateSync } from 'node:zlib';
import { BoxGeometry, SphereGeometry } from 'three';

const COMPONENTS = { Float32Array: 5126, Uint16Array: 5123 };

/** A PNG of 2 by 2 RGBA texels. */
function png(texels) {
  const chunk = (type, data) => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.from([0, 0, 0, 2, 0, 0, 0, 2, 8, 6, 0, 0, 0])),
    chunk('IDAT', deflateSync(Buffer.from([0, ...texels.slice(0, 8), 0, ...texels.slice(8)]))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

class Builder {
  json = { asset: { version: '2.0' }, scene: 0, scenes: [{ nodes: [] }] };

  add(list, item) {
    return (this.json[list] ??= []).push(item) - 1;
  }

  view(array) {
    const { byteLength } = array;
    const bytes = Buffer.from(array.buffer, array.byteOffset, byteLength);
    const uri = `data:application/octet-stream;base64,${bytes.toString('base64')}`;
    return this.add('bufferViews', { buffer: this.add('buffers', { uri, byteLength }), byteLength });
  }

  accessor(array, width = 1) {
    const bound = (pick) => Array.from({ length: width }, (_, k) => pick(...array.filter((_, i) => i % width === k)));
    return this.add('accessors', {
      bufferView: this.view(array), componentType: COMPONENTS[array.constructor.name], count: array.length / width,
      type: width > 1 ? `VEC${width}` : 'SCALAR', min: bound(Math.min), max: bound(Math.max),
    });
  }

  texture(texels) {
    const source = this.add('images', { uri: `data:image/png;base64,${png(texels).toString('base64')}` });
    return { index: this.add('textures', { source }) };
  }

  material(baseColorFactor, more) {
    return this.add('materials', { pbrMetallicRoughness: { baseColorFactor, metallicFactor: 0 }, ...more });
  }

  primitive({ attributes, index }, material, more) {
    const names = Object.entries({ POSITION: 'position', NORMAL: 'normal', TEXCOORD_0: 'uv', TANGENT: 'tangent' });
    const streams = names.filter(([, name]) => attributes[name])
      .map(([key, name]) => [key, this.accessor(attributes[name].array, attributes[name].itemSize)]);
    return { attributes: Object.fromEntries(streams), indices: this.accessor(index.array), material, ...more };
  }

  /** Adds a node, by default on the next square of a grid. */
  node(node, primitives, { parent, ...mesh } = {}) {
    const square = this.json.nodes?.length ?? 0;
    const index = this.add('nodes', { translation: [2 * (square % 5), 0, 2 * Math.floor(square / 5)], ...node });
    if (primitives) this.json.nodes[index].mesh = this.add('meshes', { primitives, ...mesh });
    (parent === undefined ? this.json.scenes[0].nodes : this.json.nodes[parent].children ??= []).push(index);
    return index;
  }

  write(path) {
    writeFileSync(path, JSON.stringify(this.json));
    return path;
  }
}

const box = (height = 1, base = 0) => new BoxGeometry(1, height, 1).translate(0, base + height / 2, 0);

const EXTRAS = [
  { floor: 2, wide: 2 ** 40, huge: JSON.rawJSON('9007199254740993'), share: 0.1, note: 'żółć', lit: true, all: true },
  { floor: -2147483647, huge: 7, share: 3, note: '', lit: false, mixed: 1, partly: 4, 'gml:id': 'a', all: false },
  { note: '(absent)', mixed: 'one', partly: [1, 2], tags: ['a', { b: null }], '': 'no key', all: true },
  { mixed: true, partly: null, tags: { c: 1 }, muster_parent: 'mine', muster_has_lit: 3, note: '\uFEFFmarked' },
  { name: 'renamed', ['__proto__']: 5, node_floor: 9 },
  { name: 404 },
  'not an object',
];

/** Every kind of column, and objects that are split over draws in every way. */
export function oddObjects(path) {
  const builder = new Builder();
  const grey = builder.material([0.5, 0.5, 0.5, 1]);
  const leaf = builder.material([0, 0.5, 0, 1], { extensions: { KHR_materials_unlit: {} } });
  const solid = (...size) => builder.primitive(box(...size), grey);
  const morphing = (...size) => ({ ...solid(...size), targets: [{ POSITION: solid().attributes.POSITION }] });
  builder.json.extensionsUsed = ['KHR_materials_unlit'];

  const group = builder.node({ name: 'storey', extras: { level: 3 } });
  EXTRAS.forEach((extras, i) => builder.node({ name: `box ${i}`, extras }, [solid(1 + i / 9)], { parent: group }));
  builder.node({}, [solid()], { parent: group, name: 'named by its parent', extras: { floor: 1 } });
  builder.node({ name: 'both', extras: { floor: 5 } }, [solid()], { extras: { floor: 6, note: 'of the mesh' } });
  for (const name of ['two draws', 'two more']) builder.node({ name }, [solid(), builder.primitive(box(1, 1), leaf)]);
  for (let i = 0; i < 2; i++) builder.node({ name: 'half stays', extras: { floor: 7 } }, [solid(), morphing(1, 1)]);
  const stays = builder.node({ name: 'stays', extras: { tags: [] } }, [morphing(), morphing(1, 1)]);
  builder.node({ name: 'child that stays', translation: [0, 0, 2] }, [morphing()], { parent: stays });
  for (const [name, mode] of [['wire', 1], ['dots', 0]]) {
    for (const i of [0, 1]) builder.node({ name: `${name} ${i}` }, [{ ...solid(), mode }]);
  }
  builder.json.scenes.push({ nodes: [builder.node({ name: 'in two scenes' }, [morphing()])] });
  return builder.write(path);
}

/** A group whose parts merge, stay, or do half of each with no name, beside some boxes. */
export function cart(path) {
  const builder = new Builder();
  const [grey, paint] = [builder.material([0.5, 0.5, 0.5, 1]), builder.material([0.8, 0.1, 0, 1], { name: 'paint' })];
  const solid = (material, ...size) => builder.primitive(box(...size), material);
  const morphing = (...size) => ({ ...solid(paint, ...size), targets: [{ POSITION: solid(grey).attributes.POSITION }] });
  const parent = builder.node({ name: 'cart', rotation: [0, 0.6, 0, 0.8] });
  for (let i = 0; i < 4; i++) builder.node({ name: `wheel ${i}`, extras: { axle: i >> 1 } }, [solid(grey, 1 + i / 9)], { parent });
  for (let i = 0; i < 2; i++) builder.node({ name: `flag ${i}` }, [solid(paint, 2 + i)], { parent });
  for (let i = 0; i < 2; i++) builder.node({ extras: { half: true } }, [solid(grey), morphing(1, 1)], { parent });
  const mast = builder.node({ name: 'mast' }, [morphing()], { parent });
  builder.node({ name: 'lamp', translation: [0, 1.5, 0] }, [solid(paint)], { parent: mast });
  for (let i = 0; i < 3; i++) builder.node({ name: `stone ${i}`, translation: [-3, 0, 2 * i] }, [solid(grey, 0.5)]);
  return builder.write(path);
}

/** Three boxes in a row, whose names and extras look like HTML. */
export function markedUp(path) {
  const builder = new Builder();
  for (const i of [0, 1, 2]) {
    builder.node({ name: `<b>box ${i}</b>`, extras: { note: `<i>${i}</i>` } }, [builder.primitive(box())]);
  }
  return builder.write(path);
}

/** Three boxes that each fly far from where they rest. */
export function rockets(path) {
  const builder = new Builder();
  const input = builder.accessor(Float32Array.of(0, 2));
  for (const i of [0, 1, 2]) {
    const node = builder.node({ name: `rocket ${i}` }, [builder.primitive(box())]);
    const output = builder.accessor(Float32Array.of(2 * i, 0, 0, 9 * i, 40, 0), 3);
    const channels = [{ sampler: 0, target: { node, path: 'translation' } }];
    builder.add('animations', { samplers: [{ input, output }], channels });
  }
  return builder.write(path);
}

/** What `ownIds` puts in its table, by id. */
export const OWN_ROWS = [
  { name: 'pump', kind: 'wet', size: [1, 2], sizes: [3], level: 1, year: 1990, checks: [true, false] },
  { name: 'fan', kind: 'dry', size: [3, 4], sizes: [], level: 11, year: 2000, checks: [false, true] },
];

/** Nodes whose vertices have ids and a table already, beside some that have none. */
export function ownIds(path) {
  const builder = new Builder();
  const grey = builder.material([0.5, 0.5, 0.5, 1]);
  const plain = (...size) => builder.primitive(box(...size), grey);
  const marked = (id) => {
    const primitive = plain(1 + id);
    primitive.attributes._FEATURE_ID_0 = builder.accessor(new Float32Array(24).fill(id));
    const featureIds = [{ label: 'equipment', featureCount: 1, attribute: 0, propertyTable: 0 }];
    return { ...primitive, extensions: { EXT_mesh_features: { featureIds } } };
  };
  for (let i = 0; i < 4; i++) builder.node({ name: `unit ${i}`, extras: { year: i, id: i % 2 } }, [marked(i % 2)]);
  for (let i = 0; i < 2; i++) builder.node({ name: `plain ${i}`, extras: { node_year: i } }, [plain()]);
  builder.node({ name: 'in both tables' }, [marked(0), plain(1, 1)]);

  const scalar = (componentType, more) => ({ type: 'SCALAR', componentType, ...more });
  const offsets = (...values) => builder.view(Uint32Array.from(values));
  const columns = {
    name: [{ type: 'STRING' }, Buffer.from('pumpfan'), { stringOffsets: offsets(0, 4, 7) }],
    kind: [{ type: 'ENUM', enumType: 'kinds' }, Uint16Array.of(5, 2)],
    size: [{ type: 'VEC2', componentType: 'FLOAT32' }, Float32Array.of(1, 2, 3, 4)],
    sizes: [scalar('INT16', { array: true }), Int16Array.of(3), { arrayOffsets: offsets(0, 1, 1) }],
    level: [scalar('UINT8', { normalized: true, scale: 10, offset: 1 }), Uint8Array.of(0, 255)],
    year: [scalar('UINT64', { noData: 0, default: 2000 }), BigUint64Array.of(1990n, 0n)],
    checks: [{ type: 'BOOLEAN', array: true, count: 2 }, Uint8Array.of(0b1001)],
  };
  const each = (pick) => Object.fromEntries(Object.entries(columns).map(([id, column]) => [id, pick(column)]));
  const enums = { kinds: { values: [{ name: 'dry', value: 2 }, { name: 'wet', value: 5 }] } };
  const properties = each(([, values, more]) => ({ values: builder.view(values), ...more }));
  builder.json.extensionsUsed = ['EXT_mesh_features', 'EXT_structural_metadata'];
  builder.json.extensions = {
    EXT_structural_metadata: {
      schema: { id: 'plant', enums, classes: { equipment: { properties: each(([definition]) => definition) } } },
      propertyTables: [{ class: 'equipment', count: 2, properties }],
    },
  };
  return builder.write(path);
}

/** A character of three parts that cannot share a draw: a normal-mapped body, a cutout and lines. It tumbles. */
export function tumbler(path, seconds) {
  const builder = new Builder();
  const ball = new SphereGeometry(0.6, 40, 20).scale(1, 1.5, 1);
  ball.computeTangents();
  const bumps = builder.material([0.8, 0.3, 0.2, 1], {
    normalTexture: builder.texture([220, 128, 215, 255, 40, 128, 215, 255, 220, 128, 215, 255, 128, 220, 215, 255]),
  });
  const baseColorTexture = builder.texture([0, 0, 255, 255, 0, 0, 0, 0, 0, 255, 0, 255, 255, 255, 0, 255]);
  const holes = builder.add('materials', {
    pbrMetallicRoughness: { baseColorTexture, metallicFactor: 0 }, alphaMode: 'MASK', doubleSided: true,
  });
  const node = builder.node({ name: 'body' }, [
    builder.primitive(ball, bumps),
    builder.primitive(box(0.6, 0.9), holes),
    builder.primitive(box(0.6, -1.5), builder.material([1, 1, 1, 1]), { mode: 1 }),
  ]);
  const input = builder.accessor(Float32Array.of(0, seconds / 2, seconds));
  const output = builder.accessor(Float32Array.of(0, 0, 0, 1, 0, 0.6, 0, 0.8, 0, 0.6, 0.8, 0), 4);
  const channels = [{ sampler: 0, target: { node, path: 'rotation' } }];
  builder.add('animations', { name: 'tumble', samplers: [{ input, output }], channels });
  return builder.write(path);
}
