import { backup } from './backup';
import type { Command } from './command';
import { doctor } from './doctor';
import { importHistory } from './import';
import { kbCommands } from './kb';
import { addSchedule, listSchedules, removeSchedule, runSchedule } from './schedule';
import { exportSession, listSessions, rename } from './sessions/reading';
import { fork, stop as stopSession, switchTo, switchView } from './sessions/running';
import { archive, deleteSessions, erase, restore } from './sessions/shelving';
import { skillCommands } from './skills';
import { stop } from './stop';
import { vflow } from './vflow';
import { vkb } from './vkb';
import { vopen } from './vopen';
import { vrefer } from './vrefer';
import { vrun } from './vrun';
import { vsearch } from './vsearch';
import { vspawn, vspawnTree } from './vspawn';
import { vstat } from './vstat';
import { vtell } from './vtell';
import { deleteWorktree, listWorktrees, mergeWorktree, recreateWorktree, showChanges } from './worktrees';

export const commands: readonly Command[] = [
  ...[vspawn, vspawnTree, vopen, vrefer, vsearch, vstat, vtell, vrun, vflow, vkb],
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
  ...[listWorktrees, showChanges, mergeWorktree, deleteWorktree, recreateWorktree],
  ...[addSchedule, listSchedules, removeSchedule, runSchedule],
  ...kbCommands,
  ...skillCommands,
  ...[importHistory, backup, stop, doctor],
];
