import type { Image } from '../../protocol/mail';
import type { Binding } from '../../protocol/runner';

// A bridge is a plugin of ours inside an agent's terminal interface. It speaks these lines with the runner.

export const BRIDGE_VARIABLE = 'VELA_BRIDGE';

export type FromBridge =
  /** `agentPid` tells the agent from one nested in it, which may load the same plugin. */
  | { event: 'ready'; agentPid: number; conversation?: Binding }
  | { event: 'began' }
  | { event: 'prompted'; text: string; conversation?: Binding }
  | { event: 'asks'; id: string; kind: 'permission' | 'question'; text?: string }
  | { event: 'answered'; id?: string }
  | { event: 'ended'; ending: 'finished' | 'interrupted' | 'failed'; text?: string }
  | { event: 'handed'; id: string; problem?: string };

export interface Handing {
  type: 'hand';
  id: string;
  text: string;
  images: Image[];
  steer: boolean;
}

export type ToBridge = Handing | { type: 'interrupt' } | { type: 'note'; id: string; text: string | null };
