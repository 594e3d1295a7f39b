// A loader, a lit scene to orbit, and a line of status.
import {
  Color, DirectionalLight, HemisphereLight, PerspectiveCamera, Scene, Sphere, Vector3, WebGLRenderer,
} from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';

export const query = new URLSearchParams(location.search);
export const renderer = new WebGLRenderer({ antialias: true });
export const camera = new PerspectiveCamera(40);
export const scene = new Scene();

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Loads the file that `?model=` names.
 * @param {string} fallback
 */
export function loadModel(fallback) {
  const url = query.get('model') ?? fallback;
  return new GLTFLoader()
    .setMeshoptDecoder(MeshoptDecoder)
    .setDRACOLoader(new DRACOLoader())
    .setKTX2Loader(new KTX2Loader().detectSupport(renderer))
    .loadAsync(url)
    .catch((error) => {
      throw new Error(`cannot load ${url} (${error.message}); docs/three.md says how to make it`);
    });
}

/**
 * Looks at a box, and draws for as long as the page is open.
 * @param {import('three').Box3} bounds
 * @param {string} subject
 * @param {(seconds: number) => void} advance
 */
export function start(bounds, subject, advance) {
  const { center, radius } = bounds.getBoundingSphere(new Sphere());
  Object.assign(camera, { near: radius / 200, far: radius * 20 });
  camera.position.copy(center).addScaledVector(new Vector3(0.9, 1.1, 1.5), radius);
  const controls = new OrbitControls(camera, renderer.domElement);
  controls.target.copy(center);
  controls.update();

  const sun = new DirectionalLight('white', 2);
  sun.position.set(1, 3, 2);
  scene.add(sun, new HemisphereLight('white', 'gray', 1.5)).background = new Color('#dde5ec');

  const resize = () => {
    renderer.setPixelRatio(devicePixelRatio);
    renderer.setSize(innerWidth, innerHeight);
    camera.aspect = innerWidth / innerHeight;
    camera.updateProjectionMatrix();
  };
  resize();
  addEventListener('resize', resize);
  document.body.append(renderer.domElement);
  renderer.setAnimationLoop((milliseconds) => {
    advance(milliseconds / 1000);
    renderer.render(scene, camera);
    const { calls } = renderer.info.render;
    element('status').textContent = `${subject} in ${calls} ${calls === 1 ? 'draw' : 'draws'}`;
  });
}

addEventListener('error', ({ message }) => { element('status').textContent = message; });
