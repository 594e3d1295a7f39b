// The look and place of every object, in a texture that the shaders read by row.
import { DataTexture, FloatType, Matrix4, RGBAFormat, Vector4 } from 'three';

export const HIDDEN = 1;
export const HIGHLIGHTED = 2;
export const MOVED = 4;
/** A slot is four texels: colour, and flags with opacity; then the three rows of its matrix. */
export const SLOTS_IN_A_LINE = 256;
const FLOATS = 16;
const NO_COLOR = -1;
// Past this many changes in a frame, one upload of everything is cheaper.
const MOST_RANGES = 64;

export class State {
  uniforms;
  #flags;
  #opacities;
  /** @type {Map<number, Matrix4>} */
  #matrices = new Map();
  #data;
  #texture;
  #changes = Infinity;
  #fromCenter;
  #toCenter;
  #scratch = new Matrix4();

  /**
   * @param {number} slots
   * @param {import('three').Vector3} center Matrices are stored about it, since floats are too coarse far from the origin.
   */
  constructor(slots, center) {
    const lines = Math.ceil(Math.max(slots, 1) / SLOTS_IN_A_LINE);
    this.#flags = new Uint8Array(slots);
    this.#opacities = new Float32Array(slots).fill(1);
    this.#data = new Float32Array(lines * SLOTS_IN_A_LINE * FLOATS);
    for (let at = 0; at < slots * FLOATS; at += FLOATS) {
      this.#data[at] = NO_COLOR;
      this.#data[at + 3] = 1;
    }
    this.#texture = new DataTexture(this.#data, 4 * SLOTS_IN_A_LINE, lines, RGBAFormat, FloatType);
    this.#texture.needsUpdate = true;
    this.#texture.onUpdate = () => {
      this.#changes = 0;
    };
    this.#fromCenter = new Matrix4().makeTranslation(center);
    this.#toCenter = this.#fromCenter.clone().invert();
    this.uniforms = {
      musterState: { value: this.#texture },
      musterHighlight: { value: new Vector4() },
      musterIsChanged: { value: false },
    };
  }

  get toCenter() {
    return this.#toCenter;
  }

  /** @type {(slot: number, flag: number) => boolean} */
  has(slot, flag) {
    return (this.#flags[slot] & flag) !== 0;
  }

  /** @param {number} slot */
  isSeeThrough(slot) {
    return this.#opacities[slot] < 1 && !this.has(slot, HIDDEN);
  }

  /** @param {number} slot */
  opacityOf(slot) {
    return this.#opacities[slot];
  }

  /** @param {number} slot */
  matrixOf(slot) {
    return this.has(slot, MOVED) ? this.#matrices.get(slot) : undefined;
  }

  /** @type {(slot: number, flag: number, isSet: boolean) => void} */
  setFlag(slot, flag, isSet) {
    this.#flags[slot] = isSet ? this.#flags[slot] | flag : this.#flags[slot] & ~flag;
    this.setOpacity(slot, this.#opacities[slot]);
  }

  /** @type {(slot: number, opacity: number) => void} */
  setOpacity(slot, opacity) {
    // Steps that a float keeps beside the flags.
    this.#opacities[slot] = Math.round(opacity * 4096) / 4096;
    this.#data[FLOATS * slot + 3] = 2 * this.#flags[slot] + this.#opacities[slot];
    this.#touch(slot);
  }

  /** @type {(slot: number, color: import('three').Color | null) => void} */
  setColor(slot, color) {
    if (color) color.toArray(this.#data, FLOATS * slot);
    else this.#data[FLOATS * slot] = NO_COLOR;
    this.#touch(slot);
  }

  /** @type {(slot: number, matrix: Matrix4 | undefined) => void} */
  setMatrix(slot, matrix) {
    if (matrix) {
      this.#matrices.set(slot, (this.#matrices.get(slot) ?? new Matrix4()).copy(matrix));
      const { elements } = this.#scratch.multiplyMatrices(this.#toCenter, matrix).multiply(this.#fromCenter);
      for (let i = 0; i < 12; i++) this.#data[FLOATS * slot + 4 + i] = elements[4 * (i & 3) + (i >> 2)];
    } else {
      this.#matrices.delete(slot);
    }
    this.setFlag(slot, MOVED, matrix !== undefined);
  }

  /** @param {State} source */
  copy(source) {
    this.#flags.set(source.#flags);
    this.#opacities.set(source.#opacities);
    this.#data.set(source.#data);
    this.#matrices = new Map([...source.#matrices].map(([slot, matrix]) => [slot, matrix.clone()]));
    this.uniforms.musterHighlight.value.copy(source.uniforms.musterHighlight.value);
    this.uniforms.musterIsChanged.value = source.uniforms.musterIsChanged.value;
  }

  dispose() {
    this.#texture.dispose();
  }

  /** @param {number} slot */
  #touch(slot) {
    this.uniforms.musterIsChanged.value = true;
    if (++this.#changes <= MOST_RANGES) this.#texture.addUpdateRange(FLOATS * slot, FLOATS);
    else if (this.#changes === MOST_RANGES + 1) this.#texture.clearUpdateRanges();
    this.#texture.needsUpdate = true;
  }
}
