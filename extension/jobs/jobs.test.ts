import assert from 'node:assert/strict';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeFile } from '../../test/support/files';
import { Conversations } from '../conversations/conversations';
import { Paths } from '../platform/paths';
import { HEADER_BYTES, jobFiles, pidNamespace, SEGMENT_BYTES } from '../protocol/jobFiles';
import { Catalogue } from '../sessions/catalogue';
import { Sessions } from '../sessions/sessions';
import { Store } from '../store/store';
import { JobDisk } from './jobDisk';
import { JobNotices } from './jobNotices';
import { Jobs } from './jobs';
import { JobStore } from './jobStore';
import { JobWatcher } from './jobWatcher';

const MINUTE = 60_000;

suite('jobs, on a clock that the test moves', () => {
  let now, paths, store, session, jobs, watcher, notes, told;
  setup(async () => {
    [now, notes, told, paths] = [1e12, [], [], new Paths(scratchFolder())];
    store = await Store.open(paths.store, () => true);
    const sessions = new Sessions(store);
    const host = { kind: 'runner', launchId: 'l', since: 0, pid: 1 } as const;
    session = sessions.create({ project: '/', cwd: '/', agent: 'claude', host, turn: 'waiting' });
    const parts = {
      ...{ store, sessions, jobStore: new JobStore(store), disk: new JobDisk(paths), now: () => now },
      catalogue: new Catalogue(sessions, new Conversations(store)),
      runners: { send: (_host, { text }) => notes.push(text), snapshotOf: () => ({}) } as any,
      mailbox: { postNotice: (_id, _to, _subject, text) => told.push(text), withdraw: () => undefined },
    };
    watcher = new JobWatcher(parts);
    jobs = new Jobs({ ...parts, watcher });
    new JobNotices({ ...parts, watcher, jobs });
  });
  teardown(() => (watcher.dispose(), store.close(), rmSync(paths.home, { recursive: true })));

  function begin(label, status: object = { pid: process.pid, pidNamespace: pidNamespace() }, folder = paths.jobs) {
    jobs.begin(label, session, {
      label,
      command: '',
      background: false,
      byPerson: false,
      isFenced: folder !== paths.jobs,
    });
    const files = jobFiles(folder, label);
    const write = (header, tail = '') => writeFile(files.status, JSON.stringify(header).padEnd(HEADER_BYTES) + tail);
    write(status);
    writeFile(files.log, 'so far\n');
    const end = (exitCode, tail, logBytes = 0) =>
      write({ ...status, end: { at: now, exitCode, tailBytes: tail.length, logBytes } }, tail);
    return { ...files, end, report: () => jobs.report(jobs.labelled(session, label), 2000) };
  }
  const after = (ms) => ((now += ms), watcher.tick());

  test('an agent is reminded at 4, 8 and 30 minutes, and is told once of the end', () => {
    const job = begin('build');
    const remindedAt = [];
    for (let minute = 1; minute <= 90; minute++) {
      after(MINUTE);
      if (notes.splice(0).length > 0) remindedAt.push(minute);
    }
    assert.deepEqual([remindedAt, told], [[4, 8, 30], []]);
    job.end(2, 'failed\n');
    after(1000);
    after(MINUTE);
    assert.deepEqual(
      [notes, told],
      [[null], ['The job "build" exited with code 2 after 1 h 30 min. Its output ends:\nfailed']],
    );
  });

  test('reminders that were missed come as one, and none comes while the agent waits for the job', async () => {
    begin('build');
    const waiting = new AbortController();
    const waited = jobs.wait(jobs.get('build'), 'ended', MINUTE, waiting.signal, () => undefined);
    after(9 * MINUTE);
    assert.deepEqual(notes, []);
    waiting.abort();
    await waited;
    after(0);
    after(MINUTE);
    assert.deepEqual(notes, ['Your job "build" has been running for over 8 min. Kill it if it is no longer needed.']);
  });

  test('the log goes 30 minutes after the end, and the tail stays', () => {
    const job = begin('build');
    after(45 * MINUTE);
    job.end(0, 'the end\n');
    after(30 * MINUTE - 1);
    assert.equal(job.report().log, job.log);
    after(1);
    const { log, tail, exitCode } = job.report();
    assert.deepEqual(
      [log, tail, exitCode, existsSync(job.log), existsSync(job.status)],
      [null, 'the end\n', 0, false, false],
    );
  });

  test('past a gigabyte of finished logs, the oldest go early', () => {
    const all = Array.from({ length: 18 }, (_, index) => {
      const job = begin(`job${index}`);
      job.end(0, '', 2 * SEGMENT_BYTES);
      return (after(5000), job);
    });
    assert.deepEqual(all.map(({ log }) => existsSync(log)).indexOf(true), 2);
  });

  test('a job in a sandbox is lost when its heartbeat stops, not when the clock jumps, and its links are not followed', () => {
    const job = begin('boxed', { pid: 3, pidNamespace: 'another' }, paths.requests(session.id));
    const secret = writeFile(join(paths.home, 'secret'), 'secret');
    symlinkSync(secret, job.olderLog);
    after(0);
    after(600 * MINUTE);
    assert.equal(job.report().state, 'running');
    for (let tick = 0; tick < 4; tick++) after(1000);
    const { state, tail, problem } = job.report();
    assert.deepEqual([state, tail, problem], ['lost', 'so far\n', 'its sandbox ended it']);
  });
});
