import type { JsonObject } from '../../platform/json';
import { wholeText, type Delivery } from '../../protocol/mail';

/** For `turn/start`, which joins the turn that is running if there is one. */
export const turnParams = (threadId: string, delivery: Delivery): JsonObject => ({
  threadId,
  clientUserMessageId: delivery.id,
  input: [
    ...delivery.images.map(({ mediaType, data }) => ({ type: 'image', url: `data:${mediaType};base64,${data}` })),
    ...(wholeText(delivery) ? [{ type: 'text', text: wholeText(delivery) }] : []),
  ],
});
