// The package, as a stranger gets it: unpacked elsewhere, and run with an empty environment.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build, muster, onPath, project, sample, scratch } from './support.mjs';

const folder = scratch('install');
const town = sample('town', join(folder, 'town.glb'), 36);
const run = (command, args, options = {}) => execFileSync(command, args, { cwd: folder, encoding: 'utf8', ...options });
const [tarball, condaPackage, ...forNpm] = run('python', [join(project, 'tools/package.py'), build]).trim().split('\n');
run('tar', ['xf', tarball]);
const prefix = join(folder, readdirSync(folder).find((name) => name.startsWith('muster-')));
const drawsAfter = (program) => JSON.parse(run(program, ['optimize', town, '--dry-run', '--json'], { env: {} })).after.draws;

test('the tarball runs, and loads nothing from where it was built', () => {
  assert.equal(drawsAfter(join(prefix, 'bin/muster')), 3);
  const programs = readdirSync(join(prefix, 'bin')).map((name) => join(prefix, 'bin', name));
  const loaded = [...run('/usr/bin/ldd', programs, { env: {} }).matchAll(/=> (\S+)/g)].map((match) => match[1]);
  assert.deepEqual(loaded.filter((path) => !path.startsWith(prefix) && !/^\/(usr\/)?lib.*\/lib(c|m|dl|rt|pthread)\./.test(path)), []);
  const { status, stderr } = spawnSync(join(prefix, 'bin/muster'), ['view', town], { env: {}, encoding: 'utf8' });
  assert.equal(status, 2);
  assert.match(stderr, programs.some((path) => path.endsWith('-stage')) ? /no display/ : /MUSTER_RENDERER/);
});

test('npm installs the program and the library, whose types pass a strict check', () => {
  const app = join(folder, 'app');
  mkdirSync(app);
  writeFileSync(join(app, 'package.json'), '{"type": "module"}');
  run('npm', ['install', '--offline', '--silent', ...forNpm], { cwd: app });
  assert.equal(JSON.parse(run('npx', ['--offline', 'muster', 'optimize', town, '--dry-run', '--json'], { cwd: app })).after.draws, 3);
  const elsewhere = "data:text/javascript,Object.defineProperty(process, 'platform', { value: 'darwin' })";
  const { status, stderr } = spawnSync('node', ['--import', elsewhere, join(app, 'node_modules/muster/muster.mjs')], { encoding: 'utf8' });
  assert.deepEqual([status, /only on Linux x86-64, and this is darwin/.test(stderr)], [2, true]);

  writeFileSync(join(app, 'main.ts'), `import { Objects, type SceneObject } from 'muster-three';
    import { ObjectTable } from 'muster-three/table';
    export function paint(objects: Objects, table: ObjectTable): SceneObject[] {
      objects.setColor(objects.byName('door'), 'red');
      // @ts-expect-error: a name is not an object
      objects.setOpacity('door', 0.5);
      return table.nodes;
    }`);
  run('npx', ['tsc', '--ignoreConfig', '--strict', '--noEmit', '--module', 'nodenext', join(app, 'main.ts')], { cwd: project });
});

test('pixi installs the conda package', () => {
  writeFileSync(join(folder, 'pixi.toml'), `[workspace]\nchannels = [${JSON.stringify(join(condaPackage, '../..'))}]\n`
    + 'platforms = ["linux-64"]\n[dependencies]\nmuster = "*"\n');
  run(process.env.PIXI_EXE, ['install', '--quiet'], { env: { HOME: folder, PIXI_CACHE_DIR: join(folder, 'cache') } });
  assert.equal(drawsAfter(join(folder, '.pixi/envs/default/bin/muster')), 3);
});

test('micromamba installs it too', { skip: !onPath('micromamba') && 'install micromamba' }, () => {
  run('micromamba', ['create', '--yes', '--quiet', '--prefix', join(folder, 'mamba'), condaPackage],
    { env: { PATH: process.env.PATH, HOME: folder } });
  assert.equal(drawsAfter(join(folder, 'mamba/bin/muster')), 3);
});

test('the C++ examples build against it, and run', () => {
  run('cmake', ['-S', join(project, 'examples/cpp'), '-B', 'examples', '-G', 'Ninja', `-DCMAKE_PREFIX_PATH=${prefix}`]);
  run('cmake', ['--build', 'examples']);
  const { stdout, stderr } = spawnSync(join(folder, 'examples/optimize-in-memory'), { input: readFileSync(town), env: {}, maxBuffer: 1 << 26 });
  assert.match(String(stderr), /^114 draws became 3\n/);
  writeFileSync(join(folder, 'fast.glb'), stdout);
  assert.equal(muster('verify', town, join(folder, 'fast.glb')).status, 0);
  const [, listed, alive] = run(join(folder, 'examples/crowd-loop'), [], { env: {} }).match(/(\d+) of (\d+) units in 3 draws/).map(Number);
  assert.ok(listed > 80_000 && listed < 90_000 && alive > 99_900 && alive < 100_000, `${listed} of ${alive}`);
});

test('bash completes commands, options and their values', () => {
  const complete = (...words) => run('bash', ['-c', `source share/bash-completion/completions/muster
    COMP_WORDS=(muster "$@"); COMP_CWORD=$#; _muster; echo "\${COMPREPLY[@]}"`, 'bash', ...words], { cwd: prefix }).trim();
  assert.equal(complete('b'), 'bake battle');
  assert.equal(complete('optimize', 'a.glb', '--te'), '--texture-format --texture-quality --texture-budget');
  assert.equal(complete('battle', '--path', ''), 'cpu gpu reference');
  assert.equal(complete('optimize', 'town'), '');
});
