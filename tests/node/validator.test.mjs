// Runs the Khronos and Cesium validators on what the C++ tests wrote, so those run first.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import tilesValidator from '3d-tiles-validator';
import validator from 'gltf-validator';
import { build, corpus, filesUnder, muster, sample, scratch, withoutCorpus } from './support.mjs';

async function errorsIn(path) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(path)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) => new Uint8Array(readFileSync(join(dirname(path), decodeURIComponent(uri)))),
  });
  return issues.messages.filter(({ severity }) => severity === 0);
}

async function tilesetErrors(path) {
  const kinds = new Set();
  const collect = ({ severity, type, message, causes = [] }) => {
    if (severity === 'ERROR') kinds.add(causes.length ? type : `${type}: ${message.replace(/\d+/g, 'N')}`);
    causes.forEach(collect);
  };
  (await tilesValidator.Validators.validateTilesetFile(path)).issues.forEach(collect);
  return kinds;
}

const outputs = (name) => join(build, 'test-output', name);

test('every model that the tests optimized is valid glTF', async () => {
  const files = filesUnder(outputs('models'));
  assert.ok(files.length > 100);
  const errors = [];
  for (const file of files) {
    for (const { code, pointer } of await errorsIn(join(outputs('models'), file))) errors.push(`${file} ${pointer} ${code}`);
  }
  assert.deepEqual(errors, []);
});

test('no corpus model gains a kind of error', { skip: withoutCorpus }, async () => {
  const files = filesUnder(outputs('corpus')).filter((file) => file.endsWith('.glb'));
  assert.ok(files.length > 0);
  for (const file of files) {
    const errors = await errorsIn(join(outputs('corpus'), file));
    const inherited = errors.length ? await errorsIn(join(corpus, file.slice(0, -'.glb'.length))) : [];
    assert.deepEqual(errors.filter(({ code }) => !inherited.some((error) => error.code === code)), [], file);
  }
});

test('generated tilesets come out valid', async () => {
  for (const kind of ['tiles-with-trees', 'batched-tiles', 'named-tiles']) {
    const folder = scratch(`validator-${kind}`);
    assert.equal(muster('optimize', sample(kind, join(folder, 'in'), 2), '-o', join(folder, 'out')).status, 0);
    assert.deepEqual([...await tilesetErrors(join(folder, 'out/tileset.json'))], [], kind);
  }
});

test('no corpus tileset gains a kind of error', { skip: withoutCorpus }, async () => {
  for (const name of readdirSync(join(corpus, 'tiles'))) {
    const before = await tilesetErrors(join(corpus, 'tiles', name, 'tileset.json'));
    const after = await tilesetErrors(join(outputs('corpus-tiles'), name, 'tileset.json'));
    assert.deepEqual([...after.difference(before)], [], name);
  }
});
