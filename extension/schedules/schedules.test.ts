import assert from 'node:assert/strict';
import { openParts, useStoreFile } from '../../test/support/parts';
import { nextTime } from './cron';
import { Schedules } from './schedules';

const MINUTE_MS = 60_000;
const utc = (time) => new Date(time).toISOString().slice(5, 16);

suite('schedules on an injected clock', () => {
  const zone = process.env.TZ;
  let now, parts, schedules: Schedules, isAlive, starts: string[];

  /** Whatever the last server had not committed is lost, as after a kill. */
  async function restart() {
    isAlive = false;
    schedules?.dispose();
    parts?.store.close();
    isAlive = true;
    parts = await openParts(file(), () => isAlive);
    schedules = new Schedules({ ...parts, requesters: { remember() {} }, retire() {}, now: () => now });
    parts.sessions.changed.subscribe(({ before }) => before || starts.push(utc(now)));
    schedules.tick();
  }
  const finishRuns = () =>
    parts.sessions
      .all()
      .forEach(({ id, reason }) => reason === 'preparing' && parts.sessions.markEnded(id, { reason: 'stopped' }));

  async function begin(timeZone, from, cron) {
    process.env.TZ = timeZone;
    [now, starts] = [Date.parse(from), []];
    await restart();
    const wish = {
      name: '',
      cron,
      prompt: 'Report',
      agent: 'claude',
      model: null,
      effort: null,
      view: null,
      cwd: '/p',
    };
    return schedules.add({ ...wish, id: 'schedule-1', requestId: 'r', project: '/p', agentHome: null });
  }

  /** The server is killed just after each run begins. */
  async function pass(hours) {
    for (const end = now + hours * 60 * MINUTE_MS; now < end;) {
      now += 5 * MINUTE_MS;
      const before = starts.length;
      schedules.tick();
      finishRuns();
      if (starts.length > before) await restart();
    }
    assert.equal(parts.sessions.all().length, starts.length);
    return starts;
  }

  teardown(() => {
    schedules?.dispose();
    parts?.store.close();
    parts = undefined;
    if (zone === undefined) delete process.env.TZ;
    else process.env.TZ = zone;
  });
  // After that teardown, since Windows deletes no folder that holds an open file.
  const file = useStoreFile();

  const CHANGES = [
    [
      'a time that spring skips',
      'America/New_York',
      '2027-03-13T00:00Z',
      '30 2 * * *',
      72,
      ['03-13T07:30', '03-14T07:00', '03-15T06:30'],
    ],
    [
      'a time that autumn repeats',
      'America/New_York',
      '2027-11-06T00:00Z',
      '30 1 * * *',
      72,
      ['11-06T05:30', '11-07T05:30', '11-08T06:30'],
    ],
    [
      'the same east of Greenwich',
      'Europe/Berlin',
      '2027-10-30T00:00Z',
      '30 2 * * *',
      72,
      ['10-30T00:30', '10-31T00:30', '11-01T01:30'],
    ],
    ['nine in the morning', 'Europe/Berlin', '2027-03-27T00:00Z', '0 9 * * *', 48, ['03-27T08:00', '03-28T07:00']],
    [
      'each hour of spring',
      'America/New_York',
      '2027-03-14T05:30Z',
      '0 * * * *',
      3,
      ['03-14T06:00', '03-14T07:00', '03-14T08:00'],
    ],
    [
      'each hour of autumn',
      'America/New_York',
      '2027-11-07T04:30Z',
      '0 * * * *',
      3,
      ['11-07T05:00', '11-07T06:00', '11-07T07:00'],
    ],
  ] as const;
  for (const [what, timeZone, from, cron, hours, expected] of CHANGES)
    test(`${what} runs once across a change of the clocks`, async () => {
      await begin(timeZone, from, cron);
      assert.deepEqual(await pass(hours), expected);
    });

  test('a run that is made up within the repeated hour does not run again in it', async () => {
    await begin('America/New_York', '2027-11-07T00:00Z', '30 1 * * *');
    now = Date.parse('2027-11-07T06:10Z');
    await restart();
    assert.deepEqual(await pass(25), ['11-07T06:10', '11-08T06:30']);
  });

  test('after downtime one run is made up, and the times go on as before', async () => {
    await begin('UTC', '2027-01-01T00:10Z', '@hourly');
    now = Date.parse('2027-01-04T12:20Z');
    await restart();
    await restart();
    assert.deepEqual(await pass(1), ['01-04T12:20', '01-04T13:00']);
  });

  test('a kill before the commit loses no run', async () => {
    await begin('UTC', '2027-01-01T00:10Z', '@hourly');
    now = Date.parse('2027-01-01T01:00Z');
    const { sessions } = parts;
    const create = sessions.create.bind(sessions);
    sessions.create = (fields) => ((isAlive = false), create(fields));
    assert.throws(() => schedules.tick(), /no longer owns/);
    await restart();
    assert.deepEqual(await pass(0.5), ['01-01T01:00']);
  });

  test('no run begins while the last goes on, and a clock that is set back repeats none', async () => {
    const { id } = await begin('UTC', '2027-01-01T00:10Z', '@hourly');
    for (const hour of ['01', '02', '03']) {
      now = Date.parse(`2027-01-01T${hour}:00Z`);
      schedules.tick();
    }
    assert.equal(schedules.get(id).skipped, 2);
    assert.throws(() => schedules.runNow(schedules.get(id), 'extra', {}), /has not finished/);
    now = Date.parse('2027-01-01T00:30Z');
    assert.deepEqual(await pass(4), ['01-01T01:00', '01-01T04:00']);
  });

  test('a wrong expression is refused with its cause', () => {
    for (const expression of ['* * *', '61 * * * *', '* * * * * *', '2027-01-01T10:00:00', '@never', ''])
      assert.throws(() => nextTime(expression, 0), /is not a usable cron expression: \w/, expression);
  });
});
