/** A message's id holds its conversation and position, so one range of ids is one conversation in order. */
export const MAX_MESSAGES = 2 ** 22;

// Arithmetic, because JavaScript's shifts stop at 32 bits, and without `%`, which is slow beyond them.
export const messageId = (conversation: number, position: number): number => conversation * MAX_MESSAGES + position;
export const conversationOf = (id: number): number => Math.floor(id / MAX_MESSAGES);
export const positionOf = (id: number): number => id - conversationOf(id) * MAX_MESSAGES;
