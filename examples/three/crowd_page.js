import { Box3, Matrix4, Vector3 } from 'three';
import { Crowd } from 'muster-three';
import { loadModel, query, scene, start } from './stage.js';

const gltf = await loadModel('../../build/soldier.baked.glb');
const crowd = await Crowd.load(gltf, Number(query.get('count') ?? 2500), { level: Number(query.get('level') ?? 0) });

const size = crowd.characterBounds.getSize(new Vector3());
const spacing = 0.7 * Math.max(size.x, size.y, size.z);
const side = Math.ceil(Math.sqrt(crowd.size));
const bounds = new Box3();
for (let i = 0; i < crowd.size; i++) {
  const matrix = new Matrix4().makeRotationY(Math.random() - 0.5)
    .setPosition(spacing * (i % side), 0, spacing * Math.floor(i / side));
  crowd.setMatrixAt(i, matrix);
  bounds.union(crowd.characterBounds.clone().applyMatrix4(matrix));
  if (crowd.clips.length > 0) crowd.play(i, i % crowd.clips.length, { phase: Math.random() });
}

scene.add(crowd);
start(bounds, `${crowd.size} characters`, (seconds) => { crowd.time = seconds; });
