import * as z from 'zod/mini';
import { Sender } from './mail';

const Progress = z.enum(['running', 'done', 'failed']);
const common = { id: z.string(), text: z.string() };

/** One entry of a live chat. Its `text` is what streams. */
export const ChatItem = z.discriminatedUnion('kind', [
  z.object({ ...common, kind: z.literal('user'), from: z.optional(Sender), images: z.int() }),
  z.object({ ...common, kind: z.enum(['assistant', 'reasoning']), status: Progress }),
  z.object({
    ...common,
    kind: z.literal('tool'),
    /** One line, such as `Bash: npm test`. `text` is the output. */
    title: z.string(),
    /** For an edit: the file, then hunks that begin with `@@`. */
    input: z.string(),
    status: Progress,
    /** What a person can do to it now. */
    controls: z.array(z.enum(['background', 'stop'])),
  }),
  /** `/btw`. `text` is the answer. */
  z.object({ ...common, kind: z.literal('aside'), question: z.string(), status: Progress }),
  /** `!` or `!!`. `text` is the output. It can be stopped while it runs. */
  z.object({
    ...common,
    kind: z.literal('shell'),
    command: z.string(),
    isShared: z.boolean(),
    status: Progress,
    exitCode: z.optional(z.int()),
  }),
  z.object({ ...common, kind: z.literal('notice'), isProblem: z.boolean() }),
]);
export type ChatItem = z.infer<typeof ChatItem>;

const Option = z.object({ id: z.string(), label: z.string(), description: z.optional(z.string()) });
export type Option = z.infer<typeof Option>;

const Question = z.object({
  id: z.string(),
  header: z.string(),
  text: z.string(),
  /** A person may always write an answer of their own instead. */
  options: z.array(Option),
  multiple: z.boolean(),
  secret: z.boolean(),
});
export type Question = z.infer<typeof Question>;

/** What an agent waits for a person to answer. */
export const Card = z.object({
  id: z.string(),
  kind: z.enum(['permission', 'question', 'plan']),
  title: z.string(),
  /** The agent's reason for asking. */
  reason: z.optional(z.string()),
  /** A permission's command or edit, shaped as a tool's `input`; a plan's Markdown. */
  body: z.string(),
  questions: z.array(Question),
  /** The buttons. The first agrees, and the last declines. */
  choices: z.array(Option),
  /** Whether words of the person's own can go with the last choice. */
  takesFeedback: z.boolean(),
});
export type Card = z.infer<typeof Card>;

export const CardAnswer = z.object({
  card: z.string(),
  choice: z.string(),
  feedback: z.optional(z.string()),
  /** By question: the ids of the chosen options, or the person's own words. */
  answers: z.optional(z.record(z.string(), z.array(z.string()))),
});
export type CardAnswer = z.infer<typeof CardAnswer>;

/** With no options it is not shown. `current` may be none of them. */
const Picker = z.object({ current: z.nullable(z.string()), options: z.array(Option) });
export type Picker = z.infer<typeof Picker>;

export const PickerName = z.enum(['model', 'effort', 'permissionMode']);
export type PickerName = z.infer<typeof PickerName>;

export const ChatState = z.object({
  cards: z.array(Card),
  model: Picker,
  effort: Picker,
  permissionMode: Picker,
  /** In tokens. */
  context: z.nullable(z.object({ used: z.number(), size: z.number() })),
  /** The agent's own commands and skills, each as it is typed: `/compact`, `$review`. */
  commands: z.array(z.object({ name: z.string(), description: z.string() })),
});
export type ChatState = z.infer<typeof ChatState>;

export const ChatEvent = z.discriminatedUnion('type', [
  /** The conversation is the stored messages before `from`, and then these items. */
  z.object({ type: z.literal('reset'), from: z.int(), items: z.array(ChatItem), state: ChatState }),
  /** Replaces the item with this id, or else comes last. */
  z.object({ type: z.literal('item'), item: ChatItem }),
  z.object({ type: z.literal('append'), id: z.string(), text: z.string() }),
  z.object({ type: z.literal('state'), state: ChatState }),
]);
export type ChatEvent = z.infer<typeof ChatEvent>;

/** What a person does to a live chat. Messages are not among these: they go through the server's mailbox. */
export const ChatAction = z.discriminatedUnion('type', [
  z.object({ type: z.literal('interrupt') }),
  z.object({ type: z.literal('answer'), answer: CardAnswer }),
  z.object({ type: z.literal('choose'), picker: PickerName, option: z.string() }),
  z.object({ type: z.literal('aside'), question: z.string() }),
  z.object({ type: z.literal('shell'), command: z.string(), isShared: z.boolean() }),
  z.object({ type: z.literal('control'), item: z.string(), control: z.enum(['background', 'stop']) }),
]);
export type ChatAction = z.infer<typeof ChatAction>;
