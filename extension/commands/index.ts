import { backup } from './backup';
import type { Command } from './command';
import { doctor } from './doctor';
import { importHistory } from './import';
import { exportSession, listSessions, rename } from './sessions/reading';
import { fork, stop as stopSession, switchTo } from './sessions/running';
import { archive, deleteSessions, erase, restore } from './sessions/shelving';
import { stop } from './stop';
import { vopen } from './vopen';
import { vrefer } from './vrefer';
import { vsearch } from './vsearch';
import { vspawn } from './vspawn';
import { vstat } from './vstat';

export const commands: readonly Command[] = [
  ...[vspawn, vopen, vrefer, vsearch, vstat],
  ...[listSessions, switchTo, rename, fork, stopSession, archive, deleteSessions, restore, erase, exportSession],
  ...[importHistory, backup, stop, doctor],
];
