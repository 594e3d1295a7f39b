// The example app, as Vite builds it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { build } from 'vite';
import { useBrowser } from './browser.mjs';
import { markedUp } from './models.mjs';
import { muster, project, scratch, withoutBrowser } from './support.mjs';

describe('the viewer', { skip: withoutBrowser }, () => {
  const folder = scratch('viewer');
  const visit = useBrowser(folder, '');

  test('opens a dropped file, and searches, colours, isolates and drags its objects', async () => {
    await build({ root: join(project, 'js/viewer'), logLevel: 'error', build: { outDir: join(folder, 'site') } });
    const model = join(folder, 'fast.glb');
    assert.equal(muster('optimize', markedUp(join(folder, 'marked-up.gltf')), '-o', model).status, 0);
    await visit('/scratch/site/index.html', async (page) => {
      const drop = (name, bytes) =>
        page.evaluate(
          ([name, bytes]) => {
            const dataTransfer = new globalThis.DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            globalThis.dispatchEvent(new globalThis.DragEvent('drop', { dataTransfer }));
          },
          [name, [...bytes]],
        );
      const { x, y, width, height } = await page.locator('canvas').boundingBox();
      const middle = [x + width / 2, y + height / 2];
      const nameAt = async (...place) => {
        await page.mouse.click(...place);
        return page.textContent('#name');
      };
      await drop('notes.glb', Buffer.from('no model'));
      await page.getByText('Cannot open notes.glb').waitFor();
      await drop('fast.glb', readFileSync(model));
      await page.locator('#figures', { hasText: /objects3draws1size\d kB/ }).waitFor();
      assert.equal(await nameAt(...middle), '<b>box 1</b>');
      assert.equal(await page.textContent('#properties'), 'note<i>1</i>');

      const lower = [middle[0], middle[1] + 130];
      await page.mouse.move(...middle);
      await page.mouse.down();
      await page.mouse.move(...lower, { steps: 2 });
      await page.mouse.up();
      assert.deepEqual([await nameAt(...middle), await nameAt(...lower)], ['', '<b>box 1</b>']);

      await page.click('#reset');
      await page.selectOption('#property', 'note');
      assert.deepEqual(await page.locator('#legend li').allTextContents(), ['<i>0</i>', '<i>1</i>', '<i>2</i>']);
      await page.fill('#search', 'BOX 2');
      assert.deepEqual(await page.locator('#results li').allTextContents(), ['<b>box 2</b>']);
      await page.click('#results button');
      await page.click('#isolate');
      await page.fill('#search', 'box 1');
      await page.click('#results button');
      assert.equal(await nameAt(...middle), '');
    });
  });
});
