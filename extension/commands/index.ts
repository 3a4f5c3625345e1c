import type { Command } from './command';
import { doctor } from './doctor';
import { sessionCommands } from './sessions';
import { stop } from './stop';
import { vopen } from './vopen';
import { vrefer } from './vrefer';
import { vsearch } from './vsearch';
import { vspawn } from './vspawn';
import { vstat } from './vstat';

export const commands: readonly Command[] = [vspawn, vopen, vrefer, vsearch, vstat, ...sessionCommands, stop, doctor];
