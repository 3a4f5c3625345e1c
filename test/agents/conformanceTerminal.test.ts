import { conforms } from '../support/conformance';
import { posixSuite } from '../support/system';

conforms('claude', 'terminal', { hasNoOwnHook: true });
conforms('codex', 'terminal', { hasNoOwnHook: true, define: posixSuite });
conforms('opencode', 'terminal', { model: 'mock/m2', effort: 'high' });
conforms('pi', 'terminal', { model: 'mock/m2', effort: 'high' });
conforms('omp', 'terminal', { model: 'mock/m2', effort: 'high' });
conforms('copilot', 'terminal', { model: 'm2', lacks: ['fork'] });
conforms('grok', 'terminal', { model: 'm2', approveKey: /(\d) \(.\) Yes, proceed/, define: posixSuite });
