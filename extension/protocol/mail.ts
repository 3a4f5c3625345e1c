import * as z from 'zod/mini';

export const MAX_TELL_BYTES = 65_536;
/** A task, or what a person sends from a chat. */
export const MAX_PROMPT_BYTES = 900_000;
/** Of all of a message's images in base64, so that it fits one request. */
export const MAX_IMAGES_LENGTH = 5_000_000;

/** Who wrote a message, as the server knew them then. */
export const Sender = z.object({ id: z.string(), name: z.string(), agent: z.nullable(z.string()) });
export type Sender = z.infer<typeof Sender>;

export const Image = z.object({
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  /** Base64. */
  data: z.string(),
});
export type Image = z.infer<typeof Image>;

/** A message that its recipient has not taken. */
export const QueuedMessage = z.object({
  id: z.string(),
  text: z.string(),
  /** Absent for the user's own, which alone can be edited. */
  from: z.optional(Sender),
  images: z.int(),
  steer: z.boolean(),
  /** One that is `handing` can no longer be changed. One that `failed` stays until it is sent again or removed. */
  state: z.enum(['stored', 'paused', 'handing', 'failed']),
  problem: z.optional(z.string()),
});
export type QueuedMessage = z.infer<typeof QueuedMessage>;

/** A message on its way from the server to an agent. */
export const Delivery = z.object({
  id: z.string(),
  text: z.string(),
  /** A line that the runner adds, for an agent that it cannot remind in any other way. */
  reminder: z.optional(z.string()),
  /** A line for the agent that names the sender. */
  heading: z.optional(z.string()),
  from: z.optional(Sender),
  images: z.array(Image),
  steer: z.boolean(),
});
export type Delivery = z.infer<typeof Delivery>;

/** The first message of a launch goes by this id. */
export const TASK_ID = 'task';

export const Ending = z.enum(['finished', 'interrupted', 'api-error', 'usage-limit', 'ended', 'unseen']);
export type Ending = z.infer<typeof Ending>;

/** What has become of a delivery. `joined` says that it came into a turn that was running. */
export const Outcome = z.discriminatedUnion('state', [
  z.object({ state: z.literal('handed') }),
  z.object({ state: z.literal('taken'), joined: z.boolean() }),
  z.object({ state: z.literal('answered'), joined: z.boolean(), reply: z.string(), ending: Ending }),
  z.object({ state: z.literal('failed'), problem: z.string() }),
]);
export type Outcome = z.infer<typeof Outcome>;

export const wholeText = ({ reminder, heading, text }: Pick<Delivery, 'reminder' | 'heading' | 'text'>): string =>
  [reminder ?? [], heading ?? [], text].flat().join('\n');
