// Draws a character that `muster bake` wrote as many animated instances, in one draw for each part. See docs/three.md.
import {
  Box3, DataArrayTexture, FloatType, Group, InstancedBufferAttribute, InstancedBufferGeometry, Matrix4,
  MeshDepthMaterial, MeshDistanceMaterial, RGBFormat, Vector3,
} from 'three';

/** @typedef {import('three').Material} Material */
/** @typedef {import('three').Mesh<import('three').BufferGeometry, Material>} Mesh */
/** @typedef {import('three/addons/loaders/GLTFLoader.js').GLTF} GLTF */
/** @typedef {{name: string, firstFrame: number, frames: number, seconds: number}} Clip */
/** @typedef {{texture: DataArrayTexture, channels: string[]}} Frames */

// Every WebGL 2 device takes textures this wide and high, and 256 layers of them.
const SIDE = 2048;

const DECLARATIONS = /* glsl */`
  uniform highp sampler2DArray crowdFrames;
  uniform int crowdVertices;
  uniform float crowdTime;
  attribute vec3 crowdClip;  // first frame, frames after it, whether it loops
  attribute vec2 crowdPace;  // phase at time 0, phase gained in a second

  vec3 crowdTexel(int frame, int channel) {
    ivec3 size = textureSize(crowdFrames, 0);
    int texel = (frame * CROWD_CHANNELS + channel) * crowdVertices + gl_VertexID;
    int row = texel / size.x;
    return texelFetch(crowdFrames, ivec3(texel % size.x, row % size.y, row / size.y), 0).xyz;
  }

  vec3 crowdOffset(int channel) {
    float phase = crowdPace.x + crowdPace.y * crowdTime;
    float frame = crowdClip.y * (crowdClip.z > 0.0 ? fract(phase) : clamp(phase, 0.0, 1.0));
    int first = int(crowdClip.x);
    vec3 next = crowdTexel(first + int(ceil(frame)), channel);
    return mix(crowdTexel(first + int(frame), channel), next, fract(frame));
  }
`;

const TURN = /* glsl */`
  #ifdef CROWD_NORMAL
    objectNormal += crowdOffset(CROWD_NORMAL);
  #endif
  #if defined(CROWD_TANGENT) && defined(USE_TANGENT)
    objectTangent += crowdOffset(CROWD_TANGENT);
  #endif
`;

/**
 * Packs a part's morph targets end to end. As morph targets they would need a layer and a weight each, and three.js
 * would leave out their tangents.
 * @param {GLTF['parser']} parser
 * @param {{targets?: Record<string, number>[]}} primitive
 * @param {number} vertices
 * @returns {Promise<Frames>}
 */
async function loadFrames(parser, { targets = [] }, vertices) {
  const channels = Object.keys(targets[0] ?? { POSITION: 0 });
  const accessors = targets.flatMap((target) => channels.map((name) => parser.getDependency('accessor', target[name])));
  const rows = Math.ceil(Math.max(accessors.length, 1) * vertices / SIDE);
  const layers = Math.ceil(rows / SIDE);
  const height = Math.ceil(rows / layers);
  const values = new Float32Array(3 * SIDE * height * layers);
  const offset = new Vector3();
  (await Promise.all(accessors)).forEach((offsets, k) => {
    for (let i = 0; i < vertices; i++) offset.fromBufferAttribute(offsets, i).toArray(values, 3 * (k * vertices + i));
  });
  const texture = new DataArrayTexture(values, SIDE, height, layers);
  Object.assign(texture, { format: RGBFormat, type: FloatType, internalFormat: 'RGB32F', needsUpdate: true });
  return { texture, channels };
}

/**
 * @template {Material} M
 * @param {M} material
 * @param {string[]} channels
 * @param {Record<string, import('three').IUniform>} uniforms
 */
function animated(material, channels, uniforms) {
  // InstancedMesh would define USE_INSTANCING, but it cannot draw lines or points.
  material.defines = { ...material.defines, USE_INSTANCING: '', CROWD_CHANNELS: channels.length };
  for (const [i, name] of channels.entries()) material.defines[`CROWD_${name}`] = i;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = shader.vertexShader
      .replace('#include <morphtarget_pars_vertex>', DECLARATIONS)
      .replace('#include <morphnormal_vertex>', TURN)
      .replace('#include <morphtarget_vertex>', 'transformed += crowdOffset(CROWD_POSITION);');
  };
  return material;
}

export class Crowd extends Group {
  #time = { value: 0 };
  #attributes;
  /** @type {{dispose(): void}[]} */
  #resources = [];

  /**
   * @param {GLTF} gltf
   * @param {number} count
   * @param {{level?: number}} [options] Level 0 is the finest.
   */
  static async load({ parser, scenes }, count, { level = 0 } = {}) {
    const { json } = parser;
    const character = json.extras?.muster_character;
    if (character?.version !== 1) throw new Error('this is not a baked character of format 1: run muster bake on it');
    if (!character.levels[level]) throw new RangeError(`the character has levels 0 to ${character.levels.length - 1}`);
    const crowd = new Crowd(character, count);
    const nodes = json.nodes[json.scenes[level].nodes[0]].children;
    for (const [i, part] of /** @type {Mesh[]} */ (scenes[level].children[0].children).entries()) {
      const [primitive] = json.meshes[json.nodes[nodes[i]].mesh].primitives;
      crowd.#addPart(part, await loadFrames(parser, primitive, part.geometry.attributes.position.count));
    }
    return crowd;
  }

  /**
   * @param {{clips: Clip[], min: number[], max: number[]}} character
   * @param {number} count
   */
  constructor({ clips, min, max }, count) {
    super();
    /** @readonly */
    this.size = count;
    this.clips = clips;
    /** What one character takes up, in any frame. */
    this.characterBounds = new Box3(new Vector3().fromArray(min), new Vector3().fromArray(max));
    /** @param {number} width */
    const attribute = (width) => new InstancedBufferAttribute(new Float32Array(width * count), width);
    this.#attributes = { instanceMatrix: attribute(16), crowdClip: attribute(3), crowdPace: attribute(2) };
    for (let i = 0, identity = new Matrix4(); i < count; i++) this.setMatrixAt(i, identity);
  }

  /** @type {(part: Mesh, frames: Frames) => void} */
  #addPart(part, { texture, channels }) {
    const geometry = new InstancedBufferGeometry().setIndex(part.geometry.index);
    geometry.attributes = { ...part.geometry.attributes, ...this.#attributes };
    geometry.instanceCount = this.size;
    const vertices = geometry.attributes.position.count;
    const uniforms = { crowdFrames: { value: texture }, crowdVertices: { value: vertices }, crowdTime: this.#time };
    const materials = [part.material.clone(), new MeshDepthMaterial(), new MeshDistanceMaterial()]
      .map((material) => animated(material, channels, uniforms));
    /** @type {Mesh} */
    const mesh = Reflect.construct(part.constructor, [geometry, materials[0]]);
    [, mesh.customDepthMaterial, mesh.customDistanceMaterial] = materials;
    // Culling and rays would see only the first frame of one character at the origin.
    mesh.frustumCulled = false;
    mesh.raycast = () => {};
    this.add(mesh);
    this.#resources.push(texture, geometry, ...materials);
  }

  /** Seconds. Setting it is all that a frame needs. */
  get time() {
    return this.#time.value;
  }

  set time(seconds) {
    this.#time.value = seconds;
  }

  /**
   * @param {number} index
   * @param {Matrix4} matrix It must not mirror or shear.
   */
  setMatrixAt(index, matrix) {
    matrix.toArray(this.#attributes.instanceMatrix.array, 16 * index);
    this.#attributes.instanceMatrix.needsUpdate = true;
  }

  /**
   * Starts a clip on one instance, at the present `time`.
   * @param {number} index
   * @param {string | number} clip A name or an index.
   * @param {{phase?: number, speed?: number, loop?: boolean}} [options] The phase runs from 0 to 1.
   */
  play(index, clip, { phase = 0, speed = 1, loop = true } = {}) {
    const found = typeof clip === 'number' ? this.clips[clip] : this.clips.find(({ name }) => name === clip);
    if (!found) throw new RangeError(`there is no clip ${clip}, only ${this.clips.map(({ name }) => name).join(', ')}`);
    const rate = found.seconds > 0 ? speed / found.seconds : 0;
    const { crowdClip, crowdPace } = this.#attributes;
    crowdClip.setXYZ(index, found.firstFrame, found.frames - 1, Number(loop)).needsUpdate = true;
    crowdPace.setXY(index, phase - rate * this.time, rate).needsUpdate = true;
  }

  /** Frees what the crowd holds on the GPU, apart from the textures of the file's materials. */
  dispose() {
    for (const resource of this.#resources) resource.dispose();
  }
}
