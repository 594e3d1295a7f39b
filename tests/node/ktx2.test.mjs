// Holds the KTX2 files that the C++ tests wrote against the reference transcoder, which three.js ships.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { compileFunction } from 'node:vm';
import { build, filesUnder, project } from './support.mjs';

const FORMATS = { etc1: 0, etc2: 1, bc7: 6, astc: 10, rgba: 13 };

async function loadTranscoder() {
  const folder = join(project, 'node_modules/three/examples/jsm/libs/basis');
  const source = `${readFileSync(join(folder, 'basis_transcoder.js'))}; return BASIS;`;
  const start = compileFunction(source, ['require', '__dirname'])(createRequire(import.meta.url), folder);
  const basis = await start({ wasmBinary: readFileSync(join(folder, 'basis_transcoder.wasm')) });
  basis.initializeBasis();
  return basis;
}

test('the reference transcoder reads every level to each format, and its texels are ours', async () => {
  const { KTX2File } = await loadTranscoder();
  const folder = join(build, 'test-output/images');
  const names = filesUnder(folder).filter((name) => name.endsWith('.ktx2'));
  assert.ok(names.length > 20 && names.includes('uastc-modes.ktx2'));
  for (const name of names) {
    const file = new KTX2File(readFileSync(join(folder, name)));
    assert.ok(file.isValid() && file.startTranscoding(), name);
    const transcode = (level, format) => {
      const bytes = new Uint8Array(file.getImageTranscodedSizeInBytes(level, 0, 0, format));
      assert.ok(file.transcodeImage(bytes, level, 0, 0, format, 0, -1, -1), `${name}, level ${level}, as ${format}`);
      return bytes;
    };
    for (let level = 0; level < file.getLevels(); level++) {
      for (const format of Object.values(FORMATS)) transcode(level, format);
    }
    assert.ok(readFileSync(join(folder, name.replace('.ktx2', '.rgba'))).equals(transcode(0, FORMATS.rgba)), name);
    file.close();
    file.delete();
  }
});
