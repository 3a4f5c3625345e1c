import { conforms } from '../support/conformance';

conforms('claude', 'chat', { hasNoOwnHook: true });
conforms('codex', 'chat', { hasNoOwnHook: true });
conforms('opencode', 'chat', { model: 'mock/m2', effort: 'high' });
conforms('pi', 'chat', { model: 'mock/m2', effort: 'high' });
conforms('omp', 'chat', { model: 'mock/m2', effort: 'high' });
conforms('copilot', 'chat', { model: 'm2', lacks: ['steer', 'fork'] });
conforms('grok', 'chat', { model: 'm2' });
conforms('kiro', 'chat', { lacks: ['fork', 'ask'], hasNoOwnHook: true });
conforms('mine', 'chat', { model: 'mock/m2', lacks: ['steer', 'fork', 'ask'] });
