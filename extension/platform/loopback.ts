import { execFile } from 'node:child_process';
import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import { lineage } from './processes';

export const LOOPBACK = '127.0.0.1';

const MAX_LISTING_BYTES = 64 * 1024 * 1024;

type Ports = Pick<Socket, 'localPort' | 'remotePort'>;

/** The process at the other end of a connection to us, in a listing of `netstat -ano`, whose words are translated. */
export function peerIn(listing: string, { localPort, remotePort }: Ports): number | undefined {
  const row = listing
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, from, to]) => from === `${LOOPBACK}:${remotePort}` && to === `${LOOPBACK}:${localPort}`);
  return Number(row?.at(-1)) || undefined;
}

/** On Windows, whether a connection comes from this process or a descendant. Any program can reach a port. */
export async function comesFromTree(socket: Ports, rootPid: number): Promise<boolean> {
  const options = { maxBuffer: MAX_LISTING_BYTES, windowsHide: true };
  const { stdout } = await promisify(execFile)('netstat.exe', ['-ano', '-p', 'TCP'], options);
  const peer = peerIn(stdout, socket);
  return peer !== undefined && (await lineage(peer)).some(({ pid }) => pid === rootPid);
}
