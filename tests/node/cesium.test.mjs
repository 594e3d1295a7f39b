import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { useBrowser } from './browser.mjs';
import { muster, sample, scratch, withoutBrowser } from './support.mjs';

const SIZE = 400;
const PAGE = `<body style="margin: 0">
  <script src="/node_modules/cesium/Build/Cesium/Cesium.js"></script>
  <script src="/tests/node/cesium_page.js"></script>`;

function changedShare(first, second) {
  let [covered, changed] = [0, 0];
  for (let i = 0; i < first.length; i += 4) {
    covered += first[i] + first[i + 1] + first[i + 2] > 0;
    changed += [0, 1, 2].some((k) => Math.abs(first[i + k] - second[i + k]) > 24);
  }
  assert.ok(covered > SIZE * SIZE / 10, 'little was drawn');
  return changed / covered;
}

describe('in CesiumJS', { skip: withoutBrowser }, () => {
  const folder = scratch('cesium');
  const visit = useBrowser(folder, PAGE);

  const look = (path, canStyle) => visit('/', async (page) => {
    const url = `/scratch/${path}/tileset.json`;
    const seen = await page.evaluate((args) => globalThis.look(...args), [url, canStyle]);
    await page.screenshot({ path: join(folder, `${path}.png`), clip: { x: 0, y: 0, width: SIZE, height: SIZE } });
    return seen;
  });

  async function compare(kind, tiles, hasIds) {
    const input = sample(kind, join(folder, kind, 'in'), tiles);
    const report = JSON.parse(muster('optimize', join(input, 'tileset.json'), '-o', join(folder, kind, 'out'), '--json').stdout);
    const [source, result] = [await look(`${kind}/in`, hasIds), await look(`${kind}/out`, true)];
    assert.ok(result.commands * 20 < source.commands, `${source.commands} -> ${result.commands} commands`);
    assert.ok(changedShare(source.pixels, result.pixels) < 0.01);
    assert.ok(source.picks.length > 20);
    return { input, report, source, result };
  }

  test('a b3dm with a batch table and CESIUM_RTC picks and styles as it did', async () => {
    const { source, result } = await compare('batched-tiles', 4, true);
    assert.deepEqual(result.picks, source.picks);
    assert.ok(changedShare(source.pixels, source.styled) > 0.5);
    assert.ok(changedShare(source.styled, result.styled) < 0.005);
  });

  for (const format of ['etc1s', 'uastc']) {
    test(`textures in ${format} look as they did`, async () => {
      const input = sample('tiles', join(folder, format, 'in'), 1);
      const { status, stdout } = muster('optimize', join(input, 'tileset.json'), '-o', join(folder, format, 'out'), '--texture-format', format);
      assert.equal(status, 0);
      assert.match(stdout, /KHR_texture_basisu/);
      const [source, result] = [await look(`${format}/in`, false), await look(`${format}/out`, false)];
      assert.ok(changedShare(source.pixels, result.pixels) < 0.05);
    });
  }

  for (const [kind, title] of [['tiles-with-trees', 'merged and instanced objects of a 1.1 glb'], ['named-tiles', 'the named meshes of a b3dm']]) {
    test(`${title} pick and style by their nodes' names and extras`, async () => {
      const { input, report, source, result } = await compare(kind, 1, false);
      assert.deepEqual(result.picks.map(({ properties }) => properties.name), source.picks.map(({ properties }) => properties.name));
      assert.equal(report.instanced > 0, result.picks.some(({ properties }) => properties.name.startsWith('tree')));
      const tile = readFileSync(join(input, source.picks[0].tile));
      const glb = tile.subarray(tile.indexOf('glTF'));
      const { nodes } = JSON.parse(glb.subarray(20, 20 + glb.readUInt32LE(12)));
      for (const { x, y, properties } of result.picks) {
        const { year } = nodes.find(({ name }) => name === properties.name).extras;
        assert.equal(properties.year, year);
        const [red, , blue] = result.styled.slice(4 * (y * SIZE + x));
        assert.equal(red > blue, year < 1960, properties.name);
      }
    });
  }
});
