import { createServer } from 'node:http';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic, completions, openai } from './modelDialects';

const PIECES = [
  'Some ',
  '**bold** ',
  'and ',
  '`code`.',
  '\n\n',
  '- one\n',
  '- two\n\n',
  '```ts\n',
  'const a = 1;\n',
  '```\n\n',
];

/** Our heading, and what Claude Code puts around a peer's message. */
const withoutWrapping = (prompt) =>
  prompt
    .replace(/^Another Claude session sent a message[^\n]*\n([^]*)\n\nThis came from another[^]*$/, '$1')
    .replace(/^(\[Vela (message|reminder)[^\n]*\n)+/, '');

/**
 * A model on loopback that does what its prompt says:
 *
 *   run: <command>       call the shell tool, then answer "Tool said: <output>"
 *   approve: <command>   the same, asking Codex for approval (Claude asks by permission mode)
 *   background: <command> leave a command running
 *   tool: <name> <json>  call one of our MCP tools
 *   question: <text>     ask the user a question
 *   hold: <gate>         stream "Holding", and finish when the test calls release(gate)
 *   read: / edit: <file> read it (Claude); change "old" to "new" in it
 *   plan: <text>         propose a plan
 *   think: / say: <text> reason, then answer; answer exactly that
 *   stream: <n>          so many small pieces of Markdown, 5 ms apart
 *   fail: / limit:       an API error; a usage limit
 *   a record and a question, as `vrefer --ask` sends them: which messages it was shown
 *   anything else        "Reply: <prompt>"
 */
export async function startScriptedModel() {
  const requests = [];
  const gates = new Map();
  let script = (turn) => turn.prompt;
  const gate = (name) => {
    if (!gates.has(name)) {
      const entry: any = { reached: false };
      entry.released = new Promise((resolve) => (entry.release = resolve));
      gates.set(name, entry);
    }
    return gates.get(name);
  };

  async function answer(dialect, body, response) {
    const turn = dialect.readTurn(body);
    Object.assign(turn, { whole: turn.prompt, prompt: withoutWrapping(turn.prompt) });
    const [, record, question] = /<record>(.*)<\/record>\s+Question: (.*\S)/s.exec(turn.prompt) ?? [];
    if (turn.wantsTitle && !question) return dialect.stream(response, body).finish('{"title":"Scripted title"}');
    requests.push({ agent: dialect.agent, at: Date.now(), body, ...turn });
    const [, verb, argument] =
      /^(run|approve|background|question|hold|fail|limit|read|edit|plan|think|say|stream|tool): ?(.*)$/s.exec(
        question ?? script(turn) ?? turn.prompt,
      ) ?? [];
    if (verb === 'fail' || verb === 'limit') return dialect[verb](response);
    const stream = dialect.stream(response, body);
    if (verb === 'plan' && /^File created|has been updated/.test(turn.toolOutput))
      return stream.call('ExitPlanMode', {});
    if (turn.toolOutput !== undefined) return stream.finish(`Tool said: ${turn.toolOutput}`);
    if (verb === 'say') return stream.finish(argument);
    if (verb === 'think') return (stream.think(argument), stream.finish('Thought it over'));
    if (verb === 'plan' && !dialect.tools.plan) return stream.finish(`<proposed_plan>\n${argument}\n</proposed_plan>`);
    if (verb === 'stream') {
      for (let piece = 0; piece < Number(argument); piece++)
        await sleep(5, stream.write(PIECES[piece % PIECES.length]));
      return stream.finish('\n\nStreamed it all');
    }
    if (verb === 'hold') {
      stream.write(`Holding ${argument}\n\n`);
      gate(argument).reached = true;
      await gate(argument).released;
      return stream.finish(`Released ${argument}`);
    }
    const numbers = record?.match(/(?<=^\[)\d+(?=\] )/gm) ?? [];
    if (question) return stream.finish(`Answer to "${question}" from messages ${numbers[0]} to ${numbers.at(-1)}`);
    return verb ? stream.call(...dialect.tools[verb](argument, body)) : stream.finish(`Reply: ${turn.prompt}`);
  }

  const server = createServer((request, response) => {
    const dialect = { '/v1/messages': anthropic, '/v1/responses': openai, '/v1/chat/completions': completions }[
      request.url.split('?')[0]
    ];
    if (!dialect || request.method !== 'POST') return void response.writeHead(404).end();
    json(request).then(
      (body) => answer(dialect, body, response),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    requests,
    /** Has a function say which of the lines above a prompt stands for. */
    follow: (given) => void (script = given),
    isHolding: (name) => gate(name).reached,
    release: (name) => gate(name).release(),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
