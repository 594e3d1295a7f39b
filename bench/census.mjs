// The yardstick for `muster audit`: counts two-sided GLBs, reading only their JSON chunks. Usage: census.mjs FOLDER
import { closeSync, openSync, readSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

let buffer = Buffer.alloc(4096);

/**
 * @param {string} path
 * @returns {{ materials?: { doubleSided?: boolean }[] }}
 */
function readJson(path) {
  const file = openSync(path, 'r');
  const read = readSync(file, buffer, 0, 4096, 0);
  const end = 20 + buffer.readUInt32LE(12);
  if (end > read) {
    if (end > buffer.length) buffer = Buffer.alloc(end);
    readSync(file, buffer, 0, end, 0);
  }
  closeSync(file);
  return JSON.parse(buffer.toString('utf8', 20, end));
}

const folder = process.argv[2];
const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.glb'));
const twoSided = files.filter((name) => readJson(join(folder, name)).materials?.some(({ doubleSided }) => doubleSided));
console.log(`${files.length} files, ${twoSided.length} two-sided`);
