import { build, type BuildOptions, type Plugin } from 'esbuild';
import { createHash } from 'node:crypto';
import { chmod, cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { commands } from '../extension/commands';
import { helpOf } from '../extension/commands/syntax';
import { toolListing } from '../extension/commands/tools';
import { writePlugins } from './plugins';
import { root } from './programs';

const dist = join(root, 'dist');
const modules = join(root, 'node_modules');

/** Our plugins that run inside agents, and where each is looked for. */
const BRIDGES = {
  pi: 'bridges/pi',
  opencode: 'bridges/opencode',
  copilot: 'plugins/copilot/extensions/vela/extension',
};

/** node-pty loads its binaries, and on Windows its helpers, by relative path, so it stays a folder beside the bundles. */
const ptyBesideBundle: Plugin = {
  name: 'node-pty',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^node-pty$/ }, () => ({ path: './node-pty/lib/index.js', external: true })),
};

/** Left alone, each file would ask VS Code's loader for its API and copy all of it, which is a third of activation. */
const requiredOnce: Plugin = {
  name: 'required-once',
  setup(bundler) {
    const namespace = 'once';
    bundler.onResolve({ filter: /^(vscode$|node:)/ }, ({ path, kind, namespace: from }) =>
      from === namespace || kind !== 'import-statement' ? { path, external: true } : { path, namespace },
    );
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: `export * from '${path}'` }));
  },
};

/** Returns the files that went into the bundle. */
async function bundle(name: string, entry: string, options: BuildOptions = {}): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { [name]: entry },
    outdir: dist,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    plugins: [ptyBesideBundle],
    logLevel: 'warning',
    ...options,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

async function writeNotices(inputs: string[]): Promise<void> {
  const names = new Set([
    'node-pty',
    ...inputs.flatMap((input) => /^node_modules\/((?:.*node_modules\/)?(?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? []),
  ]);
  const notices: string[] = [];
  for (const name of [...names].sort()) {
    const folder = join(modules, name);
    const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
    const manifest = await readFile(join(folder, 'package.json'), 'utf8');
    const licence = file
      ? await readFile(join(folder, file), 'utf8')
      : `Licence: ${/"license": "(.*)"/.exec(manifest)?.[1]}`;
    notices.push(`${name}\n\n${licence.trim()}\n`);
  }
  await writeFile(join(dist, 'THIRD-PARTY-NOTICES.txt'), notices.join(`\n${'-'.repeat(80)}\n\n`));
}

/** Names the copy under the data folder, so that two builds never share one. */
async function writeBuildId(): Promise<void> {
  const hash = createHash('sha256');
  const entries = await readdir(dist, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  for (const file of files.sort()) hash.update(await readFile(file));
  await writeFile(join(dist, 'build-id'), hash.digest('hex').slice(0, 16));
}

export async function bundleAll(): Promise<void> {
  await rm(dist, { recursive: true, force: true });
  const inputs = await Promise.all([
    bundle('editor/extension', 'extension/editor/extension.ts', { plugins: [requiredOnce], external: ['./schemas'] }),
    bundle('editor/schemas', 'extension/editor/schemas.ts'),
    ...['conversation', 'search', 'approvals'].map((page) =>
      bundle(`editor/${page}`, `webview-ui/${page}.tsx`, {
        platform: 'browser',
        target: 'es2022',
        loader: { '.svg': 'dataurl' },
      }),
    ),
    bundle('runner', 'extension/runner/main.ts'),
    bundle('acp', 'extension/agents/acp/connection.ts'),
    ...Object.entries(BRIDGES).map(([agent, name]) =>
      bundle(name, `extension/agents/${agent}/bridge.ts`, {
        format: 'esm',
        outExtension: { '.js': '.mjs' },
        external: ['@github/copilot-sdk/extension'],
      }),
    ),
    bundle('supervisor', 'extension/supervisor/main.ts'),
    bundle('graph', 'extension/graph/main.ts'),
    bundle('markdown', 'extension/knowledge/markdown.ts'),
    bundle('client', 'cli/client.ts'),
    bundle('mcp', 'cli/mcp.ts'),
    bundle('hook', 'cli/hook.ts'),
    bundle('vela', 'cli/vela.ts', { banner: { js: '#!/usr/bin/env node' } }),
    // The SQLite package is an ES module that finds its .wasm by import.meta.url.
    bundle('server', 'extension/server/main.ts', {
      define: { 'import.meta.url': '__metaUrl' },
      banner: { js: '"use strict";const __metaUrl=require("node:url").pathToFileURL(__filename).href;' },
    }),
  ]);
  await chmod(join(dist, 'vela.js'), 0o755);
  await cp(join(modules, '@sqlite.org/sqlite-wasm/dist/sqlite3.wasm'), join(dist, 'sqlite3.wasm'));
  for (const part of ['lib', 'prebuilds'])
    await cp(join(modules, 'node-pty', part), join(dist, 'node-pty', part), {
      recursive: true,
      // The folder conpty is a console host of node-pty's own; we use the system's.
      filter: (path) => !/(\.(pdb|map|test\.js)|[\\/]conpty)$/.test(path),
    });
  await writePlugins(dist);
  // The data folder may lie under a package.json that makes every .js an ES module.
  await writeFile(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  const declared = commands.map((command) => [
    command.name,
    { summary: command.summary, help: helpOf(command), optionsComeFirst: command.optionsComeFirst },
  ]);
  await writeFile(join(dist, 'commands.json'), JSON.stringify(Object.fromEntries(declared)));
  await writeFile(join(dist, 'tools.json'), JSON.stringify(toolListing()));
  await writeNotices(inputs.flat());
  await writeBuildId();
}
