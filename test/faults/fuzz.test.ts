import assert from 'node:assert/strict';
import fc from 'fast-check';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { commands } from '../../extension/commands';
import { methods } from '../../extension/protocol/methods';
import { SequenceSplitter, withoutQueries } from '../../extension/runner/outputFilter';
import { parseProgramStatus } from '../../extension/runner/programStatus';
import { holds } from '../support/checks';
import { useCopies } from '../support/copies';
import { writeFile } from '../support/files';
import { puppetSettings } from '../support/puppet';
import { claudeTranscript, jsonLines } from '../support/transcripts';
import { until } from '../support/until';
import { root, useWorld } from '../support/world';

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(null, '', -1, 1e308, '\0', '__proto__', [[]], {}),
);

/** Each object or array in a value, with one of its keys. */
const placesIn = (value) =>
  value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

const damage = fc.array(fc.tuple(fc.nat(), oddValue), { minLength: 1, maxLength: 30, size: 'max' });

function damaged(value, changes) {
  const copy = structuredClone(value);
  const places = placesIn(copy);
  for (const [at, replacement] of changes) places[at % places.length][0][places[at % places.length][1]] = replacement;
  return copy;
}

suite('fuzzing the transcript readers', () => {
  const copies = useCopies();

  for (const agent of ['claude', 'codex', 'pi', 'omp', 'copilot', 'grok'])
    test(`whatever values ${agent}'s records hold, reading goes on to the end`, () => {
      const folder = join(root, 'test', 'fixtures', agent);
      const transcripts = readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((name) => name.endsWith('.jsonl') && !/index|history/.test(name))
        .map((name) =>
          readFileSync(join(folder, name), 'utf8')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line)),
        );
      return holds(
        fc.asyncProperty(fc.constantFrom(...transcripts), damage, async (records, changes) => {
          const path = writeFile(join(copies.folder, `${randomUUID()}.jsonl`), jsonLines(damaged(records, changes)));
          const read = copies.follow(agent, path);
          const { problem, tokens } = await read();
          assert.ok(new Date(copies.conversations.get(read.number).lastAt).toJSON());
          assert.match(problem ?? 'none', /^none$|line|format|fork/);
          assert.ok(Number.isSafeInteger(tokens) && tokens >= 0, `${tokens} tokens`);
        }),
        60,
      );
    });

  test('a record that is nested 200,000 deep costs no other message', async () => {
    const transcript = claudeTranscript(copies.folder, '/p').add('before');
    const call = `{"type":"tool_use","id":"deep","name":"Deep","input":{"a":${nested(200_000)}}}`;
    appendFileSync(transcript.path, `{"type":"assistant","message":{"role":"assistant","content":[${call}]}}\n`);
    transcript.add('after');
    const { messages } = await copies.follow('claude', transcript.path)();
    assert.deepEqual([messages[0], messages.at(-1)], ['user: before', 'user: after']);
  });
});

suite('fuzzing the terminal filter', () => {
  const pieces = ['\x1b', '[', ']', 'P', '_', '\\', '\x07', '?', ';', '6', 'n', 'c', '7501', 'state=', ':', 'é', '\n'];

  test('any output passes whole, wherever it is cut', () =>
    holds(
      fc.property(fc.array(fc.string({ unit: fc.constantFrom(...pieces) })), (chunks) => {
        const splitter = new SequenceSplitter();
        // CAN ends any sequence.
        assert.equal([...chunks, '\x18'].map((chunk) => splitter.push(chunk)).join(''), `${chunks.join('')}\x18`);
      }),
    ));

  test('megabytes of a sequence that never ends are passed on, and are no status', () => {
    for (const opening of ['\x1b]7501;', '\x1b[', '\x1b]4;', '\x1bP+q', '\x1b_G']) {
      const output = opening + '1;'.repeat(2_500_000);
      assert.equal(withoutQueries(new SequenceSplitter().push(output)), output);
      assert.equal(parseProgramStatus(output), undefined);
    }
  });
});

suite('fuzzing the server', () => {
  const t = useWorld('all');
  let pid;
  /** Those that are left out end the server, or start other programs. */
  const FUZZED = commands.filter(({ name }) => !/^vela (stop|doctor|skills|backup|kb enable|kb review)/.test(name));
  const send = (path, body) =>
    new Promise<string>((resolve, reject) =>
      request({ socketPath: t.world.paths.serverSocket, method: 'POST', path }, (answer) => resolve(text(answer)))
        .on('error', reject)
        .end(body),
    );
  const requestFor = (command, args) => ({ id: randomUUID(), command, args, cwd: t.world.project, env: t.shell.env });
  const isOrderly = (answer) => {
    assert.match(answer, /"(type|result|error)":|^\{\}/);
    assert.equal(t.world.log().match(/^.*\n\s+at .*/m)?.[0], undefined);
  };

  suiteSetup(async () => {
    await t.world.configure({ agents: puppetSettings(t.world) });
    claudeTranscript(t.world.home, t.world.project).add('wombat', { answer: 'burrow' });
    await t.world.velaJson(['import']);
    pid = await t.world.serverPid();
  });
  teardown(async () => assert.equal(await t.world.serverPid(), pid));

  test('every command answers any arguments with a result or a named error', () => {
    const odd = [
      'wombat',
      '',
      '-',
      '--',
      '0',
      '-1',
      '1e99',
      '9'.repeat(30),
      '1:0',
      '@parent',
      '../..',
      '\0',
      '*',
      '"',
      '(',
      '%',
      '\ud800',
      'constructor',
      '__proto__',
      'status',
      'search',
      'note',
      'x'.repeat(5000),
    ];
    const lines = fc.constantFrom(...FUZZED).chain(({ name, parameters }) => {
      const options = Object.values(parameters).flatMap(({ syntax }) => /--[a-z-]+/.exec(syntax)?.[0] ?? []);
      const words = [...odd, ...options.filter((option) => !/wait|follow|yes|ask/.test(option))];
      return fc.tuple(fc.constant(name), fc.array(fc.constantFrom(...words), { maxLength: 4 }));
    });
    return holds(
      fc.asyncProperty(lines, async ([name, args]) =>
        isOrderly(await send('/v1/command', JSON.stringify(requestFor(name, args)))),
      ),
      1500,
    );
  });

  test('so does a request with any field replaced, and every method with any body', async () => {
    await holds(
      fc.asyncProperty(fc.nat(4), oddValue, async (at, value) => {
        const body = requestFor('vstat', ['--json']);
        isOrderly(await send('/v1/command', JSON.stringify({ ...body, [Object.keys(body)[at]]: value })));
      }),
    );
    const names = Object.keys(methods).filter((name) => name !== 'settings.put');
    const body = fc.dictionary(fc.constantFrom('id', 'session', 'from', 'query', 'project', 'text', 'limit'), oddValue);
    await holds(
      fc.asyncProperty(fc.constantFrom(...names), body, async (name, params) =>
        isOrderly(await send(`/v1/call/${name}`, JSON.stringify(params))),
      ),
      1000,
    );
  });

  test('deep nesting and huge queries are refused or answered, in bounded memory', async () => {
    const deep = `${JSON.stringify(requestFor('stat', [])).slice(0, -1)},"toolInput":{"session":${nested(1_000_000)}}}`;
    for (const body of [nested(3_000_000), deep]) isOrderly(await send('/v1/command', body));
    for (const query of ['(', 'NOT ', '"', 'a ', 'x', '你'].flatMap((piece) =>
      [12_000, 1e6].map((count) => `${piece.repeat(count)} wombat`),
    ))
      for (const [name, ...args] of [['vsearch'], ['vkb', 'memories']])
        isOrderly(await send('/v1/command', JSON.stringify(requestFor(name, [...args, query]))));
    if (process.platform === 'linux')
      assert.ok(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) < 700_000);
  });

  test("a sandbox's request folder answers any file", async () => {
    const { paths } = t.world;
    const { id } = await t.shell.spawn('claude', 'task');
    const contents = fc.oneof(
      fc.uint8Array(),
      fc.constant(nested(100_000)),
      damage.map((changes) =>
        JSON.stringify(damaged({ ...requestFor('vstat', ['--all']), env: { A: 'b' } }, changes.slice(0, 2))),
      ),
    );
    await holds(
      fc.asyncProperty(contents, async (content) => {
        const name = `${randomUUID()}.json`;
        const [file, reply] = [join(paths.requests(id), name), join(paths.replies(id), name)];
        renameSync(writeFile(`${file}.part`, content), file);
        isOrderly(
          await until('the reply', () => existsSync(reply) && /.*"exit".*\n/.exec(readFileSync(reply, 'utf8'))?.[0]),
        );
        renameSync(file, `${file}.done`);
      }),
      60,
    );
  });
});
