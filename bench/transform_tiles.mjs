// The yardstick for tilesets: glTF-Transform's draw-cutting passes on every GLB. Usage: transform_tiles.mjs IN OUT
import { mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Logger, NodeIO } from '@gltf-transform/core';
import { ALL_EXTENSIONS } from '@gltf-transform/extensions';
import { dedup, flatten, instance, join as joinMeshes, palette, prune } from '@gltf-transform/functions';

const [input, output] = process.argv.slice(2);
const io = new NodeIO().registerExtensions(ALL_EXTENSIONS).setLogger(new Logger(Logger.Verbosity.SILENT));
for (const name of readdirSync(input, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.glb'))) {
  const document = await io.read(join(input, name));
  await document.transform(dedup(), instance(), palette(), flatten(), joinMeshes(), prune());
  mkdirSync(dirname(join(output, name)), { recursive: true });
  await io.write(join(output, name), document);
}
