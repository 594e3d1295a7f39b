import { fileURLToPath } from 'node:url';

export default {
  base: './',
  // An app of your own gets the package from npm, and needs no alias.
  resolve: { alias: { 'muster-three': fileURLToPath(new URL('../three/src/index.js', import.meta.url)) } },
  // Its loaders find their decoders beside their own files.
  optimizeDeps: { exclude: ['three'] },
  build: { chunkSizeWarningLimit: 2000 },
};
