import js from '@eslint/js';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  js.configs.recommended,
  {
    rules: {
      'no-undef': 'off', // TypeScript checks that, and knows the browser's names.
      'no-restricted-properties': ['error', ...markup.map((property) => ({ property, message: 'Texts must stay text.' }))],
      'no-eval': 'error',
      'no-nested-ternary': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      complexity: ['error', 16],
      curly: 'error',
      eqeqeq: 'error',
    },
  },
];
