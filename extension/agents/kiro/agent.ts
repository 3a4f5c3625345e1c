import type { Agent } from '../agent';

export const kiro: Agent = {
  name: 'kiro',
  title: 'Kiro',
  home: { variable: 'KIRO_HOME', fallback: '.kiro' },
};
