import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** Each row of extension/ may import the rows before it. */
const ROWS = [
  ['platform'],
  ['protocol'],
  ['store', 'agents'],
  ['conversations'],
  ['sessions'],
  ['search', 'history', 'mailbox'],
  ['jobs', 'knowledge', 'schedules'],
  ['worktrees'],
  ['workflows'],
  ['spawning'],
  ['commands'],
  ['server'],
];
const FOLDERS = [...ROWS.flat(), 'runner', 'supervisor', 'graph', 'editor', 'cli', 'webview-ui'];

const MAY_IMPORT = {
  ...Object.fromEntries(ROWS.flatMap((row, index) => row.map((folder) => [folder, ROWS.slice(0, index).flat()]))),
  runner: ['platform', 'protocol', 'agents'],
  supervisor: ['platform', 'protocol'],
  graph: ['platform', 'protocol'],
  editor: ['platform', 'protocol'],
  cli: ['platform', 'protocol'],
  'webview-ui': ['platform', 'protocol'],
};

function importRules(folder) {
  const forbidden = FOLDERS.filter((other) => other !== folder && !MAY_IMPORT[folder].includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(extension/)?(${forbidden.join('|')})(/|$)`,
      message: 'See docs/architecture.md for what each part may know.',
    },
    ...(folder === 'agents'
      ? []
      : [{ regex: '/agents/[^/]+/', message: 'Reach an agent through the lists in agents/index.ts.' }]),
  ];
  const paths = folder === 'editor' ? [] : [{ name: 'vscode', message: 'Only extension/editor imports vscode.' }];
  return {
    files: [`{extension/,}${folder}/**/*.{ts,tsx}`],
    ignores: ['**/*.test.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns, paths }] },
  };
}

export default defineConfig(
  { ignores: ['dist', '.cache', 'test/rig'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ['{extension,cli,scripts,webview-ui}/**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      eqeqeq: 'error',
    },
  },
  FOLDERS.map(importRules),
  {
    files: ['test/**/*.ts', '**/*.test.ts'],
    rules: { '@typescript-eslint/no-explicit-any': 'off', 'no-control-regex': 'off' },
  },
);
