import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { memoryMb } from '../bench/measure';
import { startEditor } from '../support/editor';
import { addOtherAgents } from '../support/otherAgents';
import { eventually, until } from '../support/until';
import { World } from '../support/world';
import { commandLine, faultsOf, mountSmallDisk } from './faults';

// Messages and jobs go to 50 sessions while things break. The seed fixes the order of faults, and not their timing.

const { values } = parseArgs({
  options: { seed: { type: 'string', default: '1' }, faults: { type: 'string', default: '40' } },
});
const SESSIONS = 50;
/** The rest are the stand-in for Kiro, since 50 real agents need more memory than a test may ask for. */
const REAL = ['claude', 'codex'];
const CALM_ROUNDS = 30;

const picker = (seed) => (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];

async function soak(world: World) {
  addOtherAgents(world);
  const settings = { 'vela.spawn.maxLive': SESSIONS, 'vela.notifications.when': 'never' };
  const editor = await startEditor(world, { settings });
  const windows = [await editor.openWindow(), await editor.openWindow()];
  for (const window of windows) await window.showSessions();
  const shell = await world.shell();
  const sessions = [];
  for (let index = 0; index < SESSIONS; index++)
    sessions.push((await shell.spawn(REAL[index] ?? 'kiro', `task ${index}`, ['--view', 'chat', '--wait'])).id);
  console.log(`${SESSIONS} sessions and ${windows.length} windows are up.`);

  const [letters, jobs, killed] = [[], [], []];
  const tell = ({ to, id, text }) => shell.run('vtell', [to, '--json', '--message-id', id, text]);
  const refusals = new Set();
  let isOver = false;
  async function write(sender) {
    const pick = picker(sender + 1);
    for (let count = 0; !isOver; count++) {
      const letter = {
        to: pick(sessions),
        id: `msg-${randomUUID()}`,
        text: `letter ${sender} ${count}`,
        isAcknowledged: false,
      };
      letters.push(letter);
      const { code, err } = await tell(letter);
      letter.isAcknowledged = code === 0;
      if (code !== 0) refusals.add(err.trim().split('\n').at(-1).replace(/\d+/g, 'N'));
    }
  }
  async function work() {
    for (let count = 0; !isOver; count++, await sleep(1000)) {
      const label = `job${count}`;
      if ((await shell.run('vrun', ['--background', label, 'sh', '-c', 'sleep 4; exit 7'])).code === 0)
        jobs.push(label);
    }
  }
  async function breakThings() {
    const pick = picker(Number(values.seed));
    const faults = faultsOf(world, windows, picker(Number(values.seed)), (line) => killed.push(line));
    const names = Object.keys(faults);
    try {
      // Each at least once.
      for (let count = 0; count < Number(values.faults); count++, await sleep(1500)) {
        const name = names[count] ?? pick(names);
        console.log(`${count + 1}. ${name}`);
        await faults[name]();
      }
    } finally {
      isOver = true;
    }
  }
  await Promise.all([write(0), write(1), write(2), work(), breakThings()]);

  const round = async (text) => {
    for (const id of sessions)
      assert.equal((await shell.json('vtell', [id, '--wait', '--timeout', '90', text])).reply, `Reply: ${text}`);
  };
  await round('the last one');
  const counts = { arrived: 0, refused: 0, 'reported as not delivered': 0 };
  for (const id of sessions) {
    await shell.answer(id, /the last one/);
    const told = (await shell.json('vrefer', [id])).messages.flatMap(({ role, text }) =>
      role === 'user' ? text.trim() : [],
    );
    assert.deepEqual(told, [...new Set(told)], 'a message came twice');
    const own = letters.filter(({ to }) => to === id);
    for (const sender of [0, 1, 2]) {
      const ofSender = (text) => text.startsWith(`letter ${sender} `);
      const sent = own.map(({ text }) => text).filter((text) => ofSender(text) && told.includes(text));
      assert.deepEqual(told.filter(ofSender), sent, 'messages changed places');
    }
    for (const letter of own) {
      const outcome = told.includes(letter.text)
        ? 'arrived'
        : letter.isAcknowledged
          ? 'reported as not delivered'
          : 'refused';
      counts[outcome]++;
      if (outcome !== 'reported as not delivered') continue;
      const { out, err } = await tell(letter);
      assert.match(out + err, /not delivered/, `${letter.text} was lost: ${out}${err}`);
    }
  }
  const ended = (pattern) => killed.filter((line) => pattern.test(line)).length;
  assert.ok(counts['reported as not delivered'] <= ended(/runner|Kiro/), 'more failed than agents were killed');
  const states = [];
  for (const label of jobs) {
    const { state, exitCode } = JSON.parse(
      (await shell.run('vrun', ['--json', '--output', label, '--wait', '60'])).out,
    );
    assert.ok(state === 'lost' || (state === 'exited' && exitCode === 7), `${label} is ${state} with ${exitCode}`);
    states.push(state);
  }
  const lost = states.filter((state) => state === 'lost').length;
  assert.ok(lost <= ended(/supervisor/), `${lost} jobs are lost, more than supervisors were killed`);
  console.log('Refusals:', [...refusals]);
  console.log('Messages:', counts, `\nJobs: ${jobs.length}, of which ${lost} lost with their supervisor.`);

  const pid = await world.serverPid();
  const usage = () => ({ megabytes: Math.round(memoryMb(pid)), descriptors: readdirSync(`/proc/${pid}/fd`).length });
  const marks = [];
  for (let count = 1; count <= CALM_ROUNDS; count++) {
    await round(`calm ${count}`);
    if (count % 10 === 0) marks.push(usage());
  }
  console.log(`The server after each ${10 * SESSIONS} more messages:`, marks);
  assert.ok(marks.at(-1).megabytes < marks[0].megabytes * 1.25, 'its memory grows');
  assert.ok(marks.at(-1).descriptors <= marks[0].descriptors + 10, 'its descriptors grow');

  for (const id of sessions) await world.velaJson(['sessions', 'stop', id]);
  await eventually(async () => {
    const left = (await world.processes()).map(({ pid }) => commandLine(pid));
    assert.deepEqual(
      left.filter((line) => /runner\.js|supervisor\.js|mcp\.js|fakeKiro|agents\/(claude|codex)|sleep\x004/.test(line)),
      [],
    );
  });
  await until('the tree', async () => (await windows[1].rows()).some((row) => /task \d+ \(stopped/.test(row)));

  const failures = world.log().match(/^\S.*(?=\n\s+at )/gm) ?? [];
  assert.deepEqual(
    failures.filter((line) => !/ENOSPC|disk is full/.test(line)),
    [],
  );
  console.log('Nothing was lost, doubled or left behind.');
}

void (async () => {
  const world = await World.create();
  const unmount = mountSmallDisk(world);
  try {
    await soak(world);
  } catch (error) {
    console.error(error, world.log().slice(-4000));
    process.exitCode = 1;
  }
  unmount();
  await world.close();
  process.exit();
})();
