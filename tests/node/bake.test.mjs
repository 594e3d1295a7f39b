// Holds baked vertices against three.js's own CPU skinning.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { AnimationMixer, Box3, LoopOnce, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { corpus, filesUnder, muster, sample, scratch, withoutCorpus } from './support.mjs';

const folder = scratch('bake');

// Images need a browser, and have no bearing on vertices.
const loader = new GLTFLoader().register(() => ({ name: 'no images', loadTexture: async () => null }));
const load = (path) => loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, '');

function verticesOf({ scene, animations }, clip, seconds) {
  const mixer = new AnimationMixer(scene);
  if (animations[clip]) mixer.clipAction(animations[clip]).setLoop(LoopOnce).play().time = seconds;
  mixer.update(0);
  scene.updateMatrixWorld(true);
  const vertices = [];
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    for (const i of new Set(index?.array ?? Array(attributes.position.count).keys())) {
      vertices.push(mesh.getVertexPosition(i, new Vector3()).applyMatrix4(mesh.matrixWorld));
    }
  });
  mixer.stopAllAction();
  return vertices;
}

/** The farthest that a point of either set is from the other. */
function farthestApart(first, second) {
  const oneWay = (from, to) => Math.max(...from.map((a) => to.reduce((least, b) => Math.min(least, a.distanceToSquared(b)), Infinity)));
  return Math.sqrt(Math.max(oneWay(first, second), oneWay(second, first)));
}

async function expectPosesOfThree(path) {
  const source = await load(path);
  const rest = verticesOf(source);
  const size = new Box3().setFromPoints(rest).getSize(new Vector3()).length();
  const moves = (clip, i) => verticesOf(source, i, 0.37 * clip.duration).some((vertex, k) => vertex.distanceTo(rest[k]) > 0.02 * size);
  const clip = source.animations.findIndex((candidate, i) => candidate.duration > 0.2 && moves(candidate, i));
  assert.notEqual(clip, -1, 'no clip moves a vertex');

  const output = join(folder, 'out.glb');
  const { frames, seconds } = JSON.parse(muster('bake', path, '-o', output, '--clips', String(clip), '--json').stdout).clips[0];
  const onFrame = (seconds * Math.round(0.37 * (frames - 1))) / (frames - 1);
  const framesError = farthestApart(verticesOf(source, clip, onFrame), verticesOf(await load(output), 0, onFrame)) / size;
  assert.equal(muster('bake', path, '-o', output, '--pose', `${clip}@${0.37 * seconds}`).status, 0);
  const posed = verticesOf(await load(output));
  const poseError = farthestApart(verticesOf(source, clip, 0.37 * seconds), posed) / size;
  assert.ok(framesError < 1e-5 && poseError < 1e-5, `${path}: ${framesError}, ${poseError}`);
  assert.ok(farthestApart(rest, posed) > 0.005 * size, `${path} was not moved`);
  return Math.max(framesError, poseError);
}

test('an odd rig is posed as three.js poses it', async (context) => {
  context.diagnostic(`off by ${await expectPosesOfThree(sample('odd-rig', join(folder, 'odd.glb'), 1))}`);
});

test('every corpus character is posed as three.js poses it', { skip: withoutCorpus }, async (context) => {
  const characters = filesUnder(join(corpus, 'characters')).filter((file) => file.endsWith('.glb'));
  assert.ok(characters.length > 0);
  for (const file of characters) context.diagnostic(`${file} is off by ${await expectPosesOfThree(join(corpus, 'characters', file))}`);
});

test('battle runs its own characters, or a model that is baked or not', () => {
  const [model, baked] = [sample('soldier', join(folder, 'soldier.glb'), 1), join(folder, 'baked.glb')];
  muster('bake', model, '-o', baked);
  for (const more of [[], ['--model', model], ['--model', baked]]) {
    const run = muster('battle', '--no-draw', '--scenario', 'field', '--units', '5000', '--frames', '5', '--path', 'cpu', '--json', ...more);
    const { units, instances, draws, refused, ms } = JSON.parse(run.stdout);
    assert.deepEqual([units, refused], [5000, 0]);
    assert.ok(instances > 4200 && instances < 4600 && draws > 1 && draws < 20, run.stdout);
    assert.deepEqual(['simulate', 'lists', 'frame'].filter((stage) => !(stage in ms)), []);
  }
});
