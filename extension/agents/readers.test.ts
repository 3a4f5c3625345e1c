import assert from 'node:assert/strict';
import fc from 'fast-check';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { holds } from '../../test/support/checks';
import { useCopies } from '../../test/support/copies';
import { writeFile } from '../../test/support/files';
import { claudeTranscript, jsonLines } from '../../test/support/transcripts';
import { codexReader } from './codex/read';
import { LongLine } from './longLine';

suite('reading transcripts', () => {
  const copies = useCopies();
  const follow = (agent, name, records) =>
    copies.follow(agent, writeFile(join(copies.folder, name), jsonLines(records)));

  test('a damaged line is counted and the rest is read; UTF-16 and an unknown format are named', async () => {
    const transcript = claudeTranscript(copies.folder, '/p').add('one\u2028line');
    appendFileSync(transcript.path, '{"type":"user","mess\n[1]\n');
    transcript.add({ answer: 'two' });
    const { messages, skipped } = await copies.follow('claude', transcript.path)();
    assert.deepEqual([messages, skipped], [['user: one\u2028line', 'assistant: two'], 2]);

    assert.match(
      (await copies.follow('claude', writeFile(join(copies.folder, 'cr.jsonl'), '{}\r{}\r'))()).problem,
      /CR alone/,
    );
    assert.match(
      (await follow('claude', 'new.jsonl', [{ event: 'said', words: 'hello' }])()).problem,
      /format is not one that we know/,
    );
    assert.match(
      (
        await copies.follow(
          'claude',
          writeFile(join(copies.folder, 'wide.jsonl'), Buffer.from('\ufeff{}\n', 'utf16le')),
        )()
      ).problem,
      /UTF-16/,
    );
  });

  test('our copy outlives a file that is emptied, garbled or deleted, and follows one that is rewritten', async () => {
    const { path } = claudeTranscript(copies.folder, '/p', { id: 'a' }).add('first', { answer: 'kept' });
    const read = copies.follow('claude', path);
    const { messages } = await read();
    for (const damage of [
      () => writeFileSync(path, ''),
      () => writeFileSync(path, 'junk\n'.repeat(500)),
      () => rmSync(path),
    ]) {
      damage();
      assert.deepEqual((await read()).messages, messages);
    }
    claudeTranscript(copies.folder, '/p', { id: 'a' }).add('rewritten', { answer: 'anew' }, 'and longer');
    assert.deepEqual((await read()).messages, ['user: rewritten', 'assistant: anew', 'user: and longer']);
  });

  test('a long result keeps its ends and says so, and image data is not kept', async () => {
    const image = { type: 'image', source: { type: 'base64', data: 'QUJD'.repeat(2_000_000) } };
    const output = `first ${'я"\n'.repeat(3_000_000)} last`;
    const { path } = claudeTranscript(copies.folder, '/p').add(
      [{ type: 'text', text: 'look' }, image],
      { run: 'cat big', output },
      `<img src="data:image/png;base64,${'QUJD'.repeat(99)}">`,
    );
    const { messages } = await copies.follow('claude', path)();
    assert.deepEqual([messages[0], messages[2]], ['user: look\n[image]', 'user: <img src="[image]">']);
    assert.match(
      messages[1],
      /^Bash: cat big => first [я"\n]+\[… the middle of this long result is left out …\][я"\n]+ last$/,
    );
    assert.ok(Buffer.byteLength(messages[1]) < 257 * 1024);
  });

  test('a long line stays JSON with the ends of its strings, wherever it is cut', () =>
    holds(
      fc.property(
        fc.string({ unit: fc.constantFrom(...'a"\\\nя😀\x01'), size: 'large' }),
        fc.integer({ min: 1, max: 50 }),
        (text, size) => {
          const bytes = Buffer.from(JSON.stringify({ text, after: 'whole' }));
          const line = new LongLine(16, Infinity);
          for (let at = 0; at < bytes.length; at += size) line.add(bytes.subarray(at, at + size));
          const kept = JSON.parse(line.finish());
          const [head, tail = ''] = kept.text.split(/\n\[… \d+ bytes left out …\]\n/);
          assert.ok(
            kept.after === 'whole' &&
              text.startsWith(head) &&
              text.endsWith(tail) &&
              (head === text || head !== kept.text),
          );
        },
      ),
    ));

  test("Codex's older records give each message once, without injected context or rolled-back turns", async () => {
    const event = (type, more) => ({ type: 'event_msg', payload: { type, ...more } });
    const item = (payload) => ({ type: 'response_item', payload });
    const said = (role, text) => ({ type: 'message', role, content: [{ type: 'input_text', text }] });
    const call = { type: 'function_call', name: 'shell', call_id: 'c', arguments: '{"command":["bash","-lc","ls"]}' };
    const output = { type: 'function_call_output', call_id: 'c', output: '{"output":"a.txt","metadata":{}}' };
    const context = said('user', '<environment_context><cwd>/p</cwd></environment_context>');
    const withEvents = [
      { type: 'session_meta', payload: { id: 'x', cwd: '/p' } },
      ...[
        item(context),
        item(said('user', 'list')),
        event('user_message', { message: 'list' }),
        item(call),
        item(output),
      ],
      ...[event('agent_message', { message: 'done' }), item(said('assistant', 'done'))],
      ...[
        event('user_message', { message: 'oops' }),
        event('agent_message', { message: 'oh' }),
        event('thread_rolled_back', { num_turns: 1 }),
      ],
    ];
    const bare = [
      { id: 'x', instructions: null },
      { record_type: 'state' },
      context,
      said('user', 'list'),
      call,
      output,
      said('assistant', 'done'),
    ];
    for (const [name, records] of Object.entries({ withEvents, bare }))
      assert.deepEqual((await follow('codex', name, records)()).messages, [
        'user: list',
        'shell: ls => a.txt',
        'assistant: done',
      ]);
  });

  test("a Codex thread's latest rollout is found, whichever day's folder holds it", async () => {
    // This id was made at 12:15 UTC on 2 January 2027.
    const [thread, rewind] = ['01a2d653-2a1c-70f1-999e-6b67b821c26d', '01a3d653-2a1c-70f1-999e-6b67b821c26d'];
    const untimed = '11111111-1111-4111-8111-111111111111';
    for (const [id, folder, name] of [
      [thread, 'sessions/2027/01/01', thread],
      [thread, 'sessions/2027/02/01', `${thread}_${rewind}`],
      [untimed, 'sessions/2025/05/01', untimed],
      [rewind.replace('6b', '7b'), 'archived_sessions', rewind.replace('6b', '7b')],
    ]) {
      const path = writeFile(join(copies.folder, folder, `rollout-2027-01-01T00-00-00-${name}.jsonl`), '');
      assert.equal(await codexReader.locate(copies.folder, id), path);
    }
    assert.equal(await codexReader.locate(copies.folder, thread.replace('6b', '8b')), undefined);
  });

  test("Pi's conversation is the path to its last entry, however the tree grew", async () => {
    const parentsOfEntries = fc
      .array(fc.nat(), { minLength: 1, maxLength: 8 })
      .map((picks) => picks.map((pick, index) => (pick % (index + 1)) - 1));
    let run = 0;
    await holds(
      fc.asyncProperty(parentsOfEntries, async (parents) => {
        const name = `tree ${run++}`;
        const read = follow('pi', name, [{ type: 'session', id: 's', cwd: '/p' }]);
        const pathTo = (index) => (index < 0 ? [] : [...pathTo(parents[index]), `user: entry ${index}`]);
        for (const [index, parent] of parents.entries()) {
          const entry = {
            type: 'message',
            id: `e${index}`,
            parentId: parent < 0 ? null : `e${parent}`,
            message: { role: 'user', content: `entry ${index}` },
          };
          appendFileSync(join(copies.folder, name), jsonLines([entry]));
          assert.deepEqual((await read()).messages, pathTo(index));
        }
      }),
      40,
    );
  });

  test("Grok's chunks join into one message, also across reads", async () => {
    const chunk = (text) => ({
      params: { update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } },
    });
    const read = follow('grok', 'updates.jsonl', [chunk('Hel'), chunk('lo, ')]);
    await read();
    appendFileSync(join(copies.folder, 'updates.jsonl'), jsonLines([chunk('world')]));
    assert.deepEqual((await read()).messages, ['assistant: Hello, world']);
  });

  test("an ACP call's input and output are kept, whichever update brings them", async () => {
    const said = (text) => [{ type: 'content', content: { type: 'text', text } }];
    const call = (toolCallId, rest) => ({
      params: { update: { sessionUpdate: 'tool_call', title: 'T', toolCallId, ...rest } },
    });
    const update = (id, rest) => call(id, { sessionUpdate: 'tool_call_update', ...rest });
    const read = follow('mine', 'own.jsonl', [
      call('a', { rawInput: { command: 'ls' }, status: 'completed', content: said('at once') }),
      call('b', { rawInput: {} }),
      update('b', { rawInput: { command: 'make' }, status: 'in_progress', content: said('meanwhile') }),
      update('b', { status: 'completed' }),
      call('c', { status: 'completed', content: [{ type: 'diff', path: 'f', oldText: 'old', newText: 'new' }] }),
    ]);
    assert.deepEqual((await read()).messages, ['T: ls => at once', 'T: make => meanwhile', 'T: f\n@@\n-old\n+new => ']);
  });

  test("both of Kiro's file formats read alike", async () => {
    const record = (kind, ...content) => ({ version: 'v1', kind, data: { content } });
    const text = (data) => ({ kind: 'text', data });
    const second = [
      record('Prompt', text('list')),
      record(
        'AssistantMessage',
        { kind: 'thinking', data: { text: 'hm' } },
        { kind: 'toolUse', data: { toolUseId: 't', name: 'shell', input: { command: 'ls' } } },
      ),
      record('ToolResults', { kind: 'toolResult', data: { toolUseId: 't', content: [text('a.txt')] } }),
      record('AssistantMessage', text('done')),
    ];
    const third = [
      { type: 'user', content: 'list' },
      { type: 'tool_call', toolCallId: 't', toolName: 'shell', args: { command: 'ls' } },
      { type: 'tool_result', toolCallId: 't', content: 'a.txt' },
      { type: 'assistant', content: 'done' },
      { type: 'turn_end' },
    ].map((payload) => ({ id: 'i', timestamp: '2026-06-01T00:00:00Z', payload }));
    for (const [name, records] of Object.entries({ second, third }))
      assert.deepEqual((await follow('kiro', name, records)()).messages, [
        'user: list',
        'shell: ls => a.txt',
        'assistant: done',
      ]);
  });
});
