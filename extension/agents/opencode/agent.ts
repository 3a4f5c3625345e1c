import type { Agent } from '../agent';

export const opencode: Agent = {
  name: 'opencode',
  title: 'OpenCode',
  home: { variable: 'XDG_DATA_HOME', fallback: '.local/share', within: 'opencode' },
  marks: /^(OPENCODE|OPENCODE_PID|AGENT)$/,
};
