// Runs in the browser: holds `Objects` on an optimized file against plain three.js on its source.
import { AnimationMixer, Box3, MeshBasicMaterial, Raycaster, Vector3 } from 'three';
import { Objects } from 'muster-three';
import { Studio, changed, countOutside, load } from './studio_page.js';

const MOST_RAYS = 150;

function describe({ name, properties, parent }) {
  const entries = Object.entries(properties).sort(([a], [b]) => (a < b ? -1 : 1));
  // JSON.parse has rounded the source's large integers.
  const rounded = (_, value) => (typeof value === 'bigint' ? Number(value) : value);
  return JSON.stringify([name, entries, parent?.name], rounded);
}

/** The drawn nodes of a file, by the loader's own account, with their three.js meshes. */
async function nodesOf({ scene, parser }) {
  const { json } = parser;
  const definitions = new Map((await parser.getDependencies('node')).map((object, i) => [object, json.nodes[i]]));
  const extrasOf = ({ extras } = {}) => (typeof extras === 'object' ? extras : {});
  const namesOf = (node) => [node.extras?.name, node.name, extrasOf(json.meshes[node.mesh]).name];
  // The loader clones a node that is in a second scene.
  const cloned = ({ userData }) => userData.name && json.nodes.find(({ name }) => name === userData.name);
  const nodes = new Map();
  scene.traverse((mesh) => {
    if (!mesh.geometry) return;
    const line = [mesh];
    mesh.traverseAncestors((ancestor) => line.push(ancestor));
    const path = line.flatMap((object) => definitions.get(object) ?? cloned(object) ?? []);
    const [name, parentName] = [path, path.slice(1)].map((part) => part.flatMap(namesOf).find(Boolean));
    const properties = { ...extrasOf(json.meshes[path[0].mesh]), ...extrasOf(path[0]) };
    delete properties.name;
    const text = describe({ name, properties, parent: { name: parentName } });
    nodes.set(path[0], { text, name, meshes: [...nodes.get(path[0])?.meshes ?? [], mesh] });
  });
  return [...nodes.values()];
}

/** A point well inside one of a mesh's triangles, or on a line or point. */
function pointOn(mesh) {
  const { index, attributes } = mesh.geometry;
  const weights = mesh.isMesh ? [0.27, 0.32, 0.41] : mesh.isLine ? [0.4, 0.6] : [1];
  // A third of the way along, a box has its top.
  const first = weights.length * Math.floor((index ?? attributes.position).count / weights.length / 3);
  const point = new Vector3();
  weights.forEach((weight, i) => {
    const vertex = index?.getX(first + i) ?? first + i;
    const place = mesh.getVertexPosition?.(vertex, new Vector3());
    point.addScaledVector(place ?? new Vector3().fromBufferAttribute(attributes.position, vertex), weight);
  });
  return mesh.localToWorld(point);
}

export async function inspect(sourceName, resultName, { names = [], seconds = 0 }) {
  const [source, result] = [await load(sourceName), await load(resultName)];
  const objects = await Objects.load(result);
  const nodes = await nodesOf(source);
  const studio = new Studio(new Box3().setFromObject(source.scene));
  // The first frame fixes the bounds of skins, as it would in an application.
  studio.shoot(result.scene);
  for (const { scene, animations } of [source, result]) {
    const mixer = new AnimationMixer(scene);
    for (const clip of seconds > 0 ? animations : []) mixer.clipAction(clip).play();
    mixer.update(seconds);
    scene.updateMatrixWorld(true);
  }

  const raycaster = new Raycaster();
  raycaster.params.Line.threshold = raycaster.params.Points.threshold = studio.radius / 1000;
  const cast = (mesh, { scene }) => {
    raycaster.set(studio.camera.position, pointOn(mesh).sub(studio.camera.position).normalize());
    return raycaster.intersectObject(scene);
  };

  /** Aims at each primitive, and says what the source has there, and what the module finds. */
  const pick = () => {
    const meshes = nodes.flatMap((node) => node.meshes);
    return meshes.filter((_, i) => i % Math.ceil(meshes.length / MOST_RAYS) === 0).flatMap((mesh) => {
      const [hits, [hit]] = [cast(mesh, source), cast(mesh, result)];
      // Any of several faces in one plane may come first.
      const nearest = hits.filter(({ distance }) => distance - hits[0].distance < studio.radius / 5000);
      const expected = nearest.map(({ object }) => nodes.find((node) => node.meshes.includes(object)).text);
      const object = objects.at(hit);
      return hits.length === 0 ? [] : {
        expected, found: object && describe(object), name: object?.name, features: hit && objects.featuresAt(hit),
      };
    });
  };

  /** Hides and highlights the nearest visible object whose name starts so, in both files, and compares pixels. */
  const alter = (prefix) => {
    const distance = ({ meshes }) => pointOn(meshes[0]).distanceTo(studio.camera.position);
    const isInSight = ({ meshes }) => meshes.includes(cast(meshes[0], source)[0]?.object);
    const named = nodes.filter(({ name }) => String(name).startsWith(prefix)).sort((a, b) => distance(a) - distance(b));
    const { meshes, name } = named.find(isInSight) ?? named[0];
    const object = cast(meshes[0], result).map((hit) => objects.at(hit)).find((found) => found.name === name);
    const shootSourceWith = (settings) => {
      const own = meshes.map((mesh) => mesh.material);
      for (const mesh of meshes) mesh.material = new MeshBasicMaterial({ side: mesh.material.side, ...settings });
      const shot = studio.shoot(source.scene);
      meshes.forEach((mesh, i) => { mesh.material = own[i]; });
      return shot;
    };
    const [plain, before] = [studio.shoot(source.scene), studio.shoot(result.scene)];
    const compare = (expected, shot) => ({
      pixels: changed(before, shot).size,
      stray: countOutside(changed(before, shot, 8), changed(plain, expected)),
      missed: countOutside(changed(plain, expected, 8), changed(before, shot)),
      addedDraws: shot.draws - before.draws,
    });
    const isOnObject = (hit) => objects.at(hit) === object;
    const countHits = () => meshes.flatMap((mesh) => cast(mesh, result)).filter(isOnObject).length;

    objects.highlight(object, 'magenta', { descendants: false });
    const highlighted = compare(shootSourceWith({ color: 'magenta' }), studio.shoot(result.scene));
    objects.highlight();
    objects.hide(object, { descendants: false });
    const hidden = compare(shootSourceWith({ visible: false }), studio.shoot(result.scene));
    const hitsWhileHidden = countHits();
    objects.show(object);
    const leftOver = changed(before, studio.shoot(result.scene)).size;
    return { name, highlighted, hidden, hitsWhileHidden, hitsOnceShown: countHits(), leftOver };
  };

  const kindOf = (mesh) => ['InstancedMesh', 'SkinnedMesh', 'LineSegments', 'Points'].find((kind) => mesh[`is${kind}`]);
  const values = objects.all.flatMap(({ properties }) => Object.values(properties));
  return {
    expected: nodes.map(({ text }) => text).sort(),
    found: objects.all.map(describe).sort(),
    bigIntegers: values.filter((value) => typeof value === 'bigint'),
    kinds: result.scene.getObjectsByProperty('isObject3D', true).map(kindOf).filter(Boolean),
    picks: pick(),
    altered: names.map(alter),
  };
}
