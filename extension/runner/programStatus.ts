import type { ProgramStatus } from '../agents/turns';
import { oneLine } from '../platform/plainText';

/** The Program Status Protocol: `OSC 7501 ; key=value:key=value ST`, by which a program says what it is doing. */
export const PROGRAM_STATUS_OSC = 7501;

const STATES = ['idle', 'working', 'blocked', 'done', 'error', 'clear'] as const;
const MAX_MESSAGE_LENGTH = 200;

export function parseProgramStatus(body: string): ProgramStatus | undefined {
  const fields = new Map([...body.matchAll(/(?:^|:)([^:=]+)=([^:]*)/g)].map(([, key, value]) => [key, value]));
  const state = STATES.find((known) => known === fields.get('state'));
  const message = oneLine(Buffer.from(fields.get('msg') ?? '', 'base64').toString(), MAX_MESSAGE_LENGTH);
  return state && { id: fields.get('id') ?? '', state, kind: fields.get('kind'), message: message || undefined };
}
