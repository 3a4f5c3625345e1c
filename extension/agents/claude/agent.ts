import type { Agent } from '../agent';

export const claude: Agent = {
  name: 'claude',
  title: 'Claude Code',
  home: { variable: 'CLAUDE_CONFIG_DIR', fallback: '.claude' },
  conversationVariable: 'CLAUDE_CODE_SESSION_ID',
  marks:
    /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SESSION_(ID|ATTENDED)|(CHILD|MESSAGING|PERSONS|STARTER)_\w+))$/,
};
