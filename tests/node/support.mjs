import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { chromium } from 'playwright-core';

export const project = resolve(import.meta.dirname, '../..');
export const build = resolve(project, process.env.MUSTER_BUILD ?? 'build');
export const program = join(build, 'bin/muster');
export const corpus = resolve(project, process.env.MUSTER_CORPUS ?? '../shared/corpus');
export const withoutCorpus = !existsSync(corpus) && 'set MUSTER_CORPUS to a folder of real models';

export const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)).find(existsSync);

const browserPath = process.env.CHROMIUM ?? onPath('chromium');
export const withoutBrowser = !browserPath && 'install chromium, or set CHROMIUM';

export const launchBrowser = () => chromium.launch({
  executablePath: browserPath,
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-quic', '--disable-background-networking'],
});

export function scratch(name) {
  const folder = join(build, 'test-output/scratch', name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

export const muster = (...args) => spawnSync(program, args, { encoding: 'utf8', env: {}, maxBuffer: 1 << 28 });

export function sample(kind, path, count) {
  execFileSync(join(build, 'bin/muster-samples'), [kind, path, String(count)]);
  return path;
}

export const filesUnder = (folder) => readdirSync(folder, { recursive: true }).sort();
