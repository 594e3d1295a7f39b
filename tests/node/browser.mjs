import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { after, before } from 'node:test';
import { launchBrowser, project } from './support.mjs';

const TYPES = { '.css': 'text/css', '.html': 'text/html', '.js': 'text/javascript' };

/**
 * Runs Chromium during a suite, and serves it the project, `home` as / and `folder` as /scratch.
 * Returns `visit(path, use)`, which hands `use` the page, and fails if that logs an error meanwhile. With `reload` off,
 * a page that is at the path already keeps its modules and compiled shaders.
 */
export function useBrowser(folder, home, { reload = true } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const [, root, ...rest] = pathname.split('/');
    const path = root === 'scratch' ? join(folder, ...rest) : join(project, pathname);
    const body = root ? await readFile(path).catch(() => null) : `<link rel="icon" href="data:,">${home}`;
    response.writeHead(body ? 200 : 404, { 'Content-Type': TYPES[root ? extname(path) : '.html'] ?? '' }).end(body);
  });
  let browser, page, complaints;
  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    browser = await launchBrowser();
    page = await browser.newPage({ viewport: { width: 800, height: 500 } });
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => /error|fail|GL_INVALID/i.test(message.text()) && complaints.push(message.text()));
  });
  after(async () => {
    await browser?.close();
    server.close();
  });

  return async (path, use) => {
    complaints = [];
    const url = `http://127.0.0.1:${server.address().port}${path}`;
    if (reload || page.url() !== url) await page.goto(url);
    const result = await use(page);
    assert.deepEqual(complaints, []);
    return result;
  };
}
