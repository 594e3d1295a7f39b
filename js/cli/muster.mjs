#!/usr/bin/env node
// Starts the program, where it can run.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** @type {(message: string) => never} */
function refuse(message) {
  console.error(`muster: ${message}`);
  process.exit(2);
}

if (process.platform !== 'linux' || process.arch !== 'x64') {
  refuse(
    `this package runs only on Linux x86-64, and this is ${process.platform} ${process.arch}; use WSL or a container`,
  );
}
const program = fileURLToPath(new URL('bin/muster', import.meta.url));
const { status, signal, error } = spawnSync(program, process.argv.slice(2), { stdio: 'inherit' });
if (error) refuse(`cannot start ${program}, which needs glibc 2.28 or later (${error.message})`);
if (signal) process.kill(process.pid, signal);
process.exit(status ?? 2);
