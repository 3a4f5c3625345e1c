import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import which from 'which';
import { main, root, run, succeeds, vsix } from './programs';
import { codeServerFolders, installCodeServer } from './rig';
import { buildVsix } from './vsix';

const DESKTOP_COMMANDS = [
  'code',
  'code-insiders',
  'codium',
  '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
];

/** npm's variables would reach every terminal and agent, and nvm refuses to run under one of them. */
const userEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD$|PORT$)/i.test(name)));

function serveOnLoopback(project: string): void {
  const { node, script } = installCodeServer();
  const folder = join(root, '.cache', 'code-server');
  const config = join(folder, 'config.yaml');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(config))
    writeFileSync(config, `auth: password\npassword: p${randomBytes(16).toString('hex')}\n`, { mode: 0o600 });
  const env = { ...userEnvironment(), EXTENSIONS_GALLERY: '{}' };
  const address = `127.0.0.1:${process.env.PORT ?? 8080}`;
  run(node, [script, ...codeServerFolders(folder), '--install-extension', vsix, '--force'], { env });
  console.log(`\nVS Code with Vela Sessions: http://${address}/?folder=${encodeURIComponent(project)}`);
  console.log(
    `Password: ${/^password: (.*)/m.exec(readFileSync(config, 'utf8'))?.[1]}\nCtrl+C ends it. PORT chooses another port.\n`,
  );
  // Its log, with harmless complaints about parts that were not built, would scroll the password away.
  const log = join(folder, 'code-server.log');
  const output = openSync(log, 'w');
  const args = [
    script,
    ...codeServerFolders(folder),
    '--bind-addr',
    address,
    '--disable-telemetry',
    '--disable-update-check',
    project,
  ];
  if (!succeeds(node, args, { env, stdio: ['ignore', output, output] }))
    throw new Error(`code-server has ended. See ${log}.`);
}

main(async () => {
  await buildVsix();
  const project = resolve(process.env.INIT_CWD ?? root, process.argv[2] ?? '.');
  const editor = DESKTOP_COMMANDS.map((command) => which.sync(command, { nothrow: true })).find(Boolean);
  if (!editor) return serveOnLoopback(project);
  run(editor, ['--install-extension', vsix, '--force'], { env: userEnvironment() });
  run(editor, [project], { env: userEnvironment() });
});
