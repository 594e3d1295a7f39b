// Ties one mesh of the file, and its clones, to the state of the objects that it draws.
import { Matrix4, MeshDepthMaterial, MeshDistanceMaterial, Object3D, Sphere } from 'three';
import { plainOf, viewOf } from './material.js';
import { Picker, versionsOf } from './picker.js';
import { HIDDEN } from './state.js';

/** @typedef {import('three').Material} Material */
/** @typedef {import('three').Intersection} Hit */
/**
 * A mesh, line or points of any kind; its `is` fields say which.
 * @typedef {import('three').Mesh<import('three').BufferGeometry, Material>
 *   & Pick<import('three').InstancedMesh, 'instanceMatrix' | 'count'>
 *   & Pick<import('three').SkinnedMesh, 'skeleton' | 'bindMatrix' | 'bindMatrixInverse'>
 *   & Record<'isInstancedMesh' | 'isSkinnedMesh' | 'isLine' | 'isLineSegments', boolean>} AnyMesh
 */

/** @type {WeakMap<Object3D, Draw>} */
export const draws = new WeakMap();

const [scratch, sphere] = [new Matrix4(), new Sphere()];
const BLENDING = { transparent: true, depthWrite: false, forceSinglePass: true };
const nothing = () => {};

/** @type {WeakMap<Object3D, {update(): void, release(): void}>} */
const hooks = new WeakMap();
/** What a clone gets in place of a ghost, until it makes its own. */
const standIns = new WeakSet();

/** @param {Object3D} mesh */
function release(mesh) {
  hooks.get(mesh)?.release();
  hooks.delete(mesh);
  draws.delete(mesh);
}

/** @param {Hit} hit */
export function vertexOf({ object, face, index = 0 }) {
  // For a line, three.js gives the place in the index buffer; for a point, the vertex.
  const indices = 'isLine' in object ? /** @type {import('three').Line} */ (object).geometry.index : null;
  return face?.a ?? indices?.getX(index) ?? index;
}

/** @param {Object3D} mesh */
function overrideFor(mesh) {
  let top = mesh;
  while (top.parent) top = top.parent;
  return /** @type {import('three').Scene} */ (top).overrideMaterial;
}

export class Draw {
  /** @type {Set<number>} */
  movedRows = new Set();
  /** @type {Set<number>} */
  #seeThroughRows = new Set();
  #isChanged = false;
  /** @type {Set<WeakRef<AnyMesh>>} The mesh and its clones. */
  #copies = new Set();
  /** @type {Map<Material, Partial<Record<import('./material.js').Pass, Material>>>} */
  #views = new Map();
  /** @type {Picker | undefined} */
  #picker;
  #setup;

  /**
   * @param {{mesh: AnyMesh, root: Object3D, firstSlot: number, idName?: string}} source With no `idName`, the whole
   *   mesh is row 0.
   * @param {import('./state.js').State} state
   */
  constructor({ mesh, root, firstSlot, idName }, state) {
    this.mesh = mesh;
    this.root = root;
    this.firstSlot = firstSlot;
    this.idName = idName;
    this.state = state;
    this.rows = idName === undefined ? undefined : mesh.geometry.attributes[idName];
    this.#setup = {
      idName,
      uniforms: {
        ...state.uniforms,
        musterFirstSlot: { value: firstSlot },
        musterToRoot: { value: new Matrix4() },
        musterFromRoot: { value: new Matrix4() },
      },
    };
    this.#adopt(mesh);
  }

  /** The rows that the mesh draws. */
  listRows() {
    const {
      rows,
      mesh: {
        isInstancedMesh,
        geometry: { index },
      },
    } = this;
    const found = new Set(rows ? [] : [0]);
    // A skin ends in vertices that nothing draws.
    const vertices = isInstancedMesh ? undefined : index?.array;
    for (
      let i = 0, last = -1, count = vertices?.length ?? rows?.count ?? 0;
      rows && i < count;
      i += vertices && this.mesh.isMesh ? 3 : 1
    ) {
      const row = rows.getX(vertices?.[i] ?? i);
      if (row !== last) found.add((last = row));
    }
    return found;
  }

  /** @param {Hit} hit */
  slotAt(hit) {
    return this.firstSlot + (this.rows?.getX(hit.instanceId ?? vertexOf(hit)) ?? 0);
  }

  /**
   * Call it when the state of a row has changed.
   * @param {number} row
   */
  notice(row) {
    const slot = this.firstSlot + row;
    const wasSeeThrough = this.#seeThroughRows.size > 0;
    if (this.state.matrixOf(slot)) this.movedRows.add(row);
    else if (this.movedRows.size > 0) this.movedRows.delete(row);
    if (this.state.isSeeThrough(slot)) this.#seeThroughRows.add(row);
    else if (wasSeeThrough) this.#seeThroughRows.delete(row);
    if (this.#isChanged && wasSeeThrough === this.#seeThroughRows.size > 0) return;
    this.#isChanged = true;
    for (const copy of this.#copies) {
      const mesh = copy.deref();
      if (mesh && draws.get(mesh) === this) hooks.get(mesh)?.update();
      else this.#copies.delete(copy);
    }
  }

  /**
   * The matrix in the world of a row of the mesh, or of one of its clones.
   * @type {(mesh: AnyMesh, row: number, target: Matrix4) => Matrix4}
   */
  worldOf(mesh, row, target) {
    const matrix = this.state.matrixOf(this.firstSlot + row);
    if (!matrix) return target.copy(mesh.matrixWorld);
    const toRoot = this.#toRoot(scratch);
    return target.copy(toRoot).invert().multiply(matrix).multiply(toRoot).premultiply(mesh.matrixWorld);
  }

  /** @param {AnyMesh} [mesh] */
  picker(mesh = this.mesh) {
    const { geometry, versions, boundsTree } = this.#picker?.source ?? {};
    const isCurrent =
      geometry === mesh.geometry &&
      versions === versionsOf(mesh) &&
      boundsTree === /** @type {any} */ (geometry).boundsTree;
    return isCurrent && this.#picker ? this.#picker : (this.#picker = new Picker(mesh, this.rows));
  }

  /** Gives the meshes back as they were loaded. */
  dispose() {
    for (const copy of this.#copies) {
      const mesh = copy.deref();
      if (mesh && draws.get(mesh) === this) release(mesh);
    }
    for (const view of [...this.#views.values()].flatMap(Object.values)) view.dispose();
    this.#copies.clear();
    this.#views.clear();
  }

  /** @param {Matrix4} target */
  #toRoot(target) {
    return target.copy(this.root.matrixWorld).invert().multiply(this.mesh.matrixWorld);
  }

  /** @type {(plain: Material, pass: import('./material.js').Pass, settings?: object) => Material} */
  #viewOf(plain, pass, settings) {
    if (!this.#views.has(plain)) this.#views.set(plain, {});
    const views = this.#views.get(plain) ?? {};
    return (views[pass] ??= viewOf(plain, { ...this.#setup, pass }, settings));
  }

  /** @param {any} renderer */
  #beforeDrawing(renderer) {
    if (!this.#isChanged) return;
    if (!renderer.isWebGLRenderer) {
      throw new Error(
        'muster: objects can be coloured, hidden and moved only under WebGLRenderer; picking works under any',
      );
    }
    if (this.movedRows.size === 0) return;
    const { musterToRoot, musterFromRoot } = this.#setup.uniforms;
    musterFromRoot.value.copy(this.#toRoot(musterToRoot.value).premultiply(this.state.toCenter)).invert();
  }

  /** @type {(mesh: AnyMesh, raycaster: import('three').Raycaster, hits: Hit[]) => void} */
  #raycast(mesh, raycaster, hits) {
    if (!this.rows && this.movedRows.size === 0) {
      const { geometry } = mesh;
      if (this.state.has(this.firstSlot, HIDDEN)) return;
      // What bends is three.js' to test, and what is far from the ray needs no boxes yet.
      if (mesh.isSkinnedMesh || !mesh.isMesh || mesh.morphTargetInfluences || geometry.groups.length > 0) {
        Object.getPrototypeOf(mesh).raycast.call(mesh, raycaster, hits);
        return;
      }
      const bounds = mesh.isInstancedMesh ? null : geometry.boundingSphere;
      if (bounds && !raycaster.ray.intersectsSphere(sphere.copy(bounds).applyMatrix4(mesh.matrixWorld))) return;
    }
    this.picker(mesh).raycast(mesh, this, raycaster, hits);
  }

  /** @param {AnyMesh} mesh */
  #adopt(mesh) {
    release(mesh);
    draws.set(mesh, this);
    this.#copies.add(new WeakRef(mesh));
    let [plain, isCulled, isPatched] = [plainOf(mesh.material), mesh.frustumCulled, false];
    /** @type {AnyMesh | undefined} */
    let ghost;
    /** @type {Partial<AnyMesh>} */
    const before = {};
    /** @param {Partial<AnyMesh>} members */
    const replace = (members) => {
      for (const key of Object.keys(members)) Reflect.set(before, key, Reflect.get(mesh, key));
      Object.assign(mesh, members);
    };

    const materialNow = () => {
      if (Array.isArray(plain)) return plain.map((one) => this.#viewOf(one, 'solid'));
      // The scene's own override would show objects where they were loaded.
      const override = this.#isChanged && plain.visible && plain.allowOverride && overrideFor(mesh);
      if (override) return this.#viewOf(override, 'depth', { allowOverride: false });
      // A mesh of one object needs no second draw.
      const blends = !this.rows && this.#seeThroughRows.size > 0 && !plain.transparent;
      return blends ? this.#viewOf(plain, 'seeThrough', BLENDING) : this.#viewOf(plain, 'solid');
    };
    const patch = () => {
      [plain, isCulled, isPatched] = [plainOf(mesh.material), mesh.frustumCulled, true];
      const { onBeforeRender, onBeforeShadow, customDepthMaterial, customDistanceMaterial } = mesh;
      replace({
        customDepthMaterial: this.#viewOf(customDepthMaterial ?? this.#depthMaterials[0], 'depth'),
        customDistanceMaterial: this.#viewOf(customDistanceMaterial ?? this.#depthMaterials[1], 'depth'),
        onBeforeRender: (...args) => {
          this.#beforeDrawing(args[0]);
          onBeforeRender.apply(mesh, args);
        },
        onBeforeShadow: (...args) => {
          this.#beforeDrawing(args[0]);
          onBeforeShadow.apply(mesh, args);
        },
      });
      Object.defineProperties(mesh, {
        material: {
          get: materialNow,
          set: (value) => {
            plain = plainOf(value);
          },
        },
        frustumCulled: {
          get: () => isCulled && this.movedRows.size === 0,
          set: (value) => {
            isCulled = value;
          },
        },
      });
    };
    const update = () => {
      if (!isPatched) patch();
      if (!this.rows || this.#seeThroughRows.size === 0) ghost?.removeFromParent();
      else mesh.add((ghost ??= this.#ghostOf(mesh, () => plain)));
    };
    hooks.set(mesh, {
      update,
      release: () => {
        ghost?.removeFromParent();
        Object.assign(mesh, before);
        if (!isPatched) return;
        Object.defineProperties(mesh, {
          material: { value: plain, writable: true },
          frustumCulled: { value: isCulled, writable: true },
        });
      },
    });
    replace({
      raycast: (raycaster, hits) => this.#raycast(mesh, raycaster, hits),
      clone: (recursive) => {
        const clone = Object.getPrototypeOf(mesh).clone.call(mesh, recursive);
        clone.remove(...clone.children.filter((/** @type {Object3D} */ child) => standIns.has(child)));
        if (isPatched) Object.assign(clone, { material: plain, frustumCulled: isCulled });
        this.#adopt(clone);
        return clone;
      },
    });
    // A batch is patched at once, so that the first change costs no compiling. Any other mesh may never need it.
    if (this.rows || this.#isChanged) update();
  }

  /** @type {Material[] | undefined} */
  #depths;
  get #depthMaterials() {
    return (this.#depths ??= [new MeshDepthMaterial(), new MeshDistanceMaterial()]);
  }

  /**
   * The mesh once more, for its objects that are see-through.
   * @type {(mesh: AnyMesh, plain: () => Material) => AnyMesh}
   */
  #ghostOf(mesh, plain) {
    const { id, uuid } = new Object3D();
    const clone = () => {
      const standIn = new Object3D();
      standIns.add(standIn);
      return standIn;
    };
    const fields = {
      id,
      uuid,
      name: '',
      parent: null,
      children: [],
      userData: {},
      _listeners: undefined,
      clone,
      raycast: nothing,
      updateMatrixWorld: nothing,
      updateWorldMatrix: nothing,
    };
    return Object.create(mesh, {
      ...Object.getOwnPropertyDescriptors(fields),
      material: { get: () => this.#viewOf(plain(), 'seeThrough', BLENDING), set: nothing },
      castShadow: { get: () => false, set: nothing },
      visible: { get: () => plain().transparent === false && !overrideFor(mesh), set: nothing },
    });
  }
}
