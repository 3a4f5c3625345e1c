// The real Grok, whose client loses the first message of each kind on its way to the leader, and is hung up on.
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
    client.on('data', (chunk) => {
      const method = /method\\":\\"([^\\]+)/.exec(chunk.toString())?.[1];
      if (!method || lost.has(method)) return leader.write(chunk);
      lost.add(method);
      appendFileSync(log, `${method}\n`);
      hangUp();
    });
  }).listen(args[at]);
}
spawn('grok', args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
