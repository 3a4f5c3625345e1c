import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { asString } from '../../platform/json';
import { wholeText, type Delivery } from '../../protocol/mail';
import type { Route } from '../agent';
import { peerToken, runningEntry } from './running';

/** Claude Code drops, without a word, what one sender posts past a burst of 30 and then one message in 2 s. */
const BURST = 28;
const INTERVAL_MS = 2050;
/** The inbox opens a moment after the prompt is drawn. */
const OPENING_MS = 3000;
const POLL_MS = 25;

interface Address {
  path: string;
  /** Windows requires it. */
  token: string | undefined;
}

/** The socket through which Claude Code sessions message each other. The user's rules for those apply to ours. */
export class Inbox implements Route {
  readonly canSteer = true;
  private address: Address | undefined;
  /** When the burst will be whole again. */
  private restedAt = 0;

  constructor(private readonly home: string) {}

  async hand(delivery: Delivery, conversationId: string | undefined): Promise<void> {
    if (delivery.images.length > 0) throw new Error('Claude Code takes images from us only in the chat view');
    const { path, token } = (this.address ??= await this.find(conversationId));
    this.restedAt = Math.max(this.restedAt, Date.now()) + INTERVAL_MS;
    const earlyMs = this.restedAt - BURST * INTERVAL_MS - Date.now();
    if (earlyMs > 0) await sleep(earlyMs);
    const socket = connect(path);
    await once(socket, 'connect');
    const message = { role: 'user', content: wholeText(delivery) };
    socket.on('error', () => undefined); // the receipt that never comes reports it
    if (token) socket.write(`${JSON.stringify({ type: 'auth', token })}\n`);
    socket.resume().end(`${JSON.stringify({ type: 'user', message, priority: delivery.steer ? 'next' : 'later' })}\n`);
  }

  private async find(conversationId: string | undefined): Promise<Address> {
    for (const deadline = Date.now() + OPENING_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const entry = await runningEntry(this.home, conversationId);
      const path = asString(entry?.messagingSocketPath);
      if (!entry || !path) continue;
      const token = await peerToken(this.home, entry);
      if (token || process.platform !== 'win32') return { path, token };
    }
    throw new Error('this Claude Code has no inbox, and we never type into a terminal; switch it to the chat view');
  }
}
