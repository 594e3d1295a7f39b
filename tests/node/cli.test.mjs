import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { filesUnder, launchBrowser, muster, program, project, sample, scratch, withoutBrowser } from './support.mjs';

const folder = scratch('cli');
const town = sample('town', join(folder, 'town.glb'), 36);
const library = sample('library', join(folder, 'library'), 120);

test('optimize prints a report, one JSON document, or nothing', () => {
  const output = join(folder, 'fast.glb');
  assert.match(muster('optimize', town, '-o', output).stdout, /draws +114 +3\n[^]*1 draw: blended/);
  assert.equal(JSON.parse(muster('optimize', town, '-o', output, '--json', '--verify', '--threads', '1').stdout).after.draws, 3);
  assert.deepEqual(muster('optimize', town, '-o', output, '--quiet').output, [null, '', '']);
});

test('--quantize takes a number, and leaves a path to be the input', () => {
  const bytes = (...args) => JSON.parse(muster('optimize', ...args, '--dry-run', '--json').stdout).after.bytes;
  assert.equal(bytes('--quantize', town), bytes('--quantize', '0.001', town));
  assert.ok(bytes('--quantize', town) < bytes(town));
});

test('a flag overrides a preset, wherever it stands, and the report says what was chosen', () => {
  const chosen = (...args) => JSON.parse(muster('optimize', town, ...args, '--dry-run', '--json').stdout).options;
  assert.match(chosen('--preset', 'web'), /--compress meshopt .*--simplify auto .*--max-texture-size 1024/);
  assert.match(chosen('--max-texture-size', '256', '--preset', 'web', '--simplify', '0.5%'), /--simplify 0.5% .*--max-texture-size 256/);
  assert.doesNotMatch(chosen('--no-simplify', '--preset', 'web', '--no-cut-triangles'), /--simplify |--cut-triangles/);
  assert.doesNotMatch(chosen('--preset', 'engine', '--fold'), /--no-fold/);
  assert.match(muster('optimize', '--simplify', town, '--dry-run').stdout, /Bounds: surfaces within/);
  assert.equal(muster('optimize', town, '--dry-run', '--simplify=much').status, 2);
});

test('bad usage and bad input exit with 2', () => {
  for (const args of [[], ['optimize', town], ['optimize', town, '-o', 'a.obj'], ['optimize', town, '--dry-run', '--compress', 'zip'],
    ['optimize', library, '--dry-run', '--shard', '9/8'], ['audit', '--csv', town], ['verify', town, library]]) {
    const { status, stderr } = muster(...args);
    assert.equal(status, 2, args.join(' '));
    assert.notEqual(stderr, '');
  }
  const { status, stdout } = muster('optimize', 'absent.glb', '--dry-run', '--json');
  assert.equal(status, 2);
  assert.equal(JSON.parse(stdout).error.file, 'absent.glb');
});

test('a full stdout, or too little memory, exits with 2', () => {
  const shell = (line) => spawnSync('sh', ['-c', line, program, town], { encoding: 'utf8' });
  assert.equal(shell('"$0" audit "$1" --json >/dev/full').status, 2);
  const { status, stderr } = shell('ulimit -v 2000000; "$0" battle --no-draw --units 900000000');
  assert.equal(status, 2);
  assert.match(stderr, /out of memory/);
});

test('every command has examples, and the manual has every option', () => {
  for (const command of ['optimize', 'audit', 'verify', 'bake', 'view', 'battle']) {
    const help = muster(command, '--help').stdout;
    assert.match(help, new RegExp(`Examples:\\n +muster ${command}`));
    const manual = ['README.md', `docs/${command}.md`].map((page) => readFileSync(join(project, page), 'utf8')).join();
    assert.deepEqual(help.match(/--[a-z-]+/g).filter((option) => !manual.includes(option)), []);
  }
});

test('verify exits with 1 and names what differs', () => {
  const nameless = join(folder, 'nameless.glb');
  muster('optimize', town, '-o', nameless, '--no-ids');
  const { status, stdout } = muster('verify', town, nameless);
  assert.equal(status, 1);
  assert.match(stdout, /house_0: picking: name was "house_0"/);
  assert.equal(muster('verify', town, nameless, '--no-picking').status, 0);
});

test('audit gives its census as JSON, most open first', () => {
  const audit = JSON.parse(muster('audit', library, '--deep', '--json').stdout);
  assert.deepEqual([audit.files, audit.generators.length, audit.fields.doubleSided.files, audit.fields.blend.files], [120, 1, 120, 0]);
  assert.deepEqual(audit.mostOpen.slice(0, 3).map(({ openness }) => openness), [0.8, 0.8, 0]);
});

test('audit exits with 1 over a budget, and 2 for an unreadable file', () => {
  const over = muster('audit', library, town, '--max-draws', '50', '--quiet');
  assert.equal(over.status, 1);
  assert.match(over.stderr, /^muster: \S+town.glb: 114 is over --max-draws 50\n$/);
  assert.equal(muster('audit', library, town, '--max-draws', '114').status, 0);
  assert.equal(muster('audit', town, 'absent.glb', '--max-draws', '50').status, 2);
});

const HOSTILE = '</script><script>document.title="run"</script>';

function hostileLibrary() {
  const hostile = scratch('hostile');
  const model = {
    asset: { version: '2.0', generator: '=1+1' },
    buffers: [{ byteLength: 36, uri: `data:;base64,${Buffer.from(Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0).buffer).toString('base64')}` }],
    bufferViews: [{ buffer: 0, byteLength: 36 }],
    accessors: [{ bufferView: 0, componentType: 5126, type: 'VEC3', count: 3 }],
    materials: [{ name: '@SUM(1,"2")', alphaMode: 'BLEND' }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    nodes: [{ name: HOSTILE, mesh: 0 }, { mesh: 0 }],
  };
  writeFileSync(join(hostile, '<script>.gltf'), JSON.stringify(model));
  copyFileSync(town, join(hostile, 'town.glb'));
  return hostile;
}

test('names stay text in the CSV', () => {
  const rows = muster('audit', hostileLibrary(), '--deep', '--csv').stdout.trim().split('\r\n');
  assert.equal(rows.length, 3);
  assert.ok(rows[2].includes(`,"'=1+1",2,`) && rows[2].includes(`,"'@SUM(1,""2"")",`), rows[2]);
});

test('the HTML page sorts, charts, loads nothing and keeps names as text', { skip: withoutBrowser }, async (context) => {
  const html = join(folder, 'audit.html');
  assert.equal(muster('audit', hostileLibrary(), '--deep', '--html', html).status, 0);
  const browser = await launchBrowser();
  context.after(() => browser.close());
  const page = await browser.newPage();
  const events = [];
  page.on('pageerror', (error) => events.push(error.message));
  page.on('request', (request) => events.push(request.url()));
  await page.goto(pathToFileURL(html).href);
  assert.deepEqual(events, [pathToFileURL(html).href]);
  assert.equal(await page.title(), 'muster audit');
  assert.ok((await page.locator('main').innerText()).includes(HOSTILE));
  assert.ok((await page.locator('.bar').first().boundingBox()).width > 50);
  const files = page.locator('table').last();
  assert.match(await files.locator('td').first().innerText(), /town.glb$/);
  await files.getByText('draws').dblclick();
  assert.match(await files.locator('td').first().innerText(), /<script>.gltf$/);
});

test('a killed run resumes, and ends as a plain run does', async () => {
  const tiles = scratch('killed');
  const [input, plain, resumed] = ['in', 'plain', 'resumed'].map((name) => join(tiles, name));
  sample('tiles', input, 400);
  muster('optimize', input, '-o', plain);
  const run = spawn(program, ['optimize', input, '-o', resumed, '--threads', '1']);
  const exit = once(run, 'exit');
  while (run.exitCode === null && !existsSync(join(resumed, 'tiles/11'))) await sleep(1);
  run.kill('SIGKILL');
  assert.deepEqual(await exit, [null, 'SIGKILL']);
  assert.ok(JSON.parse(muster('optimize', input, '-o', resumed, '--json').stdout).resumed >= 40);
  assert.deepEqual(filesUnder(resumed), filesUnder(plain));
  for (const file of filesUnder(plain).filter((name) => name.includes('.'))) {
    assert.ok(readFileSync(join(resumed, file)).equals(readFileSync(join(plain, file))), file);
  }
});
