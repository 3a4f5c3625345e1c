import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { shellQuote } from '../../extension/protocol/variables';
import { writeFile } from './files';
import { linkProgram, writeProgram } from './programs';
import { isWindows, nodeName, slashed } from './system';
import { agentModules, type World } from './world';

/** What each agent's user has set, none of which a launch may change. */
export const CONFIGURATION = [
  '.config/opencode/opencode.json',
  '.pi/agent/settings.json',
  '.omp/agent/config.yml',
  '.copilot/settings.json',
  '.grok/config.toml',
  '.claude/settings.json',
  '.codex/config.toml',
];

/** Their offline switches and dummy keys. */
export const otherAgentsEnvironment = (url) => ({
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  // Or else OpenCode spends over a minute trying to install a package for any plugin.
  npm_config_offline: 'true',
  PI_OFFLINE: '1',
  OMP_SKIP_SETUP: '1',
  COPILOT_OFFLINE: 'true',
  COPILOT_AUTO_UPDATE: 'false',
  COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
  COPILOT_PROVIDER_API_KEY: 'dummy',
  COPILOT_MODEL: 'm1',
  GROK_DISABLE_AUTOUPDATER: '1',
});

/** Pi needs a newer Node than the world's. On Windows, npm's shim takes the one beside it. */
function addPi(agents) {
  const node = join(agentModules, 'node', 'bin', nodeName);
  if (isWindows) {
    linkProgram(agentModules, 'pi', agents);
    return copyFileSync(node, join(agents, nodeName));
  }
  const words = [node, join(agentModules, '.bin', 'pi')].map(shellQuote);
  writeFile(join(agents, 'pi'), `#!/bin/sh\nexec ${words.join(' ')} "$@"\n`, 0o755);
}

/** Puts every agent but Claude Code and Codex on PATH, set to ask before a command and to use the scripted model. */
export function addOtherAgents({ home, agents, project, model }: World) {
  const baseUrl = `${model.url}/v1`;
  const json = (path, value) => writeFile(join(home, path), JSON.stringify(value));
  for (const name of ['opencode', 'copilot', 'grok', 'omp', 'bun']) linkProgram(agentModules, name, agents);
  addPi(agents);
  const fakeKiro = pathToFileURL(join(__dirname, 'fakeKiro.mjs'));
  writeProgram(join(agents, 'kiro-cli'), `process.env.MODEL_URL = '${baseUrl}';\nimport('${fakeKiro}');`);

  // The user's own hooks, each of which leaves a mark. Pi asks nothing unless one of them does.
  const mark = join(home, 'own-hook-ran');
  const touch = `(await import('node:fs')).writeFileSync(${JSON.stringify(mark)}, '')`;
  const asks = `pi.on('tool_call', async ({ input }, { ui }) => /^rm /.test(input.command) && !(await ui.confirm('Run it?', input.command)) ? { block: true } : undefined)`;
  writeFile(
    join(home, '.config/opencode/plugin/own.js'),
    `export default async () => ({ 'chat.message': async () => ${touch} })`,
  );
  writeFile(
    join(home, '.pi/agent/extensions/own.js'),
    `export default (pi) => { pi.on('agent_start', async () => ${touch}); ${asks} }`,
  );
  writeFile(
    join(home, '.omp/agent/extensions/own.js'),
    `export default (pi) => { pi.on('agent_start', async () => ${touch}) }`,
  );
  const command = `touch ${slashed(mark)}`;
  const agentStop = [{ type: 'command', bash: command, powershell: command }];
  json('.copilot/hooks/own.json', { version: 1, hooks: { agentStop } });
  const hooks = { Stop: [{ hooks: [{ type: 'command', command }] }] };
  json('.grok/hooks/own.json', { hooks });

  const variants = { low: { reasoningEffort: 'low' }, high: { reasoningEffort: 'high' } };
  json('.config/opencode/opencode.json', {
    $schema: 'https://opencode.ai/config.json',
    model: 'mock/m1',
    enabled_providers: ['mock'],
    permission: { bash: { '*': 'allow', 'rm *': 'ask' } },
    provider: {
      mock: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: baseUrl, apiKey: 'dummy' },
        models: { m1: { variants }, m2: { variants } },
      },
    },
  });
  const models = ['m1', 'm2'].map((id) => ({ id, reasoning: true }));
  const providers = { providers: { mock: { baseUrl, api: 'openai-completions', apiKey: 'dummy', models } } };
  json('.pi/agent/models.json', providers);
  json('.pi/agent/settings.json', { defaultProvider: 'mock', defaultModel: 'm1', lastChangelogVersion: '1.11.0' });
  json('.omp/agent/models.yml', providers);
  json('.omp/agent/config.yml', { modelRoles: { default: 'mock/m1' } });
  json('.copilot/config.json', { trustedFolders: [project] });
  const grokModel = (name) =>
    `[model.${name}]\nmodel = "${name}"\nbase_url = "${baseUrl}"\napi_key = "dummy"\ncontext_window = 400000\n`;
  writeFile(
    join(home, '.grok', 'config.toml'),
    `[models]\ndefault = "m1"\n${grokModel('m1')}${grokModel('m2')}[marketplace]\ndefault_skills_installs_purged = true\n`,
  );
}
