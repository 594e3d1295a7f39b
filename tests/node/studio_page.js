// Runs in the browser: draws models with three.js over a floor that takes shadows, and compares the pictures.
import {
  DirectionalLight, HemisphereLight, Mesh, MeshLambertMaterial, PerspectiveCamera, PlaneGeometry, PointLight, Scene,
  Sphere, Vector3, WebGLRenderer,
} from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';

const SIZE = 256;
const renderer = new WebGLRenderer({ preserveDrawingBuffer: true });
renderer.setSize(SIZE, SIZE);
renderer.shadowMap.enabled = true;
document.body.append(renderer.domElement);

const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(new DRACOLoader().setWorkerLimit(1));
loader.setKTX2Loader(new KTX2Loader().setTranscoderPath('/node_modules/three/examples/jsm/libs/basis/').detectSupport(renderer));
export const load = (name) => loader.loadAsync(`/scratch/${name}`);

export class Studio {
  renderer = renderer;
  scene = new Scene();
  camera = new PerspectiveCamera(45);

  constructor(bounds, { hasLamp = false } = {}) {
    const { center, radius } = bounds.getBoundingSphere(new Sphere());
    const towards = (x, y, z) => new Vector3(x, y, z).multiplyScalar(radius).add(center);
    this.radius = radius;
    Object.assign(this.camera, { near: radius / 4, far: 8 * radius }).updateProjectionMatrix();
    this.camera.position.copy(towards(0.53, 1.37, 1.71));
    this.camera.lookAt(center);
    this.camera.updateMatrixWorld();

    const light = hasLamp ? new PointLight('white', 3, 8 * radius, 0) : new DirectionalLight('white', 3);
    light.position.copy(towards(1.5, 2, -0.3));
    light.target?.position.copy(center);
    light.target?.updateMatrixWorld();
    light.castShadow = true;
    light.shadow.normalBias = radius / 100;
    const sides = hasLamp ? {} : { left: -radius, right: radius, top: radius, bottom: -radius };
    Object.assign(light.shadow.camera, { near: radius / 4, far: 8 * radius, ...sides });
    const floor = new Mesh(new PlaneGeometry(4 * radius, 4 * radius).rotateX(-Math.PI / 2), new MeshLambertMaterial());
    floor.material.color.set('slategray');
    floor.position.copy(center).setY(bounds.min.y - radius / 100);
    floor.receiveShadow = true;
    this.scene.add(light, floor, new HemisphereLight('white', 'gray', 1));
  }

  shoot(model) {
    model.traverse((part) => { part.castShadow = true; });
    renderer.render(this.scene.add(model), this.camera);
    this.scene.remove(model);
    const gl = renderer.getContext();
    const pixels = new Uint8Array(4 * SIZE * SIZE);
    gl.readPixels(0, 0, SIZE, SIZE, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return { pixels, draws: renderer.info.render.calls };
  }
}

/** The pixels in which two shots differ by more than `levels`. */
export function changed({ pixels: first }, { pixels: second }, levels = 0) {
  const places = new Set();
  for (let i = 0; i < first.length; i++) {
    if (Math.abs(first[i] - second[i]) > levels) places.add(i >> 2);
  }
  return places;
}

/** How many of some pixels are neither among the others nor next to one. */
export function countOutside(some, others) {
  const near = [-SIZE, 0, SIZE].flatMap((row) => [row - 1, row, row + 1]);
  return [...some].filter((place) => !near.some((step) => others.has(place + step))).length;
}
