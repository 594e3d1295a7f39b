export { Crowd } from './crowd.js';
export { Objects } from './objects.js';
export { ObjectTable } from './table.js';

/** @typedef {import('./object_table.js').SceneObject} SceneObject */
