import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { followChat } from '../support/chat';
import { writeFile } from '../support/files';
import { puppetSettings } from '../support/puppet';
import { posixSuite, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld } from '../support/world';

suite('who needs a person', () => {
  const t = useWorld();

  test('a session is unread, and notified once, only if nobody was looking', async () => {
    const away = await connectWindow(t.world, { folders: [t.world.project] });
    const here = await connectWindow(t.world, { focused: true });
    const { id } = await t.shell.spawn('claude', 'hold: first', ['--view', 'chat']);
    await t.shell.reaches(id, { state: 'working' });
    await t.shell.json('vtell', [id, 'second']);
    t.world.model.release('first');
    await t.shell.reaches(id, { state: 'waiting', unread: true });
    const notified = () => here.notices().map(({ session }) => session.turn);
    await eventually(() => assert.deepEqual([notified(), away.notices()], [['waiting'], []]));

    await away.update({ visible: [id] });
    await t.shell.reaches(id, { unread: true });
    await here.update({ visible: [id] });
    await t.shell.reaches(id, { unread: false });
    await t.shell.json('vtell', [id, '--wait', 'seen']);
    await t.shell.reaches(id, { state: 'waiting', unread: false });
    await here.update({ visible: [] });
    await t.shell.json('vtell', [id, 'approve: touch x']);
    await t.shell.reaches(id, { state: 'asking', unread: true });
    await eventually(() => assert.deepEqual(notified(), ['waiting', 'asking']));
  });

  test('a terminal without the keyboard gets an escape code, and one with it reads the session', async () => {
    const { id } = await t.shell.spawn('codex', 'hello there', ['--wait']);
    await t.shell.reaches(id, { unread: true });
    const terminal = t.world.terminal(['continue', id]);
    await terminal.shows('Reply: hello there');
    terminal.type('\x1b[I');
    await t.shell.reaches(id, { unread: false });
    await t.shell.json('vtell', [id, '--wait', 'watched']);
    await terminal.shows('Reply: watched');
    terminal.type('\x1b[O');
    await t.shell.json('vtell', [id, 'hold: away']);
    await terminal.shows('Holding away');
    t.world.model.release('away');
    await t.shell.reaches(id, { unread: true });
    await eventually(() => assert.equal(terminal.raw().split('\x1b]9;“hello there” has finished.\x07').length, 2));
  });

  test("an agent that no tab shows yet is told the colours of its window's theme", async () => {
    const answer = join(t.world.folder, 'answer');
    const ask = `stdout.write('\\x1b]11;?\\x07');
      stdin.on('data', (chunk) => require('fs').appendFileSync('${slashed(answer)}', chunk));`;
    await t.world.configure({ agents: puppetSettings(t.world, ask) });
    await connectWindow(t.world, { folders: [t.world.project], hasLightTheme: true });
    await t.shell.spawn('claude', 'hello');
    await eventually(() => assert.equal(readFileSync(answer, 'utf8').slice(0, 23), '\x1b]11;rgb:ffff/ffff/ffff'));
  });

  test('an idle agent is stopped unless it is shown, asks or has background work, and a message resumes it', async () => {
    await t.world.configure({ sessions: { idleMinutes: 0.05 } });
    const spawn = (task, view, agent = 'claude') => t.shell.spawn(agent, task, ['--view', view]);
    const shown = await spawn('hold: shown', 'chat');
    const chat = await followChat(t.world, shown.id);
    t.world.model.release('shown');
    const kept = [shown, await spawn('approve: touch x', 'chat')];
    for (const view of ['terminal', 'chat']) kept.push(await spawn('background: sleep 600', view));
    for (const { id } of kept.slice(2)) await t.shell.reaches(id, { state: 'waiting' });
    const idle = [await spawn('hello there', 'terminal', 'codex'), await spawn('hello there', 'chat')];
    for (const { id } of idle)
      await t.shell.reaches(id, { live: false, reason: 'stopped', detail: 'idle for 0.05 minutes' });
    for (const { id } of kept) assert.equal((await t.shell.status(id)).live, true);
    chat.close();
    await t.shell.reaches(shown.id, { live: false });
    assert.equal((await t.shell.json('vtell', [idle[0].id, '--wait', 'back again'])).reply, 'Reply: back again');
  });
});

posixSuite('an agent that is typed into a terminal', () => {
  const t = useWorld();
  const bash = (script) =>
    t.world.program('bash', ['-c', script], {
      env: { ...t.shell.env, PATH: `${t.world.paths.standIns}:${t.shell.env.PATH}` },
    });
  const agents = async () => (await t.shell.json('vstat')).sessions.filter(({ agent, live }) => agent && live);

  for (const [agent, resume] of [
    ['claude', '--continue'],
    ['codex', 'resume --last'],
  ])
    test(`becomes a full session there: ${agent}`, async () => {
      await t.world.configure({ terminal: { hostTypedAgents: true } });
      const first = bash(`${agent} --model sonnet "hello there"`);
      await first.shows('Reply: hello there');
      const [{ id, parentId }] = await agents();
      assert.deepEqual([parentId, t.world.model.requests.at(-1).body.model.includes('sonnet')], [t.shell.id, true]);
      const { conversationId } = await t.shell.reaches(id, { state: 'waiting' });
      await t.shell.json('vtell', [id, '--wait', 'a report']);
      await first.shows('Reply: a report');
      await t.world.velaJson(['sessions', 'stop', id]);
      assert.equal(await first.exited(), 0);

      await bash(`${agent} ${resume}`).shows('Reply: a report');
      const [again] = await agents();
      await t.shell.json('vtell', [again.id, '--wait', 'once more']);
      await t.shell.reaches(again.id, { conversationId });
    });

  test('runs untouched in every other use, and when hosting is off', async () => {
    await t.world.configure({ terminal: { hostTypedAgents: true } });
    const terminal = bash(
      'claude --version; claude -p "printed"; codex exec "executed"; codex login status; claude "piped" | cat; claude mcp list; echo "ended"',
    );
    await terminal.shows(
      /\(Claude Code\)[^]*Reply: printed[^]*Reply: executed[^]*Not logged in[^]*Reply: piped[^]*No MCP[^]*ended/,
    );

    await t.world.configure();
    const seen = join(t.world.folder, 'seen');
    writeFile(
      join(t.world.folder, 'own', 'claude'),
      `#!/bin/sh\nprintf '%s|' "$@" "$VELA_LAUNCH" > ${seen}\nexit 7\n`,
      0o755,
    );
    const off = bash(`PATH=${t.world.paths.standIns}:${t.world.folder}/own:$PATH; claude 'two words' '' '*'`);
    assert.equal(await off.exited(), 7);
    await until('its arguments', () => readFileSync(seen, 'utf8') === 'two words||*||');
    assert.deepEqual(await agents(), []);
  });
});
