import assert from 'node:assert/strict';
import { peerIn } from './loopback';

suite("Windows' listing of connections", () => {
  const listing = [
    'Aktive Verbindungen',
    '',
    '  Proto  Lokale Adresse         Remoteadresse          Status           PID',
    '  TCP    127.0.0.1:5000         0.0.0.0:0              ABHÖREN          100',
    '  TCP    127.0.0.1:5000         127.0.0.1:6001         HERGESTELLT      100',
    '  TCP    127.0.0.1:60010        127.0.0.1:5000         HERGESTELLT      300',
    '  TCP    127.0.0.1:6001         127.0.0.1:5000         HERGESTELLT      200',
    '  TCP    127.0.0.1:6002         127.0.0.1:5000         WARTEND          0',
    '',
  ].join('\r\n');

  test("names the process at the other end in any language, and never our own end's", () =>
    assert.deepEqual(
      [6001, 6002, 6003].map((remotePort) => peerIn(listing, { localPort: 5000, remotePort })),
      [200, undefined, undefined],
    ));
});
