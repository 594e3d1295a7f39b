// Runs the package for three.js, and the crowd page, in Chromium.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { useBrowser } from './browser.mjs';
import { OWN_ROWS, cart, oddObjects, ownIds, rockets, tumbler } from './models.mjs';
import { muster, project, sample, scratch, withoutBrowser } from './support.mjs';

const [IMPORT_MAP] = readFileSync(join(project, 'examples/three/crowd.html'), 'utf8')
  .match(/<script type="importmap">.*?<\/script>/s);

describe('in three.js', { skip: withoutBrowser }, () => {
  const folder = scratch('three');
  const at = (name) => join(folder, name);
  const visit = useBrowser(folder, IMPORT_MAP, { reload: false });
  const call = (module, name, ...args) => visit('/', (page) => page.evaluate(
    async ([url, name, args]) => (await import(url))[name](...args),
    [`/tests/node/${module}_page.js`, name, args],
  ));

  function run(command, source, ...options) {
    const output = `${basename(source)}.${command}${options.join('')}.glb`;
    const { status, stdout, stderr } = muster(command, source, '-o', at(output), '--json', ...options);
    assert.equal(status, 0, stderr);
    return { output, report: JSON.parse(stdout) };
  }

  async function expectObjects(source, options, view) {
    const seen = await call('objects', 'inspect', basename(source), run('optimize', source, ...options).output, view);
    assert.deepEqual(seen.found, seen.expected);
    assert.ok(seen.picks.length > Math.min(seen.expected.length / 2, 70));
    assert.deepEqual(seen.picks.filter(({ expected, found }) => !expected.includes(found)), []);
    for (const { name, highlighted, hidden, hitsWhileHidden, hitsOnceShown, leftOver } of seen.altered) {
      const message = JSON.stringify({ name, highlighted, hidden });
      for (const { pixels, stray, missed, addedDraws } of [highlighted, hidden]) {
        // The two files are rasterized alike, but not to the last texel of a shadow.
        assert.ok(pixels > 0 && stray + missed <= pixels / 200 && addedDraws <= 0, message);
      }
      assert.deepEqual([name, hitsWhileHidden, hitsOnceShown > 0, leftOver], [name, 0, true, 0]);
    }
    return seen;
  }

  const codecs = [['--quantize', '--compress', 'meshopt'], ['--compress', 'draco'], ['--texture-format', 'ktx2']];
  for (const options of [[], ...codecs, ['--preset', 'web']]) {
    test(`a town's objects pick, hide and highlight as its nodes did [${options.join(' ')}]`, async () => {
      const town = sample('town', at('town.glb'), 64);
      const { kinds } = await expectObjects(town, options, { names: ['house', 'tree', 'shelter'] });
      assert.ok(kinds.includes('InstancedMesh'));
    });
  }

  test('every kind of extras comes back, and an object is one wherever its primitives went', async () => {
    const names = ['box 2', 'two draws', 'half stays', 'stays', 'wire 1', 'dots 1'];
    const { kinds, bigIntegers } = await expectObjects(oddObjects(at('odd.gltf')), [], { names });
    assert.deepEqual(kinds.sort(), ['LineSegments', 'Points']);
    assert.deepEqual(bigIntegers, [9007199254740993n]);
  });

  test("a file's own ids and table are read beside its objects", async () => {
    const { picks } = await expectObjects(ownIds(at('own.gltf')), [], { names: ['unit 1', 'in both tables'] });
    for (let i = 0; i < 4; i++) {
      const { features } = picks.find(({ name }) => name === `unit ${i}`);
      assert.deepEqual(features, [{ label: 'equipment', id: i % 2, properties: OWN_ROWS[i % 2] }]);
    }
    assert.deepEqual(picks.find(({ name }) => name === 'plain 0').features, []);
  });

  test('the parts of --rigid-to-skin are found where they have moved to', async () => {
    const traffic = sample('traffic', at('traffic.glb'), 12);
    for (const [source, names] of [[traffic, ['van']], [rockets(at('rockets.gltf')), []]]) {
      const { kinds } = await expectObjects(source, ['--rigid-to-skin'], { names, seconds: 1.3 });
      assert.ok(kinds.includes('SkinnedMesh'));
    }
  });

  function expectSame(seen, mostAddedDraws = 0) {
    const message = JSON.stringify(seen);
    assert.ok(seen.changed > 100 && seen.wrong <= seen.changed / 20 && seen.addedDraws <= mostAddedDraws, message);
    assert.ok(seen.picks > 10 && seen.wrongPicks <= seen.picks / 100, message);
  }

  async function expectChange(source, options, kind, pattern, view) {
    const { output, report } = run('optimize', source, ...options);
    const seen = await call('changes', 'change', basename(source), output, kind, pattern, view);
    expectSame(seen, kind === 'opacity' ? report.after.draws : 0);
    assert.deepEqual([seen.holdsBounds, seen.leftOver], [true, 0]);
  }

  for (const kind of ['color', 'opacity', 'hide', 'move']) {
    test(`${kind}: merged, instanced and skinned objects change as their nodes do, and a parent carries its children`, async () => {
      // See-through objects of one draw are not sorted, so those are of one colour.
      await expectChange(cart(at('cart.gltf')), [], kind, kind === 'opacity' ? '^(wheel|mast)' : '^(cart|lamp)$');
      await expectChange(sample('town', at('town.glb'), 64), ['--preset', 'web', '--no-single-side'], kind, '^(house|tree).*[05]$');
      await expectChange(rockets(at('rockets.gltf')), [], kind, '^rocket [12]$', { seconds: 0.1 });
    });
  }

  test("a scene's override material, and rays under three-mesh-bvh, follow what is hidden and moved", async () => {
    for (const kind of ['hide', 'move']) {
      await expectChange(cart(at('cart.gltf')), ['--preset', 'engine'], kind, '^cart$', { isOverridden: true });
      await expectChange(sample('town', at('town.glb'), 64), [], kind, '^(house|tree).*[05]$', { hasBvh: true });
    }
  });

  test('a clone of the scene follows its objects, a clone of the objects is its own, and both can be freed', async () => {
    const seen = await call('changes', 'clones', 'cart.gltf', run('optimize', cart(at('cart.gltf'))).output, '^cart$');
    for (const one of [seen.copied, seen.moved, seen.followed]) expectSame(one, 4);
    assert.deepEqual([seen.leaked, seen.leftOver, seen.freed], [0, 0, 2]);
  });

  test('objects are found by name, material, property and place', async () => {
    assert.deepEqual(await call('changes', 'lookUps', run('optimize', cart(at('cart.gltf'))).output), {
      count: 13,
      children: ['cart', 'cart', 'flag 0', 'flag 1', 'mast', 'wheel 0', 'wheel 1', 'wheel 2', 'wheel 3'],
      painted: ['cart', 'cart', 'flag 0', 'flag 1', 'lamp', 'mast'],
      second: ['wheel 2', 'wheel 3'],
      touched: ['wheel 1'],
      touchedOnceHidden: [],
    });
  });

  test('what cannot be done says so', async () => {
    const seen = await call('changes', 'refusals', run('optimize', cart(at('cart.gltf'))).output);
    assert.equal(seen.untouched, undefined);
    assert.match(seen.changed, /only under WebGLRenderer/);
    assert.match(seen.mirror, /must not mirror/);
    assert.match(seen.stranger, /expected objects of this file/);
  });

  async function expectCrowd(baked, reference, view, mostWrong = 0.005) {
    const seen = await call('crowd', 'compare', baked, reference, view);
    assert.ok(seen.covered > 1500 && seen.wrong <= mostWrong * seen.covered, JSON.stringify(seen));
    // Each part is drawn once for the picture, and once for each side of the shadow map.
    assert.equal(seen.draws, seen.parts * (view.hasLamp ? 7 : 2));
    return seen;
  }

  test('a crowd stands, moves and casts shadows as copies that play the baked clips', async () => {
    const { output } = run('bake', sample('odd-rig', at('odd-rig.glb'), 1), '--fps', '8');
    for (const view of [{}, { level: 2, hasLamp: true }]) {
      const { moved, covered } = await expectCrowd(output, output, view);
      assert.ok(moved > covered / 10);
    }
  });

  test('a crowd of several textured parts and 2,048 frames looks like its source', async () => {
    const { output, report } = run('bake', tumbler(at('tumbler.gltf'), 20.47), '--fps', '100');
    assert.equal(report.frames, 2048);
    const { parts, moved, covered } = await expectCrowd(output, 'tumbler.gltf', { times: [1.5, 13] });
    assert.equal(parts, 3);
    assert.ok(moved > covered / 10);
  });

  test('a model without clips is a still crowd', async () => {
    const { output } = run('bake', ownIds(at('still.gltf')));
    assert.equal((await expectCrowd(output, output, {})).moved, 0);
  });

  test('a crowd says what is wrong with its file, level or clip', async () => {
    const { output } = run('bake', sample('soldier', at('soldier.glb'), 1));
    assert.match(await call('crowd', 'refusal', 'soldier.glb', {}, 0), /run muster bake/);
    assert.match(await call('crowd', 'refusal', output, { level: 9 }, 0), /levels 0 to 3/);
    assert.match(await call('crowd', 'refusal', output, {}, 'fly'), /no clip fly, only walk, attack, die/);
  });

  test('the crowd page draws thousands that move, in one draw', async () => {
    const { output } = run('bake', sample('soldier', at('soldier.glb'), 1));
    await visit(`/examples/three/crowd.html?model=/scratch/${output}&level=3`, async (page) => {
      await page.getByText('2500 characters in 1 draw').waitFor();
      assert.ok(!(await page.screenshot({ path: at('crowd-page.png') })).equals(await page.screenshot()));
    });
  });
});
