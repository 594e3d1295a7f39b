import { AnimationMixer, Box3, Raycaster, Vector2 } from 'three';
import { Objects } from './objects.js';
import { camera, element, loadModel, renderer, scene, start } from './stage.js';

const gltf = await loadModel('../../build/town.fast.glb');
const objects = await Objects.load(gltf);
/** @type {ReturnType<Objects['at']>} */
let selected;

/** @param {import('three').Intersection} [hit] */
function select(hit) {
  selected = objects.at(hit);
  objects.highlight(selected);
  element('name').textContent = selected ? selected.name ?? '(no name)' : '';
  const records = hit && selected ? [selected, ...objects.featuresAt(hit)] : [];
  element('properties').textContent = records.flatMap(({ properties }) => Object.entries(properties))
    .map(([key, value]) => `${key}: ${typeof value === 'object' ? JSON.stringify(value, withBigIntegers) : value}`)
    .join('\n');
}

/** @type {(key: string, value: unknown) => unknown} */
const withBigIntegers = (_, value) => (typeof value === 'bigint' ? String(value) : value);

const pressed = new Vector2();
renderer.domElement.addEventListener('pointerdown', ({ x, y }) => pressed.set(x, y));
renderer.domElement.addEventListener('click', ({ x, y }) => {
  if (pressed.distanceTo(new Vector2(x, y)) > 4) return;  // that was an orbit
  const raycaster = new Raycaster();
  raycaster.params.Line.threshold = raycaster.params.Points.threshold = camera.near;
  raycaster.setFromCamera(new Vector2(2 * x / innerWidth - 1, 1 - 2 * y / innerHeight), camera);
  select(raycaster.intersectObject(gltf.scene)[0]);
});
element('hide').addEventListener('click', () => {
  objects.hide(selected ?? []);
  select();
});
element('show').addEventListener('click', () => objects.show(objects.all));

const mixer = new AnimationMixer(gltf.scene);
if (gltf.animations.length > 0) mixer.clipAction(gltf.animations[0]).play();
scene.add(gltf.scene);
start(new Box3().setFromObject(gltf.scene), `${objects.all.length} objects`, (seconds) => mixer.setTime(seconds));
