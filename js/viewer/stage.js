// A lit scene to orbit, which is drawn only when something has changed.
import {
  Color,
  DirectionalLight,
  HemisphereLight,
  NeutralToneMapping,
  PMREMGenerator,
  PerspectiveCamera,
  Raycaster,
  Scene,
  Sphere,
  Vector2,
  Vector3,
  WebGLRenderer,
} from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { RoomEnvironment } from 'three/addons/environments/RoomEnvironment.js';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';

export class Stage {
  scene = new Scene();
  camera = new PerspectiveCamera(35);
  #isWaiting = false;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(draws: number) => void} onDrawn
   */
  constructor(canvas, onDrawn) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.toneMapping = NeutralToneMapping;
    this.onDrawn = onDrawn;
    this.loader = new GLTFLoader()
      .setMeshoptDecoder(MeshoptDecoder)
      .setDRACOLoader(new DRACOLoader())
      .setKTX2Loader(new KTX2Loader().detectSupport(this.renderer));
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.addEventListener('change', () => this.redraw());

    const sun = new DirectionalLight('white', 1.8);
    sun.position.set(1, 3, 2);
    this.scene.add(sun, new HemisphereLight('white', 'gray', 0.4));
    this.scene.background = new Color('#e8edf2');
    this.scene.environment = new PMREMGenerator(this.renderer).fromScene(new RoomEnvironment(), 0, 0.1, 100, {
      size: 64,
    }).texture;
    this.scene.environmentIntensity = 0.35;
    new ResizeObserver(() => {
      this.renderer.setDrawingBufferSize(canvas.clientWidth, canvas.clientHeight, devicePixelRatio);
      this.camera.aspect = canvas.clientWidth / canvas.clientHeight;
      this.camera.updateProjectionMatrix();
      this.redraw();
    }).observe(canvas);
  }

  redraw() {
    if (this.#isWaiting) return;
    this.#isWaiting = true;
    requestAnimationFrame(() => {
      this.#isWaiting = false;
      this.renderer.render(this.scene, this.camera);
      this.onDrawn(this.renderer.info.render.calls);
    });
  }

  /**
   * @param {import('three').Box3} bounds
   * @param {import('three').Box3} whole
   */
  zoomTo(bounds, whole) {
    if (bounds.isEmpty()) return;
    const { center, radius } = bounds.getBoundingSphere(new Sphere());
    const far = 20 * whole.getBoundingSphere(new Sphere()).radius;
    Object.assign(this.camera, { near: Math.max(radius / 100, far / 1e5), far }).updateProjectionMatrix();
    this.camera.position.copy(center).addScaledVector(new Vector3(1.3, 1.5, 2.1), radius);
    this.controls.target.copy(center);
    this.controls.update();
    this.redraw();
  }

  /** @param {MouseEvent} event */
  rayAt({ clientX, clientY }) {
    const { left, top, width, height } = this.renderer.domElement.getBoundingClientRect();
    const raycaster = new Raycaster();
    raycaster.params.Line.threshold = raycaster.params.Points.threshold = this.camera.near;
    raycaster.setFromCamera(
      new Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height),
      this.camera,
    );
    return raycaster;
  }
}
