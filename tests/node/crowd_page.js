// Runs in the browser: holds examples/three/crowd.js against three.js playing the same clips on ordinary copies.
import { AnimationMixer, Box3, Group, LoopOnce, LoopRepeat, Matrix4, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { Crowd } from 'muster-three';
import { Studio, changed, load } from './studio_page.js';

const PLAYS = [{ phase: 0.13 }, { phase: 0.58, speed: 1.7 }, { phase: 0.91 }, { phase: 0.4, loop: false }];
const START = 100;

/** `referenceName` is the baked file itself, or its source if that has its root at the origin. */
export async function compare(bakedName, referenceName, { level = 0, hasLamp = false, times = [0.21, 1.47] }) {
  const crowd = await Crowd.load(await load(bakedName), PLAYS.length, { level });
  const { scene, scenes, animations } = await load(referenceName);
  if (referenceName === bakedName) {
    scene.children[0].position.setScalar(0);
    scene.children[0].quaternion.identity();
    scene.children[0].children.forEach((part, i) => {
      part.geometry.setIndex(scenes[level].children[0].children[i].geometry.index);
    });
  }

  const size = crowd.characterBounds.getSize(new Vector3());
  const spacing = 0.7 * Math.max(...size);
  const [copies, bounds] = [new Group(), new Box3()];
  crowd.time = START;
  const mixers = PLAYS.map(({ phase, speed = 1, loop = true }, i) => {
    const matrix = new Matrix4().makeRotationY(i).scale(new Vector3().setScalar(1 - i / 10));
    crowd.setMatrixAt(i, matrix.setPosition(spacing * (i % 2), 0, spacing * (i >> 1)));
    bounds.union(crowd.characterBounds.clone().applyMatrix4(matrix));
    const copy = clone(scene);
    copy.applyMatrix4(matrix);
    copies.add(copy);
    const mixer = new AnimationMixer(copy);
    if (animations.length === 0) return mixer;

    const clip = (animations.length - 1 + i) % animations.length;
    crowd.play(i, i % 2 && crowd.clips[clip].name || clip, PLAYS[i]);
    const action = mixer.clipAction(animations[clip]).setLoop(loop ? LoopRepeat : LoopOnce).play();
    Object.assign(action, { time: phase * animations[clip].duration, timeScale: speed, clampWhenFinished: true });
    return mixer;
  });

  const studio = new Studio(bounds, { hasLamp });
  const empty = studio.shoot(new Group());
  const shots = times.map((seconds) => {
    crowd.time = START + seconds;
    for (const mixer of mixers) mixer.update(seconds - mixer.time);
    return { shot: studio.shoot(crowd), expected: studio.shoot(copies) };
  });
  return {
    parts: crowd.children.length,
    draws: shots[0].shot.draws - empty.draws,
    drawsOfCopies: shots[0].expected.draws - empty.draws,
    covered: changed(empty, shots[0].expected).size,
    wrong: Math.max(...shots.map(({ shot, expected }) => changed(shot, expected, 12).size)),
    moved: changed(shots[0].shot, shots[1].shot, 12).size,
  };
}

export async function refusal(name, options, clip) {
  const gltf = await load(name);
  return Crowd.load(gltf, 1, options).then((crowd) => crowd.play(0, clip)).catch(({ message }) => message);
}
