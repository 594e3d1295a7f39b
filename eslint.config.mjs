import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/', '.pixi/'] },
  js.configs.recommended,
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['examples/**/*.js', 'js/**/*.js', 'bench/*_page.js', 'tests/node/*_page.js'], languageOptions: { globals: globals.browser } },
];
