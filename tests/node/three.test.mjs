// Runs the modules and pages of examples/three in Chromium.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { useBrowser } from './browser.mjs';
import { OWN_ROWS, markedUp, oddObjects, ownIds, rockets, tumbler } from './models.mjs';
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

  test('the objects page shows what is clicked as text, and hides it', async () => {
    const { output } = run('optimize', markedUp(at('marked-up.gltf')));
    await visit(`/examples/three/objects.html?model=/scratch/${output}`, async (page) => {
      await page.getByText('3 objects in 1 draw').waitFor();
      const clickMiddle = async () => {
        await page.click('canvas');
        return [await page.textContent('#name'), await page.textContent('#properties')];
      };
      assert.deepEqual(await clickMiddle(), ['<b>box 1</b>', 'note: <i>1</i>']);
      await page.screenshot({ path: at('objects-page.png') });
      await page.click('#hide');
      assert.deepEqual(await clickMiddle(), ['', '']);
      await page.click('#show');
      assert.equal((await clickMiddle())[0], '<b>box 1</b>');
    });
  });

  test('the crowd page draws thousands that move, in one draw', async () => {
    const { output } = run('bake', sample('soldier', at('soldier.glb'), 1));
    await visit(`/examples/three/crowd.html?model=/scratch/${output}&level=3`, async (page) => {
      await page.getByText('2500 characters in 1 draw').waitFor();
      assert.ok(!(await page.screenshot({ path: at('crowd-page.png') })).equals(await page.screenshot()));
    });
  });
});
