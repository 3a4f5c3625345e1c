import { backup } from './backup';
import type { Command } from './command';
import { doctor } from './doctor';
import { importHistory } from './import';
import { exportSession, listSessions, rename } from './sessions/reading';
import { fork, stop as stopSession, switchTo, switchView } from './sessions/running';
import { archive, deleteSessions, erase, restore } from './sessions/shelving';
import { stop } from './stop';
import { vopen } from './vopen';
import { vrefer } from './vrefer';
import { vsearch } from './vsearch';
import { vspawn } from './vspawn';
import { vstat } from './vstat';
import { vtell } from './vtell';

export const commands: readonly Command[] = [
  ...[vspawn, vopen, vrefer, vsearch, vstat, vtell],
  ...[
    listSessions,
    switchTo,
    switchView,
    rename,
    fork,
    stopSession,
    archive,
    deleteSessions,
    restore,
    erase,
    exportSession,
  ],
  ...[importHistory, backup, stop, doctor],
];
