// Runs in the browser, for three.mjs.
import { Box3, PerspectiveCamera, Raycaster, Scene, Sphere, Vector2, Vector3, WebGLRenderer } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { Objects } from '../js/three/src/index.js';

const RAYS_ACROSS = 24;
const renderer = new WebGLRenderer();
renderer.setSize(64, 64);
const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(new DRACOLoader());
const camera = new PerspectiveCamera(45);

/** @type {(runs: number, action: (run: number) => unknown) => Promise<number>} */
async function median(runs, action) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    // Waits for the last frame, so that only submitting is timed.
    renderer
      .getContext()
      .readPixels(0, 0, 1, 1, WebGL2RenderingContext.RGBA, WebGL2RenderingContext.UNSIGNED_BYTE, new Uint8Array(4));
    const start = performance.now();
    await action(run);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[runs >> 1];
}

/** @type {(url: string, isOptimized: boolean) => Promise<Record<string, number>>} */
async function measure(url, isOptimized) {
  const scene = new Scene();
  /** @type {Objects | undefined} */
  let objects;
  const load = await median(5, async () => {
    const gltf = await loader.loadAsync(url);
    if (isOptimized) objects = await Objects.load(gltf);
    scene.clear().add(gltf.scene);
  });
  if (!isOptimized) {
    const { center, radius } = new Box3().setFromObject(scene).getBoundingSphere(new Sphere());
    Object.assign(camera, { near: radius / 10, far: 9 * radius }).updateProjectionMatrix();
    camera.position.copy(center).addScaledVector(new Vector3(0.6, 0.9, 1.1), radius);
    camera.lookAt(center);
  }
  renderer.render(scene, camera);

  const raycaster = new Raycaster();
  /** @type {(x: number, y: number) => unknown} */
  const pickAt = (x, y) => {
    raycaster.setFromCamera(new Vector2(x, y), camera);
    const [hit] = raycaster.intersectObject(scene);
    return objects?.at(hit);
  };
  const firstPick = await median(1, () => pickAt(0, 0));
  const pick =
    (1000 / RAYS_ACROSS ** 2) *
    (await median(5, (run) => {
      for (let i = 0; i < RAYS_ACROSS ** 2; i++)
        pickAt(((i % RAYS_ACROSS) + run / 5) / RAYS_ACROSS - 0.5, i / RAYS_ACROSS ** 2 - 0.5);
    }));

  /** @type {Set<import('three').MeshStandardMaterial>} */
  const materials = new Set();
  scene.traverse((/** @type {any} */ { material }) => material && materials.add(material));
  const all = objects?.all ?? [];
  const recolour = await median(5, (run) => {
    let color = 1000 * run;
    if (objects) for (const object of all) objects.setColor(object, color++);
    else for (const material of materials) material.color.set(color++);
    renderer.render(scene, camera);
  });
  return { load, pick, firstPick, recolour };
}

/** @type {(source: string, optimized: string) => Promise<unknown>} */
const compare = async (source, optimized) => ({
  source: await measure(source, false),
  ours: await measure(optimized, true),
});
Object.assign(globalThis, { compare });
