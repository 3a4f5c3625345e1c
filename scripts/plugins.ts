import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { VERSION } from '../extension/protocol/version';
import { root } from './programs';

const manifest = { name: 'vela', version: VERSION, description: 'The commands of Vela Sessions' };
/** Only a terminal of ours names the hook program. */
const hook = {
  type: 'command',
  bash: '[ -z "$VELA_HOOK" ] || exec "$VELA_HOOK"',
  powershell: 'if ($env:VELA_HOOK) { & $env:VELA_HOOK }',
};

const MANIFESTS = {
  'claude/.claude-plugin/plugin.json': manifest,
  'copilot/plugin.json': { ...manifest, hooks: 'hooks.json', extensions: 'extensions' },
  'copilot/hooks.json': {
    version: 1,
    hooks: { notification: [hook], userPromptSubmitted: [hook], postToolUse: [hook] },
  },
};

/** The skills in each form in which an agent takes them for one launch. Under a manifest, Codex would rename them. */
export async function writePlugins(dist: string): Promise<void> {
  for (const folder of ['', 'plugins/claude', 'plugins/copilot'])
    await cp(join(root, 'skills'), join(dist, folder, 'skills'), { recursive: true });
  for (const [name, content] of Object.entries(MANIFESTS)) {
    const path = join(dist, 'plugins', name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, JSON.stringify(content));
  }
}
