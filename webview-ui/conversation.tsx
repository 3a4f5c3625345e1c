import { render } from 'preact';
import type { Opening, ToConversation } from '../extension/protocol/webview';
import { Page } from './chat/page';
import { PageModel } from './chat/pageModel';
import { send } from './chat/requests';
import './conversation.css';

let isDrawDue = false;

/** However many events come, the page is drawn once a frame, and not at all while it is hidden. */
const model: PageModel = new PageModel(() => {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    render(<Page model={model} />, document.body);
  });
});

// These come only from our own extension, which is typed by the same protocol.
const opening = JSON.parse(document.getElementById('opening')?.textContent ?? 'null') as Opening | null;
if (opening) model.open(opening);
window.addEventListener('message', ({ data }: MessageEvent<ToConversation>) => model.take(data));
send({ type: 'ready' });
