// Kiro cannot run without an account, so this stands in for it: its documented command line, ACP and transcript format.
import { execSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import process from 'node:process';
import { createInterface } from 'node:readline';

const { fetch, AbortController } = globalThis;
const [mode, ...args] = process.argv.slice(2);
const folder = join(homedir(), '.kiro', 'sessions', 'cli');
const session = { id: undefined, messages: [], steers: [], turn: undefined };
const answers = new Map();
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (update) =>
  mode === 'acp' && send({ method: 'session/update', params: { sessionId: session.id, update } });

function open(id) {
  rmSync(join(folder, `${session.id}.lock`), { force: true });
  Object.assign(session, { id, messages: [] });
  const path = join(folder, `${id}.jsonl`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${id}.lock`), JSON.stringify({ pid: process.pid, started_at: new Date() }));
  writeFileSync(path.slice(0, -1), JSON.stringify({ session_id: id, cwd: process.cwd() }));
  for (const { kind, data } of existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n').map(JSON.parse) : [])
    session.messages.push({ role: kind === 'Prompt' ? 'user' : 'assistant', content: data.content[0].data });
  return { sessionId: id };
}

function keep(role, content) {
  const data = { content: [{ kind: 'text', data: content }], meta: { timestamp: Math.floor(Date.now() / 1000) } };
  appendFileSync(
    join(folder, `${session.id}.jsonl`),
    `${JSON.stringify({ version: 'v1', kind: role === 'user' ? 'Prompt' : 'AssistantMessage', data })}\n`,
  );
  session.messages.push({ role, content });
}

async function runTool({ id: toolCallId, function: call }) {
  const toolCall = { toolCallId, title: 'shell', rawInput: JSON.parse(call.arguments) };
  const options = ['reject_once', 'allow_once'].map((kind) => ({ optionId: kind, name: kind, kind }));
  update({ sessionUpdate: 'tool_call', ...toolCall });
  send({ id: toolCallId, method: 'session/request_permission', params: { sessionId: session.id, toolCall, options } });
  const { outcome } = await new Promise((resolve) => answers.set(toolCallId, resolve));
  session.messages.push({
    role: 'tool',
    content: outcome.optionId === 'allow_once' ? String(execSync(toolCall.rawInput.command)) : 'denied',
  });
  update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed' });
}

async function runTurn(prompt) {
  const { signal } = (session.turn = new AbortController());
  keep('user', prompt);
  for (;;) {
    const body = JSON.stringify({ messages: session.messages, tools: [{ function: { name: 'bash' } }] });
    const answer = await fetch(`${process.env.MODEL_URL}/chat/completions`, { method: 'POST', body, signal })
      .then((response) => response.json())
      .catch(() => undefined);
    if (signal.aborted) return { stopReason: 'cancelled' };
    if (answer.error) throw new Error(answer.error.message);
    const { content, tool_calls: calls } = answer.choices[0].message;
    if (calls) await runTool(calls[0]);
    else {
      keep('assistant', content);
      update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: content } });
      if (session.steers.length === 0) return { stopReason: 'end_turn' };
      keep('user', session.steers.shift());
    }
  }
}

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  'session/new': () => open(randomUUID()),
  'session/load': ({ sessionId }) => (open(sessionId), {}),
  'session/prompt': ({ prompt }) => runTurn(prompt[0].text),
  'session/cancel': () => session.turn?.abort(),
  '_session/steer': ({ message }) => (session.steers.push(message), {}),
};

async function serve({ id, method, params, result }) {
  if (!method) return answers.get(id)(result);
  if (!methods[method]) return send({ id, error: { code: -32601, message: 'Method not found' } });
  try {
    const answer = await methods[method](params);
    if (id !== undefined) send({ id, result: answer });
  } catch ({ message }) {
    send({ id, error: { code: -32603, message: 'Internal error', data: message } });
  }
}

if (mode === '--version') process.stdout.write('kiro-cli 2.16.0\n');
else if (mode === 'acp') createInterface({ input: process.stdin }).on('line', (line) => serve(JSON.parse(line)));
else {
  open(args.includes('--resume-id') ? args[args.indexOf('--resume-id') + 1] : randomUUID());
  if (args.includes('--')) await runTurn(args.at(-1));
  process.stdout.write(`Kiro has ${session.messages.length} messages\n`);
  for await (const line of createInterface({ input: process.stdin }))
    if (line === '/chat new') open(randomUUID());
    else await runTurn(line);
}
