import { main, run } from './programs';
import { installAgents, offline, prepareEditor } from './rig';
import { buildVsix } from './vsix';

main(async () => {
  if (process.platform !== 'linux')
    throw new Error('The soak mounts a small disk and reads /proc, so it runs on Linux only.');
  await buildVsix();
  installAgents();
  const env = { ...process.env, ...(await prepareEditor()) };
  const soak = [process.execPath, '--import', 'tsx', 'test/soak/index.ts', ...process.argv.slice(2)];
  const [program = '', ...args] = offline(['unshare', '-rm', ...soak]);
  run(program, args, { env });
});
