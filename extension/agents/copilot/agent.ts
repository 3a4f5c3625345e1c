import type { Agent } from '../agent';

export const copilot: Agent = {
  name: 'copilot',
  title: 'GitHub Copilot',
  home: { variable: 'COPILOT_HOME', fallback: '.copilot' },
  conversationVariable: 'COPILOT_AGENT_SESSION_ID',
  marks: /^COPILOT_(AGENT_SESSION_ID|CLI|CLI_BINARY_VERSION|LOADER_PID|RUN_APP)$/,
};
