import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { commands } from '../../extension/commands';
import { parseArguments } from '../../extension/commands/syntax';
import { USER_ONLY_SKILLS } from '../../extension/protocol/variables';
import { writeFile } from '../support/files';
import { addOtherAgents } from '../support/otherAgents';
import { until } from '../support/until';
import { root, useWorld } from '../support/world';

const folder = join(root, 'skills');
const SKILLS = readdirSync(folder);
const textOf = (name) => readFileSync(join(folder, name, 'SKILL.md'), 'utf8');
const bodyOf = (name) => JSON.stringify(textOf(name).split('---\n')[2].trim().slice(0, 80)).slice(1, -1);

suite('the skills', () => {
  const t = useWorld();
  const lastSent = () => JSON.stringify(t.world.model.requests.at(-1).body);
  const offered = () =>
    SKILLS.filter(
      (name) =>
        lastSent().includes(`${name}/SKILL.md`) ||
        lastSent().includes(parse(textOf(name).split('---')[1]).description.slice(0, 24)),
    );
  const FOR_MODELS = SKILLS.filter((name) => !USER_ONLY_SKILLS.includes(name));

  test('every command line in one parses, and the user-only ones are marked for Claude Code and Codex', () => {
    const names = commands.map(({ name }) => name).filter((name) => !name.includes(' '));
    // The real shell splits each line, and a function in place of each command prints its words.
    const functions = [...names, 'git'].map((name) => `${name}() { printf '%s\\0' ${name} "$@"; echo; }`).join('\n');
    assert.equal(SKILLS.length, 10);
    for (const name of SKILLS) {
      const text = textOf(name);
      const [, block] = /```sh\n([^]*?)```/.exec(text);
      const inline = [...text.matchAll(/`(v[a-z-]+ [^`]+)`/g)]
        .map(([, line]) => line)
        .filter((line) => names.includes(line.split(' ')[0]));
      const calls = execFileSync('bash', ['-ec', [functions, block, ...inline].join('\n')], { encoding: 'utf8' })
        .split('\0\n')
        .filter(Boolean);
      assert.ok(calls.length > 0, name);
      for (const [program, ...args] of calls.map((call) => call.split('\0')))
        assert.ok(
          'input' in
            parseArguments(
              commands.find((each) => each.name === program),
              args,
            ),
          `${program} ${args.join(' ')}`,
        );
      const matter = parse(text.split('---')[1]);
      const policy = join(folder, name, 'agents', 'openai.yaml');
      const isUserOnly = USER_ONLY_SKILLS.includes(name);
      assert.deepEqual(
        [
          matter.name,
          matter['disable-model-invocation'] === true,
          existsSync(policy) && parse(readFileSync(policy, 'utf8')).policy.allow_implicit_invocation === false,
        ],
        [name, isUserOnly, isUserOnly],
      );
    }
  });

  for (const view of ['terminal', 'chat'])
    for (const [agent, typed, skill] of [
      ['claude', '/vask', 'vask'],
      ['codex', '$vsearch', 'vsearch'],
    ])
      test(`${agent} resolves ${typed} in its ${view}, and its model is not offered the user-only ones`, async () => {
        await t.shell.json('vspawn', ['--yes', `--${agent}`, '--view', view, '--wait', 'hello there']);
        assert.deepEqual([offered(), lastSent().includes(bodyOf(skill))], [FOR_MODELS, false]);
        await t.shell.spawn(agent, `${typed} retry policy`, ['--view', view]);
        await until('the skill to reach the model', () => lastSent().includes(bodyOf(skill)));
      });

  for (const agent of ['opencode', 'pi', 'omp', 'copilot', 'grok'])
    test(`${agent} is handed them for one launch`, async () => {
      addOtherAgents(t.world);
      await t.shell.json('vspawn', ['--yes', `--${agent}`, '--view', 'chat', '--wait', 'hello there']);
      assert.deepEqual(offered(), FOR_MODELS);
    });

  test('are installed, brought up to date and removed, and no file of the user is touched', async () => {
    const { world } = t;
    const [shared, claude] = ['.agents', '.claude'].map((home) => join(world.home, home, 'skills'));
    const others = async (verb) =>
      (await world.velaJson(['skills', verb])).skills
        .filter(({ state }) => state !== (verb === 'remove' ? 'missing' : 'installed'))
        .map(({ path, state }) => [path, state]);
    const theirs = writeFile(join(shared, 'vstat', 'SKILL.md'), 'my own');
    const foreign = [join(shared, 'vstat'), 'foreign'];
    assert.deepEqual(await others('install'), [foreign]);
    assert.deepEqual(
      [readFileSync(join(claude, 'vask', 'SKILL.md'), 'utf8'), existsSync(join(world.home, '.kiro'))],
      [textOf('vask'), false],
    );

    appendFileSync(join(claude, 'vrun', 'SKILL.md'), 'my addition');
    writeFile(join(claude, 'vopen', 'notes.md'), 'my notes');
    execFileSync('rm', [join(shared, 'vkb', 'agents', 'openai.yaml')]);
    const edited = [join(claude, 'vrun'), 'edited'];
    assert.deepEqual(await others('status'), [[join(shared, 'vkb'), 'outdated'], edited, foreign]);
    assert.deepEqual(await others('install'), [edited, foreign]);
    await others('remove');
    assert.deepEqual(
      [readdirSync(shared), readdirSync(claude), readdirSync(join(claude, 'vopen')), readFileSync(theirs, 'utf8')],
      [['vstat'], ['vopen', 'vrun'], ['notes.md'], 'my own'],
    );
  });
});
