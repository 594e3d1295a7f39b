// Hides and tints the pieces of one draw. A piece is known by its row of the object table; a whole node is piece 0.
import { BufferAttribute, Matrix4, Vector3 } from 'three';

/** @typedef {import('three').Mesh<import('three').BufferGeometry, import('three').Material>} Mesh */
/** @typedef {import('three').BufferAttribute | import('three').InterleavedBufferAttribute} Attribute */
/** @typedef {import('three').Intersection} Hit */

/** @param {Hit} hit */
export function vertexOf({ object, face, index = 0 }) {
  // For a line, three.js gives the place in the index buffer; for a point, the vertex.
  const indices = 'isLine' in object ? /** @type {import('three').Line} */ (object).geometry.index : null;
  return face?.a ?? indices?.getX(index) ?? index;
}

/** A primitive that stayed on its node. */
export class Draw {
  /** @type {Mesh['material'] | undefined} */
  #plain;
  /** @type {Mesh['material'] | undefined} */
  #tinted;
  #uniforms = { tintedRow: { value: 0 }, tintColor: { value: {} } };
  #layers = 0;

  /**
   * @param {Mesh} mesh
   * @param {Attribute} [rows]
   */
  constructor(mesh, rows) {
    this.mesh = mesh;
    this.rows = rows;
    if (rows) mesh.geometry.setAttribute('objectRow', rows);
  }

  /** @type {(hit: Hit) => number} */
  rowAt(hit) {
    return this.rows?.getX(hit.instanceId ?? vertexOf(hit)) ?? 0;
  }

  /** @param {(row: number) => boolean} isHidden */
  update(isHidden) {
    // Unlike `visible`, layers also stop rays, and do not take the node's children along.
    this.#layers = this.mesh.layers.mask || this.#layers;
    this.mesh.layers.mask = isHidden(0) ? 0 : this.#layers;
  }

  /**
   * @param {number} row
   * @param {import('three').Color} color
   */
  tint(row, color) {
    this.#uniforms.tintedRow.value = row;
    this.#uniforms.tintColor.value = color;
    // Other draws may share the material, so this one gets a copy.
    const plain = this.#plain = this.mesh.material;
    const tinted = this.mesh.material = this.#tinted = this.#tinted?.copy(plain) ?? plain.clone();
    const source = this.rows ? 'attribute float objectRow;' : 'const float objectRow = 0.0;';
    tinted.customProgramCacheKey = () => source + plain.customProgramCacheKey();
    tinted.onBeforeCompile = (shader, renderer) => {
      plain.onBeforeCompile(shader, renderer);
      Object.assign(shader.uniforms, this.#uniforms);
      shader.vertexShader = `${source} uniform float tintedRow; varying float tint;\n${shader.vertexShader}`
        .replace('void main() {', '$& tint = objectRow == tintedRow ? 0.6 : 0.0;');
      shader.fragmentShader = `uniform vec3 tintColor; varying float tint;\n${shader.fragmentShader}`
        .replace('#include <tonemapping_fragment>', 'gl_FragColor = mix(gl_FragColor, vec4(tintColor, 1), tint);\n$&');
    };
  }

  untint() {
    this.mesh.material = this.#plain ?? this.mesh.material;
  }
}

/** Hidden pieces leave the index buffer, which rays, shadows and every other pass read. */
export class MergedDraw extends Draw {
  /** @type {ArrayLike<number> | undefined} */
  #allIndices;

  /** @param {(row: number) => boolean} isHidden */
  update(isHidden) {
    const { geometry } = this.mesh;
    const rows = /** @type {Attribute} */ (this.rows);
    if (!this.#allIndices) {
      const all = this.#allIndices = geometry.index?.array ?? Uint32Array.from(Array(rows.count).keys());
      geometry.setIndex(new BufferAttribute(all.slice(), 1));
    }
    const index = /** @type {BufferAttribute} */ (geometry.index);
    let count = 0;
    for (let i = 0, lastRow = -1, isShown = false; i < this.#allIndices.length; i++) {
      const row = rows.getX(this.#allIndices[i]);
      if (row !== lastRow) [lastRow, isShown] = [row, !isHidden(row)];
      if (isShown) index.array[count++] = this.#allIndices[i];
    }
    index.needsUpdate = true;
    geometry.setDrawRange(0, count);
  }
}

/** Hidden instances shrink to a point, so that the others keep their `instanceId`. */
export class InstancedDraw extends Draw {
  /** @type {ArrayLike<number> | undefined} */
  #allMatrices;

  /** @param {(row: number) => boolean} isHidden */
  update(isHidden) {
    const mesh = /** @type {import('three').InstancedMesh} */ (this.mesh);
    const rows = /** @type {Attribute} */ (this.rows);
    // three.js computes the bounds once, and they must hold what is shown again later.
    if (!mesh.boundingSphere) mesh.computeBoundingSphere();
    this.#allMatrices ??= mesh.instanceMatrix.array.slice();
    const [matrix, nothing] = [new Matrix4(), new Vector3()];
    for (let i = 0; i < rows.count; i++) {
      matrix.fromArray(this.#allMatrices, 16 * i);
      mesh.setMatrixAt(i, isHidden(rows.getX(i)) ? matrix.scale(nothing) : matrix);
    }
    mesh.instanceMatrix.needsUpdate = true;
  }
}
