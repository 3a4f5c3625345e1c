import type { Agent } from '../agent';

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  home: { variable: 'CODEX_HOME', fallback: '.codex' },
  conversationVariable: 'CODEX_THREAD_ID',
  marks: /^CODEX_((THREAD|SESSION|TOOL_CALL)_ID|CI|VERSION|PERMISSION_PROFILE|(SANDBOX|MANAGED|APPLY_PATCH)\w*)$/,
};
