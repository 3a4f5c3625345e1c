import type { JSX } from 'preact';
import type { Job } from '../../extension/protocol/job';
import { Icon, IconButton } from './controls';
import { focusComposer } from './keys';
import { tell } from './requests';

function Running({ job: { id, label, command, background } }: { job: Job }): JSX.Element {
  function stop(): void {
    tell({ type: 'job', command: 'stopJob', id });
    focusComposer();
  }
  return (
    <li>
      <Icon name={background ? 'server-process' : 'loading'} label={background ? 'In the background' : 'Running'} />
      <div class="queued-text clipped" title={command}>
        {label} <span class="quiet">{command}</span>
      </div>
      <IconButton
        icon="output"
        label={`Show Log of ${label}`}
        onClick={() => tell({ type: 'job', command: 'showJobLog', id })}
      />
      <IconButton icon="debug-stop" label={`Stop ${label}`} onClick={stop} />
    </li>
  );
}

/** The session's running jobs. */
export function Jobs({ jobs }: { jobs: Job[] }): JSX.Element {
  return (
    <section class="queue jobs" aria-label="Jobs">
      <ol>
        {jobs.map((job) => (
          <Running key={job.id} job={job} />
        ))}
      </ol>
    </section>
  );
}
