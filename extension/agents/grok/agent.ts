import type { Agent } from '../agent';

export const grok: Agent = {
  name: 'grok',
  title: 'Grok Build',
  home: { variable: 'GROK_HOME', fallback: '.grok' },
  marks: /^GROK_(AGENT|SESSION_ID)$/,
};
