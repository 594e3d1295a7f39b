// Opens an optimized file, and lets its objects be searched, coloured, isolated and dragged.
import { Objects } from 'muster-three';
import { Matrix4, Plane, Vector2, Vector3 } from 'three';
import { classify, textOf } from './legend.js';
import { Stage } from './stage.js';

/** @typedef {import('muster-three').SceneObject} SceneObject */

const MOST_RESULTS = 200;
const ALONE = { descendants: false };

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {(tag: string, text: string) => HTMLElement} */
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
/** @type {(id: string, entries: [string, string][]) => void} */
const fillList = (id, entries) =>
  element(id).replaceChildren(...entries.flatMap(([key, value]) => [make('dt', key), make('dd', value)]));
/** @param {SceneObject} object */
const nameOf = ({ name, meshName }) => textOf(name ?? meshName ?? '(no name)');

/** @type {Objects | undefined} */
let objects;
/** @type {SceneObject | undefined} */
let selected;
/** @type {Map<SceneObject, string>} */
let words = new Map();
let size = '';

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const stage = new Stage(canvas, (draws) => {
  if (objects)
    fillList('figures', [
      ['objects', words.size.toLocaleString('en')],
      ['draws', String(draws)],
      ['size', size],
    ]);
});

/** @type {(name: string, read: () => Promise<ArrayBuffer>) => Promise<void>} */
async function open(name, read) {
  element('status').textContent = `Loading ${name}…`;
  try {
    const bytes = await read();
    const loaded = await Objects.load(await stage.loader.parseAsync(bytes, ''));
    close();
    objects = loaded;
    size =
      bytes.byteLength < 1e6 ? `${Math.ceil(bytes.byteLength / 1e3)} kB` : `${(bytes.byteLength / 1e6).toFixed(1)} MB`;
  } catch (error) {
    element('status').textContent = `Cannot open ${name}: ${/** @type {Error} */ (error).message}`;
    return;
  }
  const { all, scene } = objects;
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  all.sort((a, b) => compare(nameOf(a), nameOf(b)));
  words = new Map(
    all.map((object) => [
      object,
      [nameOf(object), ...object.materials, ...Object.values(object.properties).map(textOf)].join('\n').toLowerCase(),
    ]),
  );
  const keys = new Set(all.flatMap(({ properties }) => Object.keys(properties)));
  element('property').replaceChildren(
    new Option('nothing', ''),
    new Option('material', 'material'),
    ...[...keys].sort().map((key) => new Option(key, `.${key}`)),
  );
  element('status').textContent = name;
  element('welcome').hidden = true;
  stage.scene.add(scene);
  reset();
}

function close() {
  objects?.dispose();
  objects?.scene.removeFromParent().traverse((/** @type {any} */ { geometry, material }) => {
    for (const part of [geometry, material, ...Object.values(material ?? {})]) part?.dispose?.();
  });
}

function reset() {
  if (!objects) return;
  element('search').value = element('property').value = '';
  objects.show(objects.all);
  objects.setMatrix(objects.all, null);
  colour();
  search();
  select();
  zoomTo(objects.all);
}

/** @param {SceneObject | SceneObject[] | undefined} some */
function zoomTo(some) {
  if (objects) stage.zoomTo(objects.boundsOf(some), objects.boundsOf(objects.all));
}

function colour() {
  const { value } = element('property');
  const all = objects?.all ?? [];
  const classes = value
    ? classify(all, (object) => (value === 'material' ? object.materials[0] : object.properties[value.slice(1)]))
    : [];
  if (!value) objects?.setColor(all, null);
  element('legend').replaceChildren(
    ...classes.map(({ label, color, objects: members }) => {
      objects?.setColor(members, color, ALONE);
      const item = make('li', label);
      item.style.setProperty('--color', color);
      return item;
    }),
  );
  stage.redraw();
}

/** @param {SceneObject[]} some */
function fadeAllBut(some) {
  objects?.setOpacity(objects.all, some.length === words.size ? 1 : 0.08);
  objects?.setOpacity(some, 1);
  stage.redraw();
}

function search() {
  const wanted = element('search').value.trim().toLowerCase();
  const found = [...words].flatMap(([object, text]) => (text.includes(wanted) ? object : []));
  element('count').textContent = wanted && `${found.length.toLocaleString('en')} found`;
  element('results').replaceChildren(
    ...found.slice(0, MOST_RESULTS).map((object) => {
      const [item, button] = [make('li', ''), make('button', nameOf(object))];
      button.addEventListener('click', () => {
        select(object);
        zoomTo(object);
      });
      item.append(button);
      return item;
    }),
  );
  fadeAllBut(found);
}

/**
 * @param {SceneObject} [object]
 * @param {{properties: Record<string, any>}[]} [features]
 */
function select(object, features = []) {
  selected = object;
  objects?.highlight(object, '#ff3d81');
  element('details').hidden = !object;
  element('name').textContent = object ? nameOf(object) : '';
  const records = object ? [object, ...features] : [];
  fillList(
    'properties',
    records.flatMap(({ properties }) => Object.entries(properties)).map(([key, value]) => [key, textOf(value)]),
  );
  stage.redraw();
}

/** @param {MouseEvent} event */
const hitAt = (event) => objects && stage.rayAt(event).intersectObject(objects.scene)[0];

const pressed = new Vector2();
/** @type {{plane: Plane, from: Vector3, start: Matrix4} | undefined} */
let drag;
// Captured, so that it comes before the orbit starts.
canvas.addEventListener(
  'pointerdown',
  (event) => {
    pressed.set(event.x, event.y);
    const hit = hitAt(event);
    if (!hit || !objects || !selected || objects.at(hit) !== selected) return;
    drag = {
      plane: new Plane(new Vector3(0, 1, 0), -hit.point.y),
      from: hit.point,
      start: objects.getMatrix(selected),
    };
    stage.controls.enabled = false;
  },
  { capture: true },
);
addEventListener('pointermove', (event) => {
  const to = drag && stage.rayAt(event).ray.intersectPlane(drag.plane, new Vector3());
  if (!drag || !to) return;
  objects?.setMatrix(selected, new Matrix4().makeTranslation(to.sub(drag.from)).multiply(drag.start));
  stage.redraw();
});
addEventListener('pointerup', () => {
  drag = undefined;
  stage.controls.enabled = true;
});
canvas.addEventListener('click', (event) => {
  if (pressed.distanceTo(new Vector2(event.x, event.y)) > 4) return;
  const hit = hitAt(event);
  select(objects?.at(hit), hit && objects?.featuresAt(hit));
});

element('isolate').addEventListener('click', () => {
  objects?.hide(objects.all);
  objects?.show(selected);
  stage.redraw();
});
element('hide').addEventListener('click', () => {
  objects?.hide(selected);
  select();
});
element('zoom').addEventListener('click', () => zoomTo(selected));
element('reset').addEventListener('click', reset);
element('property').addEventListener('change', colour);
element('search').addEventListener('input', search);

/** @param {FileList | null | undefined} files */
const openFirst = (files) => files?.[0] && open(files[0].name, () => files[0].arrayBuffer());
element('file').addEventListener('change', () => openFirst(element('file').files));
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  event.preventDefault();
  openFirst(event.dataTransfer?.files);
});
