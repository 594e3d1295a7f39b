// The commands that draw, on lavapipe or whatever device there is, with the validation layer on.

import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { muster, onPath, program, sample, scratch } from './support.mjs';

const skip = !existsSync(`${program}-stage`) && 'the renderer is not built';
const withoutWindows = skip || (!(onPath('Xvfb') && onPath('xdotool')) && 'install Xvfb and xdotool');
const folder = scratch('stage');
const town = sample('town', join(folder, 'town.glb'), 36);
const fast = join(folder, 'fast.glb');
muster('optimize', town, '-o', fast);

// The layer writes to stdout, so any word from it breaks the JSON.
const validated = { ...process.env, VK_INSTANCE_LAYERS: 'VK_LAYER_KHRONOS_validation', VK_KHRONOS_VALIDATION_VALIDATE_SYNC: 'true' };
const draw = (...args) => JSON.parse(execFileSync(program, [...args, '--json'], { env: validated }));
const sizeOf = (png) => [16, 20].map((at) => readFileSync(png).readUInt32BE(at));

test('rts has the published counts, in at most 8 draws and 64 batches', { skip }, () => {
  const picture = join(folder, 'rts.png');
  const result = draw('battle', '--scenario', 'rts', '--frames', '2', '--screenshot', picture);
  const { units, instances, far, rings, bars, uploadedBytes } = result;
  assert.deepEqual({ units, instances, far, rings, bars, uploadedBytes },
    { units: 1392, instances: 1392, far: 1338, rings: 382, bars: 1700, uploadedBytes: 0 });
  assert.ok(result.draws <= 8 && result.batches >= 24 && result.batches <= 64, JSON.stringify(result));
  assert.deepEqual(['simulate', 'lists', 'upload', 'gpu', 'frame'].filter((stage) => !(stage in result.ms)), []);
  assert.deepEqual(sizeOf(picture), [1600, 900]);
});

test('a shattered keep is refused, and drawn by itself, on every path', { skip }, () => {
  for (const path of ['gpu', 'cpu', 'reference']) {
    const result = draw('battle', '--headless', '--units', '40', '--size', '160x90', '--frames', '40', '--path', path);
    assert.equal(result.refused, 1, path);
  }
});

test('view counts the draws of both files', { skip }, () => {
  const picture = join(folder, 'both.png');
  const { files } = draw('view', town, '--compare', fast, '--screenshot', picture, '--size', '640x240');
  assert.deepEqual(files.map((file) => file.draws), [114, 3]);
  assert.equal(files[0].triangles, files[1].triangles);
  assert.deepEqual(sizeOf(picture), [640, 240]);
});

test('with no device or no display, the message says what to do', { skip }, () => {
  const failure = (env, ...args) => {
    const { status, stderr } = spawnSync(program, args, { encoding: 'utf8', env });
    assert.equal(status, 2, stderr);
    return stderr;
  };
  assert.match(failure({ VK_DRIVER_FILES: join(folder, 'absent.json') }, 'battle', '--headless'), /no Vulkan driver.*lavapipe/);
  assert.match(failure({}, 'view', town), /no display.*--headless/);
  assert.match(failure({}, 'view', join(folder, 'absent.glb')), /absent\.glb/);
  assert.match(failure({}, 'view', town, '--screenshot', town), /town\.glb/);
});

/** Runs a command in a window, gives it each line of xdotool's input in turn, and closes it. */
async function drive(context, args, steps) {
  const server = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '800x600x24'], { stdio: ['ignore', 'pipe', 'ignore'] });
  context.after(() => server.kill());
  const [display] = await once(createInterface(server.stdout), 'line');
  const env = { ...validated, DISPLAY: `:${display}`, WAYLAND_DISPLAY: '', XDG_SESSION_TYPE: 'x11' };
  const child = spawn(program, [...args, '--size', '400x300', '--json'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  context.after(() => child.kill());
  const output = child.stdout.toArray();
  const xdotool = (...words) => execFileSync('xdotool', words, { env, encoding: 'utf8', timeout: 120_000 }).trim();
  // The title gains the draws once the first frame is shown.
  const window = xdotool('search', '--sync', '--onlyvisible', '--name', '^muster .* draw');
  for (const step of ['windowfocus WINDOW', ...steps, 'key Escape']) {
    xdotool(...step.replace('WINDOW', window).split(' '));
    await sleep(300);
  }
  return JSON.parse((await output).join(''));
}

test('the battle window selects by box, orbits, zooms and resizes', { skip: withoutWindows }, async (context) => {
  const result = await drive(context, ['battle', '--units', '2000'], ['mousemove 20 120 mousedown 1', 'mousemove 200 200',
    'mousemove 380 280', 'mouseup 1', 'mousedown 3', 'mousemove 370 284', 'mouseup 3 click 5', 'windowsize WINDOW 500 360']);
  assert.ok(result.selected > 50 && result.selected < 2000, JSON.stringify(result));
  assert.ok(result.rings > 10);
  assert.deepEqual(result.size, [500, 360]);
});

test('a click in the viewer finds the same object in both files', { skip: withoutWindows }, async (context) => {
  const { picks } = await drive(context, ['view', town, '--compare', fast], ['mousemove 200 165', 'click 1', 'key space', 'key c', 'click 1']);
  assert.deepEqual(picks.map((pick) => pick.file), [town, fast]);
  assert.notEqual(picks[0].name, '');
  assert.deepEqual(picks[0].properties, picks[1].properties);
});
