import type { Agent } from '../agent';

const marks = /^(PI_(SESSION_(ID|FILE)|CODING_AGENT|PROVIDER|MODEL|REASONING_LEVEL)|OMPCODE)$/;

export const pi: Agent = {
  name: 'pi',
  title: 'Pi',
  home: { variable: 'PI_CODING_AGENT_DIR', fallback: '.pi/agent' },
  conversationVariable: 'PI_SESSION_ID',
  marks,
};

export const omp: Agent = {
  name: 'omp',
  title: 'OMP',
  // It reads Pi's variable too. Pi's reader finds the files there, and knows OMP's by their title.
  home: { variable: 'PI_CONFIG_DIR', fallback: '.omp', within: 'agent' },
  marks,
};
