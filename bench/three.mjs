// Times the package for three.js beside plain three.js on the source. Usage: three.mjs SOURCE OPTIMIZED [...]
import { basename, join, resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { createServer } from 'vite';

const files = process.argv.slice(2).map((path) => resolve(path));
const server = await createServer({
  root: join(import.meta.dirname, '..'),
  logLevel: 'error',
  optimizeDeps: { noDiscovery: true },
  // Isolation gives the page a finer clock.
  server: {
    host: '127.0.0.1',
    watch: null,
    fs: { allow: ['.', ...files.map((path) => join(path, '..'))] },
    headers: { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' },
  },
});
await server.listen();
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'],
});
console.log('\n| Input | Load, ms | Pick, µs | First pick, ms | Recolour all, ms |\n| --- | --: | --: | --: | --: |');
for (let i = 0; i < files.length; i += 2) {
  const page = await browser.newPage();
  await page.goto(`${server.resolvedUrls?.local[0]}bench/three.html`);
  const { source, ours } = await page.evaluate(
    (urls) => /** @type {any} */ (globalThis).compare(...urls),
    files.slice(i, i + 2).map((path) => `/@fs${path}`),
  );
  const cells = Object.keys(ours).map((key) => `${ours[key].toFixed(1)} / ${source[key].toFixed(1)}`);
  console.log(`| ${basename(files[i + 1], '.glb')} | ${cells.join(' | ')} |`);
  await page.close();
}
await browser.close();
await server.close();
