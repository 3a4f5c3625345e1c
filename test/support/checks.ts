import fc from 'fast-check';

/** A seeded, quick property test. */
export const holds = (property, numRuns = 300) => fc.assert(property, { seed: 20270102, numRuns });
