// The table reader, with no three.js.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ObjectTable } from '../../js/three/src/table.js';
import { cart } from './models.mjs';
import { muster, project, scratch } from './support.mjs';

const tableIn = (path) => ObjectTable.fromGlb(new Uint8Array(readFileSync(path)).buffer);

test('a node that was partly merged is one object, with no name to go by, and after a second run', async () => {
  const folder = scratch('table');
  const [first, second] = [join(folder, 'first.glb'), join(folder, 'second.glb')];
  assert.equal(muster('optimize', cart(join(folder, 'cart.gltf')), '-o', first, '--keep', 'flag*').status, 0);
  assert.equal(muster('optimize', first, '-o', second, '--quantize').status, 0);
  for (const path of [first, second]) {
    const { rows, nodes } = await tableIn(path);
    const halves = new Set([...rows.flat(), ...nodes].filter(({ properties }) => properties.half));
    assert.equal(halves.size, 2);
    for (const half of halves) assert.ok(rows[0].includes(half) && nodes.includes(half) && half.parent.name === 'cart');
    assert.equal([...halves][0].parent.children.length, 9);
  }
});

test('a table of 0.2.0 opens', async () => {
  const {
    rows: [objects],
  } = await tableIn(join(project, 'tests/stored/object-table-1.glb'));
  assert.ok(objects.length > 1 && objects.every(({ name }) => typeof name === 'string'));
  assert.ok(objects.some(({ properties }) => Object.keys(properties).length > 0));
});
