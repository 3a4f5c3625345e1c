import { existsSync, lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';

// A forwarded SSH agent gets a new socket with each connection, so agents are given a link that can be moved.

export function linkSshAgent(link: string, socket: string | undefined): void {
  if (!socket || process.platform === 'win32') return;
  // A parent's link goes when the parent does.
  const target =
    dirname(socket) === dirname(link) && lstatSync(socket, { throwIfNoEntry: false }) ? readlinkSync(socket) : socket;
  rmSync(link, { force: true });
  symlinkSync(target, link);
}

/** Moves a link whose socket has gone. One that works is left alone, and none is made where there was none. */
export function repairSshAgent(link: string, socket: string | undefined): void {
  if (!socket || process.platform === 'win32') return;
  if (lstatSync(link, { throwIfNoEntry: false }) && !existsSync(link) && existsSync(socket)) linkSshAgent(link, socket);
}
