import assert from 'node:assert/strict';
import spawn from 'cross-spawn';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { isAbsolute, join } from 'node:path';
import which from 'which';
import { Paths } from '../../extension/platform/paths';
import { call } from '../../extension/protocol/call';
import { linkToRunner } from '../../extension/protocol/runnerLink';
import { Settings } from '../../extension/protocol/settings';
import { scratchFolder, writeFile } from './files';
import { otherAgentsEnvironment } from './otherAgents';
import { linkProgram, runProgram } from './programs';
import { startScriptedModel } from './scriptedModel';
import { isWindows, nodeName, processFinder, slashed, systemEnvironment } from './system';
import { openTerminal } from './terminal';
import { eventually, until } from './until';

export const root = join(__dirname, '..', '..');
export const velaScript = join(root, 'dist', 'vela.js');
export const agentModules = join(root, 'test', 'rig', 'agents', 'node_modules');

/** Claude Code's own default has a model decide on permissions, which a scripted one cannot. */
export const AGENT_SETTINGS = { claude: { permissionMode: 'manual' } };

/** On Windows, Codex asks before every command until one is chosen. */
const CODEX_SANDBOX = isWindows ? 'windows.sandbox = "unelevated"\n' : '';

function jsonOf({ code, out, err }) {
  assert.equal(code, 0, err);
  return JSON.parse(out);
}

/** A user's machine built from nothing: a home, a repository, both agents on a scripted model, and dummy keys. */
export class World {
  readonly folder = scratchFolder();
  readonly home = join(this.folder, 'home');
  readonly bin = join(this.folder, 'bin');
  readonly node = join(this.bin, nodeName);
  /** Where the agents are, apart from `bin`, so that a test can take them off PATH. */
  readonly agents = join(this.folder, 'agents');
  readonly project = join(this.home, 'project');
  paths = new Paths(join(this.home, '.local', 'state', 'vela'));
  env: Record<string, string>;
  model: Awaited<ReturnType<typeof startScriptedModel>>;
  private readonly children = [];
  readonly processes = processFinder(this.folder, this.children);
  private readonly closers = [];

  static async create({ node = process.execPath } = {}) {
    const world = new World();
    const { home, bin, agents, project } = world;
    world.model = await startScriptedModel();
    for (const folder of [bin, agents, project]) fs.mkdirSync(folder, { recursive: true });
    (isWindows ? fs.copyFileSync : fs.symlinkSync)(node, world.node);
    for (const name of ['claude', 'codex']) linkProgram(agentModules, name, agents);
    world.env = {
      ...systemEnvironment(home, [agents, bin]),
      LANG: 'C.UTF-8',
      TERM: 'xterm-256color',
      TMPDIR: join(world.folder, 'tmp'),
      XDG_STATE_HOME: join(home, '.local', 'state'),
      ANTHROPIC_BASE_URL: world.model.url,
      ANTHROPIC_AUTH_TOKEN: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
      ...otherAgentsEnvironment(world.model.url),
      // Marks every process of this world, so that none is left behind and no other is touched.
      TEST_WORLD: world.folder,
      ...(process.platform !== 'linux' && { VELA_HOME: world.paths.home }),
    };
    fs.mkdirSync(world.env.TMPDIR);
    writeFile(
      join(home, '.gitconfig'),
      '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
    );
    world.git('init', '-q');
    world.configureAgents();
    return world;
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.project, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  }

  /** Writes files and commits them, in the project or in another checkout. */
  commit(files: Record<string, string>, folder = this.project) {
    for (const [name, text] of Object.entries(files)) writeFile(join(folder, name), text);
    this.git('-C', folder, 'add', '--', ...Object.keys(files));
    this.git('-C', folder, 'commit', '-qm', `Change ${Object.keys(files)[0]}`);
    return this.git('-C', folder, 'rev-parse', 'HEAD');
  }

  configureAgents({ trusted = [this.project], codex = '', claudeAllows = ['Bash(vspawn:*)'] } = {}) {
    const projects = Object.fromEntries(trusted.map((folder) => [slashed(folder), { hasTrustDialogAccepted: true }]));
    writeFile(join(this.home, '.claude.json'), JSON.stringify({ hasCompletedOnboarding: true, projects }));
    writeFile(join(this.home, '.claude', 'settings.json'), JSON.stringify({ permissions: { allow: claudeAllows } }));
    writeFile(
      join(this.home, '.codex', 'config.toml'),
      `model_provider = "scripted"\ncheck_for_update_on_startup = false\n${CODEX_SANDBOX}${codex}\n[analytics]\nenabled = false\n` +
        `[model_providers.scripted]\nname = "scripted"\nbase_url = "${this.model.url}/v1"\nwire_api = "responses"\n` +
        trusted.map((folder) => `[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`).join(''),
    );
  }

  vela(args, { env = {}, ...options }: any = {}) {
    return runProgram(this.node, [velaScript, ...args], {
      cwd: this.project,
      env: { ...this.env, ...env },
      ...options,
    });
  }

  async velaJson(args, options?) {
    return jsonOf(await this.vela([...args, '--json'], options));
  }

  call(method, params = {}): Promise<any> {
    return call({ paths: this.paths, startOnDemand: false }, method, params);
  }

  async configure(settings = {}) {
    await this.call('settings.put', Settings.parse({ agents: AGENT_SETTINGS, ...settings }));
  }

  /** Starts a program that ends with the world. */
  start(program, args, options = {}) {
    const child = spawn(program, args, { cwd: this.project, env: this.env, ...options });
    this.children.push(child);
    this.closers.push(() => child.kill('SIGKILL'));
    return child;
  }

  /** A plain session that stays open, in which commands are run through their shims. */
  async shell(name = 'Test shell', { env: extra = {}, cwd = this.project } = {}) {
    const script = 'console.log(JSON.stringify(process.env)); process.stdin.resume()';
    const child = this.start(this.node, [velaScript, 'shell', '--name', name, '--', 'node', '-e', script], {
      cwd,
      env: { ...this.env, ...extra },
    });
    let printed = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (printed += chunk));
    const env = await until('the shell session', () => JSON.parse(printed));
    const run = (command, args = [], options: any = {}) =>
      runProgram(command, args, { cwd, ...options, env: { ...env, ...options.env } });
    const json = async (command, args = [], options?) => jsonOf(await run(command, ['--json', ...args], options));
    const status = async (id) => (await json('vstat', [id])).sessions.find((session) => session.id === id);
    return {
      id: env.VELA_SESSION as string,
      env,
      run,
      json,
      status,
      exit: () => child.stdin.end(),
      spawn: async (agent, task, args = [], options?) =>
        (await json('vspawn', ['--yes', `--${agent}`, ...args, '--', task], options)).session,
      /** Waits until the session's status has these values. */
      reaches: async (id, expected) => {
        let session;
        await eventually(async () => {
          session = await status(id);
          assert.deepEqual(
            Object.fromEntries(Object.keys(expected).map((key) => [key, session[key]])),
            expected,
            JSON.stringify(session),
          );
        });
        return session;
      },
      /** Waits for an answer in the session's conversation, and returns it. */
      answer: (id, pattern = /./) =>
        until(`an answer like ${pattern}`, async () => {
          const { messages } = await json('vrefer', [id]);
          const found = messages.findLast(({ role, text }) => role === 'assistant' && pattern.test(text));
          return found?.text ?? Promise.reject(new Error(JSON.stringify(messages)));
        }),
    };
  }

  /** `vela` in a terminal. */
  terminal(args, options?) {
    return this.program(this.node, [velaScript, ...args], options);
  }

  program(program, args, options: any = {}) {
    // Windows starts no script by itself, and node-pty looks for no extension.
    if (isWindows && !isAbsolute(program))
      [program, args] = [which.sync('bash', { path: this.env.PATH }), ['-c', 'exec "$0" "$@"', program, ...args]];
    const terminal = openTerminal(program, args, {
      cwd: this.project,
      ...options,
      env: { ...this.env, ...options.env },
    });
    this.children.push(terminal);
    this.closers.push(terminal.close);
    return terminal;
  }

  onClose(closer) {
    this.closers.push(closer);
  }

  /** Returns the agent's environment, which is asked for last, and so shows that the runner has read these. */
  async toRunner(session, ...messages) {
    const { socket } = await this.call('sessions.peek', { session });
    let env;
    const link = await linkToRunner(this.paths, socket, (message) => {
      if (message.type !== 'environment') return;
      env = message.env;
      link.close();
    });
    for (const message of [...messages, { type: 'environment' }]) link.send(message);
    await link.closed;
    return env;
  }

  /** What makes a command count as this agent's own. */
  async identityOf(session) {
    const { VELA_SESSION, VELA_TOKEN } = await this.toRunner(session);
    return { VELA_SESSION, VELA_TOKEN };
  }

  async serverPid() {
    return (await this.call('server.info')).pid;
  }

  log() {
    return fs.existsSync(this.paths.log) ? fs.readFileSync(this.paths.log, 'utf8') : '';
  }

  async close() {
    const log = this.log();
    if (isWindows) await this.processes(); // while their parents, by which Windows knows them, are still there
    for (const closer of this.closers.reverse()) await closer();
    await until("the world's processes to end", async () => {
      const left = await this.processes();
      for (const { pid } of left) killIfAlive(pid);
      return left.length === 0;
    });
    this.model.close();
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    assert.doesNotMatch(log, /^\s+at /m, 'the server or a runner logged a failure');
  }
}

export function killIfAlive(pid, signal = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export type Shell = Awaited<ReturnType<World['shell']>>;

/** A fresh world and a shell session in it, for each test of the suite, or for all of them. */
export function useWorld(scope: 'each' | 'all' = 'each') {
  const current = {} as { world: World; shell: Shell };
  (scope === 'each' ? setup : suiteSetup)(async () => {
    current.world = await World.create();
    current.shell = await current.world.shell();
    await current.world.configure();
  });
  (scope === 'each' ? teardown : suiteTeardown)(() => current.world.close());
  return current;
}
