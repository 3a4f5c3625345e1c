import * as z from 'zod/mini';
import { Memory } from '../protocol/knowledge';
import { Session } from '../protocol/session';
import { ChangedFile, Worktree } from '../protocol/worktree';

// All with which the editor checks what it is sent. Reach it through loadSchemas.

export { call } from '../protocol/call';
export { linkToRunner } from '../protocol/runnerLink';
export { ProjectWorktreeSettings, Settings, WorktreeSettings } from '../protocol/settings';
export { FromApprovals, FromConversation, FromSearch } from '../protocol/webview';
export { WindowEvent, WorkerReport } from '../protocol/window';
export { Changes, Merge, Removal } from '../protocol/worktree';

export const Imported = z.object({
  conversations: z.int(),
  messages: z.int(),
  skipped: z.array(z.object({ path: z.string(), problem: z.string() })),
});
export const Exported = z.object({ markdown: z.string() });
export const Forked = z.object({ session: Session });
export const Recreated = z.object({ worktree: Worktree });
export const Remembered = z.object({ memory: Memory });
export const OriginalQuery = z.object({ id: z.string(), original: z.nonoptional(ChangedFile.shape.original) });
