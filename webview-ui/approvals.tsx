import { render, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ToApprovals } from '../extension/protocol/webview';
import { ApprovalCard, send } from './approvals/card';
import { useMessages } from './host';
import './approvals.css';

/** One card at a time. A card that arrives never takes the place of the one being read. */
function Approvals(): JSX.Element | null {
  const [{ approvals, agents, opened }, setGiven] = useState<ToApprovals>({ approvals: [], agents: [] });
  const [chosen, setChosen] = useState<{ id: string; opened: string | undefined }>();
  useMessages<ToApprovals>(setGiven, () => send({ type: 'ready' }));
  const wanted = chosen && chosen.opened === opened ? chosen.id : opened;
  const at = Math.max(
    0,
    approvals.findIndex(({ id }) => id === wanted),
  );
  const step = (label: string, by: number): JSX.Element => {
    const id = approvals[at + by]?.id;
    return (
      <button class="link" disabled={!id} onClick={() => id && setChosen({ id, opened })}>
        {label}
      </button>
    );
  };
  return (
    <main>
      <nav class="quiet" aria-label="Waiting cards">
        {approvals.length > 1 && [
          <span>{`${at + 1} of ${approvals.length}`}</span>,
          step('Previous', -1),
          step('Next', 1),
        ]}
      </nav>
      {approvals.map((approval, index) => (
        <ApprovalCard
          key={approval.id}
          {...{ approval, agents }}
          isShown={index === at}
          isOpened={approval.id === opened}
        />
      ))}
    </main>
  );
}

render(<Approvals />, document.body);
