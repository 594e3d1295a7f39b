// Runs in the browser: makes one change through `Objects`, and the same to the source's nodes, and compares the two.
import { Objects } from 'muster-three';
import {
  AnimationMixer,
  Box3,
  BufferGeometry,
  Matrix4,
  Mesh,
  MeshNormalMaterial,
  Raycaster,
  Vector2,
  Vector3,
} from 'three';
import { Studio, changed, load } from './studio_page.js';

const RAYS_ACROSS = 40;

const meshesUnder = (nodes) => [...new Set(nodes.flatMap((node) => node.getObjectsByProperty('isMesh', true)))];
const restyle = (nodes, change) =>
  meshesUnder(nodes).forEach((mesh) => change((mesh.material = mesh.material.clone())));

/** Each has what is done to the objects, and what to the nodes. */
const CHANGES = {
  color: [
    (objects, some) => objects.setColor(some, 'teal'),
    (nodes) =>
      restyle(nodes, (material) => Object.assign(material, { map: null, vertexColors: false }).color.set('teal')),
  ],
  opacity: [
    (objects, some) => objects.setOpacity(some, 0.4),
    (nodes) =>
      restyle(nodes, (material) =>
        Object.assign(material, { opacity: 0.4 * material.opacity, transparent: true, depthWrite: false }),
      ),
  ],
  hide: [(objects, some) => objects.hide(some), (nodes) => nodes.forEach((node) => node.removeFromParent())],
  move: [
    (objects, some, matrix) => objects.setMatrix(some, matrix),
    (nodes, matrix) =>
      nodes.toReversed().forEach((node) => {
        const above = node.parent.matrixWorld;
        node.matrix.premultiply(above.clone().invert().multiply(matrix).multiply(above));
        node.matrixAutoUpdate = false;
      }),
  ],
};

class Pair {
  static async of(sourceName, resultName, seconds = 0) {
    const pair = new Pair();
    [pair.source, pair.result] = [await load(sourceName), await load(resultName)];
    pair.objects = await Objects.load(pair.result);
    for (const { scene, animations } of [pair.source, pair.result]) {
      const mixer = new AnimationMixer(scene);
      for (const clip of seconds > 0 ? animations : []) mixer.clipAction(clip).play();
      mixer.update(seconds);
      scene.updateMatrixWorld(true);
    }
    const bounds = new Box3().setFromObject(pair.source.scene);
    pair.studio = new Studio(bounds);
    const middle = bounds.getCenter(new Vector3());
    pair.matrix = new Matrix4()
      .makeTranslation(middle.clone().setY(middle.y + pair.studio.radius / 5))
      .multiply(new Matrix4().makeRotationY(0.7))
      .scale(new Vector3(1.1, 0.8, 1))
      .multiply(new Matrix4().makeTranslation(middle.negate()));
    return pair;
  }

  select(pattern) {
    const nodes = [];
    this.source.scene.traverse((node) => new RegExp(pattern).test(node.userData.name ?? '') && nodes.push(node));
    // A node that has no name goes by its parent's, and comes after it.
    const names = [...new Set(nodes.map((node) => node.userData.name))];
    return {
      nodes,
      some: names.flatMap((name) => this.objects.byName(name).filter(({ parent }) => parent?.name !== name)),
    };
  }

  change(kind, pattern, objects = this.objects) {
    const { nodes, some } = this.select(pattern);
    CHANGES[kind][0](objects, some, this.matrix);
    CHANGES[kind][1](nodes, this.matrix);
    this.source.scene.updateMatrixWorld(true);
  }

  picks(scene, nameOf) {
    const raycaster = new Raycaster();
    return Array.from({ length: RAYS_ACROSS ** 2 }, (_, i) => {
      const place = new Vector2(i % RAYS_ACROSS, Math.floor(i / RAYS_ACROSS))
        .addScalar(0.37)
        .divideScalar(RAYS_ACROSS / 2)
        .subScalar(1);
      raycaster.setFromCamera(place, this.studio.camera);
      const [hit] = raycaster.intersectObject(scene);
      return hit && { name: nameOf(hit), distance: hit.distance };
    });
  }

  /** `before` is a pair of shots from before the change, whose differences do not count. */
  compare(before, objects = this.objects, { scene } = objects) {
    const [expected, found] = [this.studio.shoot(this.source.scene), this.studio.shoot(scene)];
    const nameOf = (node) => node.userData.name ?? nameOf(node.parent);
    const theirs = this.picks(this.source.scene, ({ object }) => nameOf(object));
    const ours = this.picks(scene, (hit) => objects.at(hit)?.name);
    const isWrong = (pick, i) =>
      pick?.name !== ours[i]?.name || Math.abs(pick?.distance - ours[i]?.distance) > this.studio.radius / 200;
    return {
      changed: changed(before[0], expected, 24).size,
      wrong: changed(expected, found, 24).difference(changed(...before, 24)).size,
      addedDraws: found.draws - before[1].draws,
      picks: theirs.filter(Boolean).length,
      wrongPicks: theirs.filter(isWrong).length,
    };
  }

  shoot() {
    return [this.studio.shoot(this.source.scene), this.studio.shoot(this.result.scene)];
  }
}

export async function change(sourceName, resultName, kind, pattern, { seconds, isOverridden, hasBvh } = {}) {
  const pair = await Pair.of(sourceName, resultName, seconds);
  if (isOverridden) pair.studio.scene.overrideMaterial = new MeshNormalMaterial();
  const before = pair.shoot();
  const { raycast } = Mesh.prototype;
  if (hasBvh) {
    const bvh = await import('../../node_modules/three-mesh-bvh/build/index.module.js');
    pair.compare(before);
    Mesh.prototype.raycast = bvh.acceleratedRaycast;
    for (const { geometry } of meshesUnder([pair.result.scene])) bvh.computeBoundsTree.call(geometry);
  }
  pair.change(kind, pattern);
  const seen = pair.compare(before);
  Mesh.prototype.raycast = raycast;

  const { nodes, some } = pair.select(pattern);
  const expected = nodes.reduce((box, node) => box.expandByObject(node, true), new Box3());
  const found = pair.objects.boundsOf(some);
  const { radius } = pair.studio;
  seen.holdsBounds =
    kind === 'hide' ||
    (found
      .clone()
      .expandByScalar(radius / 500)
      .containsBox(expected) &&
      expected.expandByScalar(radius / 4).containsBox(found));

  const { all } = pair.objects;
  pair.objects.show(all);
  pair.objects.setColor(all, null);
  pair.objects.setOpacity(all, 1);
  pair.objects.setMatrix(some, null);
  seen.leftOver = changed(before[1], pair.studio.shoot(pair.result.scene)).size;
  return seen;
}

export async function clones(sourceName, resultName, pattern) {
  const pair = await Pair.of(sourceName, resultName);
  const before = pair.shoot();
  pair.change('color', pattern);
  pair.change('opacity', pattern);
  const [twin, own] = [pair.result.scene.clone(), pair.objects.clone()];
  const copied = pair.compare(before, own);
  const original = pair.studio.shoot(pair.result.scene);
  pair.change('move', pattern, own);
  const [moved, leaked] = [pair.compare(before, own), changed(original, pair.studio.shoot(pair.result.scene)).size];
  pair.objects.setMatrix(pair.select(pattern).some, pair.matrix);
  const followed = pair.compare(before, pair.objects, { scene: twin });

  const { memory } = pair.studio.renderer.info;
  const { textures } = memory;
  pair.objects.dispose();
  own.dispose();
  const leftOver = changed(before[1], pair.studio.shoot(pair.result.scene)).size;
  return { copied, moved, followed, leaked, leftOver, freed: textures - memory.textures };
}

export async function lookUps(resultName) {
  const objects = await Objects.load(await load(resultName));
  const namesOf = (some) => some.map(({ name }) => name).sort();
  const [cart] = objects.byName('cart');
  const [wheel] = objects.byName('wheel 1');
  const around = objects.boundsOf(wheel).expandByScalar(-0.1);
  const touched = namesOf(objects.intersecting(around));
  objects.hide(wheel);
  return {
    count: objects.all.length,
    children: namesOf(cart.children),
    painted: namesOf(objects.byMaterial('paint')),
    second: namesOf(objects.byProperty('axle', 1)),
    touched,
    touchedOnceHidden: namesOf(objects.intersecting(around)),
  };
}

export async function refusals(resultName) {
  const gltf = await load(resultName);
  const objects = await Objects.load(gltf);
  const messageOf = (action) => {
    try {
      return void action();
    } catch ({ message }) {
      return message;
    }
  };
  const { WebGPURenderer } = await import('../../node_modules/three/build/three.webgpu.js');
  const renderer = await new WebGPURenderer({ forceWebGL: true }).init();
  const { camera } = new Studio(objects.boundsOf(objects.all));
  const untouched = messageOf(() => renderer.render(gltf.scene, camera));
  objects.hide(objects.all[0]);
  return {
    untouched,
    changed: messageOf(() => renderer.render(gltf.scene, camera)),
    mirror: messageOf(() => objects.setMatrix(objects.all, new Matrix4().makeScale(-1, 1, 1))),
    stranger: messageOf(() => objects.hide(['wheel 1', new BufferGeometry()])),
  };
}
