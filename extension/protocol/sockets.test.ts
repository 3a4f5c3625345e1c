import assert from 'node:assert/strict';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { scratchFolder } from '../../test/support/files';
import { isWindows } from '../../test/support/system';
import { readLines } from '../platform/lines';
import { Paths } from '../platform/paths';
import { post } from './post';
import { linkToRunner } from './runnerLink';
import { listenOn } from './sockets';

// Windows' rules. Elsewhere a socket stands in for the pipe.
suite('a pipe whose name anyone may take', () => {
  let folder, paths, address, listener;
  const ask = async () => {
    const answers = [];
    await post(paths, address, '/', { key: 'private' }, (answer) => answers.push(answer));
    return answers;
  };
  const echo = () =>
    createHttpServer((request, response) => void text(request).then((body) => response.end(`${body}\n`)));
  setup(() => {
    folder = scratchFolder();
    [paths, address] = [
      new Paths(join(folder, 'ours'), 'win32'),
      isWindows ? new Paths(folder).serverSocket : join(folder, 'pipe'),
    ];
  });
  teardown(() => (listener.close(), rmSync(folder, { recursive: true })));

  test('our server is asked, also after its secret was deleted, and by a program that skips the challenge', async () => {
    await listenOn((listener = echo()), paths, address);
    assert.deepEqual(await ask(), [{ key: 'private' }]);
    rmSync(paths.run, { recursive: true });
    assert.deepEqual(await ask(), [{ key: 'private' }]);
    const plain = connect(address);
    plain.write('POST / HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi');
    assert.match(await text(plain), /^HTTP\/1.1 200 [^]*hi\n$/);
  });

  test('our runner is linked to, and nothing that either side says at once is lost', async () => {
    const exit = { type: 'exit', code: 3, stopped: false };
    const heard = [];
    listener = createServer((socket) => {
      socket.write(`${JSON.stringify(exit)}\n`);
      readLines(socket, (line) => (heard.push(JSON.parse(line)), socket.end()));
    });
    await listenOn(listener, paths, address);
    const link = await linkToRunner(paths, address, (message) => heard.push(message));
    link.send({ type: 'watch' });
    await link.closed;
    assert.deepEqual(new Set(heard), new Set([exit, { type: 'watch' }]));
  });

  test('a listener with another secret is sent nothing, and counts as no runner', async () => {
    let requests = 0;
    listener = echo().on('request', () => requests++);
    await listenOn(listener, new Paths(join(folder, 'theirs'), 'win32'), address);
    await assert.rejects(ask(), { code: 'pipe-taken' });
    await assert.rejects(linkToRunner(paths, address, assert.fail), { code: 'ECONNREFUSED' });
    assert.equal(requests, 0);
  });

  test('one that hangs up has heard only the challenge', async () => {
    let heard;
    listener = createServer((socket) => socket.on('data', (chunk) => ((heard = chunk), socket.end())));
    await once(listener.listen(address), 'listening');
    assert.deepEqual([await ask(), heard.length], [[], 33]);
    await assert.rejects(linkToRunner(paths, address, assert.fail), { code: 'EAGAIN' });
  });
});
