import type { Environment } from '../platform/environment';
import { asObjects, asString, type JsonObject } from '../platform/json';
import type { Card, CardAnswer, ChatItem, ChatState, PickerName } from '../protocol/chat';
import type { Delivery, Ending } from '../protocol/mail';
import type { Binding, Launch } from '../protocol/runner';

/** What a chat shows. An id that it does not hold is passed over. */
export interface ChatScreen {
  get(id: string): ChatItem | undefined;
  put(item: ChatItem): void;
  append(id: string, text: string): void;
  notice(text: string, isProblem?: boolean): void;
  setState(changes: Partial<Omit<ChatState, 'cards'>>): void;
  /** `onAnswer` is called at most once, with one of the card's choices. */
  ask(card: Card, onAnswer: (answer: CardAnswer) => void): void;
  withdraw(cardId: string): void;
}

/** What a chat driver tells its runner. */
export interface ChatHost {
  screen: ChatScreen;
  /** Writes one line to the agent. */
  write(message: JsonObject): void;
  bind(conversation: Binding): void;
  turnBegan(): void;
  took(deliveryId: string, joined: boolean): void;
  turnEnded(ending: Ending, detail?: string): void;
  /** A subagent is work that ends; a command may be a server that never does. */
  setBackground(work: 'none' | 'commands' | 'subagents'): void;
  /** Choices that the session keeps for its next launch. */
  remember(choices: Partial<Pick<Launch, PickerName>>): void;
  /** Queues a message as the user's. */
  say(text: string): void;
}

/** One agent's side of a live chat. */
export interface Chat {
  /** A line from the agent. */
  take(message: JsonObject): void;
  /** Resolves once it can be sent a message. */
  open(): Promise<void>;
  send(delivery: Delivery): Promise<void>;
  interrupt(): Promise<void>;
  choose(picker: PickerName, option: string): Promise<void>;
  /** Answers from the conversation, with no tools, and leaves no trace in it. Without it, `vrefer --ask` answers. */
  aside?(question: string): Promise<string>;
  control?(itemId: string, control: 'background' | 'stop'): Promise<void>;
}

export interface ChatLaunch {
  args: string[];
  env?: Environment;
  cannotSteer?: boolean;
  connect(host: ChatHost): Chat;
}

/** Requests that wait for their answers, by id. */
export class Calls {
  private readonly open = new Map<unknown, (result: JsonObject | Error) => void>();
  private count = 0;

  make(write: (id: string) => void): Promise<JsonObject> {
    const id = `vela-${++this.count}`;
    return new Promise((resolve, reject) => {
      this.open.set(id, (result) => (result instanceof Error ? reject(result) : resolve(result)));
      write(id);
    });
  }

  /** False if the answer is to somebody else's request. */
  settle(id: unknown, result: JsonObject | Error): boolean {
    this.open.get(id)?.(result);
    return this.open.delete(id);
  }

  failAll(error: Error): void {
    for (const id of [...this.open.keys()]) this.settle(id, error);
  }
}

/** An agent's own commands, as a person types them. */
export const commandsOf = (listed: unknown, prefix = '/'): ChatState['commands'] =>
  asObjects(listed).map(({ name, description }) => ({
    name: prefix + String(name),
    description: asString(description) ?? '',
  }));
