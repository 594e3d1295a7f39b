// Prints the median milliseconds that InstancedMesh2 takes to cull the field of `muster battle`, with no GPU.
// Usage: instanced_mesh.mjs UNITS
import { InstancedMesh2 } from '@three.ez/instanced-mesh';
import { BoxGeometry, MeshBasicMaterial, OrthographicCamera } from 'three';

const units = Number(process.argv[2]);
// Culling only needs a context to make a buffer that is never drawn.
const context = new Proxy({}, { get: () => () => ({}) });
const renderer = /** @type {import('three').WebGLRenderer} */ (/** @type {unknown} */ ({ getContext: () => context }));
const mesh = new InstancedMesh2(new BoxGeometry(0.6, 1.8, 0.4), new MeshBasicMaterial(), { capacity: units, renderer });
mesh.addInstances(units, (unit) => { unit.position.set(1000 * Math.random() - 500, 0, 1000 * Math.random() - 500); });

const camera = new OrthographicCamera(-600, 600, 100, -100, 0, 2000);
camera.position.set(0, 30, -380);
camera.lookAt(0, 30, 0);
camera.updateMatrixWorld();
const times = Array.from({ length: 15 }, () => {
  const start = performance.now();
  mesh.performFrustumCulling(camera);
  return performance.now() - start;
}).sort((a, b) => a - b);
console.log(`${times[7].toFixed(3)} ms, ${mesh.count} instances`);
