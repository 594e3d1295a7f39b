// Makes any material follow the objects' state, and leaves the material itself as it is.
import { HIDDEN, HIGHLIGHTED, MOVED, SLOTS_IN_A_LINE } from './state.js';

/** @typedef {import('three').Material} Material */
/**
 * Which objects a material draws, and how.
 * - `solid`: those that are not see-through.
 * - `seeThrough`: the others, blended.
 * - `blended`: all, where the material blends anyway.
 * - `depth`: all, with no change of look.
 * @typedef {'solid' | 'seeThrough' | 'blended' | 'depth'} Pass
 */

const MAIN = /void\s+main\s*\(\s*(void)?\s*\)\s*\{/;
const MARK = '// muster objects\n';
const LEAVES_OUT = { solid: 'musterLook.a < 1.0', seeThrough: 'musterLook.a == 1.0', blended: 'false', depth: 'false' };

/**
 * The matrices are declared again inside `main`, so that every chunk, and any custom shader, uses the moved ones.
 * @type {(source: string, idName: string | undefined, pass: Pass) => string}
 */
const patchVertexShader = (source, idName, pass) =>
  MARK +
  source.replace(
    MAIN,
    (main) => `
  ${idName && !source.includes(idName) ? `attribute float ${idName};` : ''}
  uniform highp sampler2D musterState;
  uniform vec4 musterHighlight;
  uniform bool musterIsChanged;
  uniform int musterFirstSlot;
  uniform mat4 musterToRoot;
  uniform mat4 musterFromRoot;
  flat varying vec4 musterLook;
  flat varying vec4 musterTint;
  ${main}
    musterLook = vec4(-1.0, 0.0, 0.0, 1.0);
    musterTint = vec4(0.0);
    mat4 musterModel = modelMatrix;
    mat4 musterModelView = modelViewMatrix;
    mat3 musterNormal = normalMatrix;
    if (musterIsChanged) {
      int slot = musterFirstSlot + int(${idName ?? 0});
      ivec2 at = ivec2(4 * (slot % ${SLOTS_IN_A_LINE}), slot / ${SLOTS_IN_A_LINE});
      musterLook = texelFetch(musterState, at, 0);
      int flags = int(musterLook.a / 2.0);
      musterLook.a -= float(2 * flags);
      if ((flags & ${HIDDEN}) != 0 || ${LEAVES_OUT[pass]}) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
        return;
      }
      if ((flags & ${HIGHLIGHTED}) != 0) musterTint = musterHighlight;
      if ((flags & ${MOVED}) != 0) {
        mat4 rows = mat4(1.0);
        for (int i = 0; i < 3; i++) rows[i] = texelFetch(musterState, at + ivec2(i + 1, 0), 0);
        mat4 move = musterFromRoot * transpose(rows) * musterToRoot;
        musterModel *= move;
        musterModelView *= move;
        musterNormal *= transpose(inverse(mat3(move)));
      }
    }
    mat4 modelMatrix = musterModel;
    mat4 modelViewMatrix = musterModelView;
    mat3 normalMatrix = musterNormal;
`,
  );

/** @type {(source: string, pass: Pass) => string} */
const patchFragmentShader = (source, pass) =>
  source
    .replace(MAIN, 'flat varying vec4 musterLook;\nflat varying vec4 musterTint;\n$&')
    .replace('#include <color_fragment>', '$&\nif (musterLook.r >= 0.0) diffuseColor.rgb = musterLook.rgb;')
    .replace(
      '#include <tonemapping_fragment>',
      `
    gl_FragColor.a ${pass === 'seeThrough' ? '=' : '*='} musterLook.a;
    gl_FragColor = mix(gl_FragColor, vec4(musterTint.rgb, 1.0), musterTint.a);
    $&`,
    );

/** @type {WeakMap<Material, Material>} */
const plainMaterials = new WeakMap();
let views = 0;

/** @param {Material} material */
export const plainOf = (material) => plainMaterials.get(material) ?? material;

/**
 * A view of a material, for one draw: three.js takes it for a material of its own, and what a program reads or sets on
 * it is that of the original.
 * @param {Material} plain
 * @param {{pass: Pass, idName: string | undefined, uniforms: Record<string, import('three').IUniform>}} setup
 * @param {object} [settings] In place of the original's.
 * @returns {Material}
 */
export function viewOf(plain, { pass, idName, uniforms }, settings = {}) {
  const kindOf = () => (pass === 'solid' && plain.transparent ? 'blended' : pass);
  /** @type {Record<PropertyKey, any>} */
  const own = {
    ...settings,
    // three.js draws in the order of ids, which decides what shows where faces coincide.
    id: /** @type {any} */ (plain).id + ++views / 2 ** 24,
    uuid: `${plain.uuid}-${views}`,
    _listeners: undefined,
    customProgramCacheKey: () => `muster ${kindOf()} ${idName} ${plain.customProgramCacheKey()}`,
  };
  /** @type {(earlier: Material['onBeforeCompile']) => Material['onBeforeCompile']} */
  const after = (earlier) => (shader, renderer) => {
    earlier.call(plain, shader, renderer);
    shader.uniforms = { ...shader.uniforms, ...uniforms };
    if (shader.vertexShader.startsWith(MARK)) return;
    shader.vertexShader = patchVertexShader(shader.vertexShader, idName, kindOf());
    if (pass !== 'depth') shader.fragmentShader = patchFragmentShader(shader.fragmentShader, kindOf());
  };
  /** @param {string | symbol} key */
  const ownerOf = (key) => (Object.hasOwn(own, key) && key !== 'customProgramCacheKey' ? own : plain);
  const view = /** @type {Material} */ (
    new Proxy(
      {},
      {
        get: (_, key) => {
          if (key === 'onBeforeCompile') return after(plain.onBeforeCompile);
          return Reflect.get(Object.hasOwn(own, key) ? own : plain, key);
        },
        set: (_, key, value) => Reflect.set(ownerOf(key), key, value),
        has: (_, key) => key in plain,
        ownKeys: () => Reflect.ownKeys(plain),
        getPrototypeOf: () => Reflect.getPrototypeOf(plain),
        getOwnPropertyDescriptor: (_, key) => {
          const found = Reflect.getOwnPropertyDescriptor(plain, key);
          return found && { ...found, configurable: true };
        },
      },
    )
  );
  plainMaterials.set(view, plain);
  return view;
}
