// The real Grok, whose client loses the first message of each kind on its way to the leader, and is hung up on.
// Its first listing is lost without that.
import { Buffer } from 'node:buffer';
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import process from 'node:process';

const [log, ...args] = process.argv.slice(2);
const lost = new Set();

if (args.includes('stdio')) {
  const at = args.indexOf('--leader-socket') + 1;
  const real = args[at];
  args[at] = real.replace(/\.sock$/, '2.sock');
  createServer((client) => {
    const leader = connect(real);
    const hangUp = () => (client.destroy(), leader.destroy());
    for (const socket of [client, leader]) socket.on('error', hangUp).on('close', hangUp);
    leader.pipe(client);
    let held = Buffer.alloc(0);
    client.on('data', (piece) => {
      // A message's length may come apart from it.
      const chunk = (held = Buffer.concat([held, piece]));
      if (chunk.length < 4 || chunk.length < 4 + chunk.readUInt32BE()) return;
      held = Buffer.alloc(0);
      const method = /method\\":\\"([^\\]+)/.exec(chunk.toString())?.[1];
      if (!method || lost.has(method)) return leader.write(chunk);
      lost.add(method);
      appendFileSync(log, `${method}\n`);
      if (!method.endsWith('/list')) hangUp();
    });
  }).listen(args[at]);
}
spawn('grok', args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
