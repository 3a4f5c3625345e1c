import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { commands } from '../../extension/commands';
import { toolListing } from '../../extension/commands/tools';
import { withCodegraph } from '../support/knowledge';
import { connectMcp } from '../support/mcp';
import { connectWindow } from '../support/window';
import { type World } from '../support/world';
import { fillWorld, SCALES } from './corpus';
import { inWorld, percentile, reportScales, timed } from './measure';

const ROUNDS = 5;

/** Runs each command and tool once, in an order in which each finds what it needs. */
async function useEverything(world: World, shell, mcp, window, times: Map<string, number[]>) {
  async function time(name, work) {
    let result;
    times.set(name, [...(times.get(name) ?? []), await timed(async () => (result = await work()))]);
    return result;
  }
  const v = (line, ...args) => {
    const [name, ...words] = line.split(' ');
    return time(line, () => shell.json(name, [...words, ...args]));
  };
  const vela = (line, ...args) =>
    time(`vela ${line}`, () => world.velaJson([...line.split(' '), ...args], withCodegraph(world)));
  const tool = (name, input) => time(`MCP ${name}`, () => mcp.call(name, input));
  const shown = async (running) => (await Promise.all([running, window.answerNext()]))[0];
  const stop = (id) => world.velaJson(['sessions', 'stop', id, '--tree']);
  const atRest = (id) => shell.reaches(id, { state: 'waiting', queued: 0 });
  const name = randomUUID().slice(0, 8);

  await v('vstat');
  await tool('stat', {});
  await vela('sessions list');
  await tool('sessions', { action: 'list' });
  await v('vsearch', 'return value');
  await tool('search', { query: 'return value' });
  await v('vrun', name, 'true');
  await tool('bash', { command: 'true' });
  await mcp.call('bash', { command: 'sleep 60', label: `long-${name}`, background: true });
  await tool('bash_output', { label: `long-${name}` });
  await tool('bash_kill', { label: `long-${name}` });
  await shown(v('vopen', 'part0/file0.ts'));
  await shown(tool('open', { targets: ['part0/file0.ts'] }));
  await time('vela shell', async () => assert.equal((await world.vela(['shell', '--', 'true'])).code, 0));
  await vela('import');
  await vela('backup', join(world.folder, `${name}.db`));
  await vela('doctor');
  for (const verb of ['install', 'status', 'remove']) await vela(`skills ${verb}`);

  const { id } = (await v('vspawn', '--yes', '--view', 'chat', 'hello')).session;
  await atRest(id);
  await v('vtell', id, 'again');
  await atRest(id);
  await tool('tell', { session: id, message: 'once more' });
  await shell.answer(id, /once more/);
  await v('vrefer', id);
  await tool('refer', { session: id });
  await v('vrefer --ask', 'What was said?', id);
  await vela('sessions export', id);
  await vela('sessions rename', id, name);
  await shown(vela('sessions switch', id));
  await stop((await vela('sessions fork', id)).session.id);
  await vela('sessions view', id, 'terminal');
  await atRest(id);
  await vela('sessions stop', id);
  await vela('continue', id);
  await atRest(id);
  await stop(id);
  await vela('kb review', id);
  for (const verb of ['archive', 'restore', 'delete', 'erase']) await vela(`sessions ${verb}`, id);
  await stop((await vela('new', 'hello')).session.id);
  await tool('spawn', { task: 'hello', name: `tool ${name}`, yes: true });
  await stop(`tool ${name}`);

  const { session, worktree } = await v('vspawn-tree', '--yes', `Task ${name}`);
  await stop(session.id);
  world.commit({ [`${name}.txt`]: 'new\n' }, worktree.path);
  await vela('worktrees list');
  for (const verb of ['changes', 'merge', 'delete', 'recreate']) await vela(`worktrees ${verb}`, worktree.branch);
  const flow = await v('vspawn --plan-execute', '--yes', `Plan ${name}`);
  await v('vflow status', flow.workflowId);
  await tool('flow', { action: 'status', id: flow.workflowId });
  await v('vflow stop', flow.workflowId);
  await stop(flow.session.id);

  await vela('schedule add', '@yearly', 'hello', '--name', name);
  await vela('schedule list');
  await tool('schedule', { action: 'list' });
  await stop((await vela('schedule run', name)).session.id);
  await vela('schedule remove', name);

  await vela('kb enable');
  const { vault } = await vela('kb add-vault', join(world.home, 'vault'));
  const { memory } = await vela('kb remember', `Decision ${name}\nThe queue is SQLite.`);
  await vela('kb status');
  await v('vkb search', 'value7');
  await v('vkb callers', 'value7');
  await tool('kb', { query: 'callers', args: ['value7'] });
  await vela('kb forget', memory.id);
  await vela('kb remove-vault', vault.id);
  await vela('kb disable');
}

export async function everything() {
  const medians = [];
  for (const scale of SCALES)
    await inWorld(async (world) => {
      const shell = await world.shell();
      await world.configure();
      await fillWorld(world, scale);
      const [mcp, window] = [await connectMcp(world, shell.env), await connectWindow(world)];
      const times = new Map<string, number[]>();
      for (let round = 0; round < ROUNDS; round++) await useEverything(world, shell, mcp, window, times);
      times.set('vela stop', [await timed(() => world.velaJson(['stop']))]);
      medians.push(new Map([...times].map(([name, each]) => [name, percentile(each, 0.5)])));
    });
  const timedNames = [...medians[0].keys()];
  const all = [...commands.map(({ name }) => name), ...toolListing().map(({ name }) => `MCP ${name}`)];
  const untimed = all.filter((name) => !timedNames.some((each) => `${each} `.startsWith(`${name} `)));
  assert.deepEqual(untimed, [], 'these are not in the benchmark');
  for (const name of timedNames.sort())
    reportScales(
      `\`${name}\``,
      medians.map((each) => each.get(name)),
    );
}
