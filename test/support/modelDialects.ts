import { randomUUID } from 'node:crypto';

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? '')
    .join('');
const isInjected = (text) => /^\s*(<[a-z_-]+[ >]|# AGENTS\.md|\[Request interrupted)/.test(text);

const PLAN_FILE = /(\w:\\|\/)[\w./\\-]+[\\/]plans[\\/]+[\w-]+\.md/;

function eventStream(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  return (type, data = {}) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
}

function refuse(response, status, error, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false', ...headers });
  response.end(JSON.stringify({ type: 'error', error }));
}

/** Anthropic Messages, as Claude Code speaks it. */
export const anthropic = {
  agent: 'claude',
  readTurn(body) {
    const turn = { prompt: '', toolOutput: undefined, wantsTitle: !body.tools?.length };
    for (const message of body.messages.filter(({ role }) => role === 'user'))
      for (const block of blocksOf(message.content)) {
        if (block.type === 'tool_result') turn.toolOutput = textOf(block.content);
        else if (block.text && !isInjected(block.text))
          Object.assign(turn, { prompt: block.text, toolOutput: undefined });
      }
    return turn;
  },
  tools: {
    run: (command) => ['Bash', { command }],
    approve: (command) => ['Bash', { command }],
    tool: (call) => [`mcp__vela__${call.split(' ')[0]}`, JSON.parse(call.slice(call.indexOf(' ')))],
    read: (file) => ['Read', { file_path: file }],
    edit: (file) => ['Edit', { file_path: file, old_string: 'old', new_string: 'new' }],
    // The plan goes into the file that Claude Code names, and is then proposed.
    plan: (content, body) => [
      'Write',
      { file_path: PLAN_FILE.exec(JSON.stringify(body.messages))[0].replaceAll('\\\\', '\\'), content },
    ],
    background: (command) => ['Bash', { command, run_in_background: true }],
    question: (question) => {
      const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
      return ['AskUserQuestion', { questions: [{ question, header: 'Pick', multiSelect: false, options }] }];
    },
  },
  fail: (response) => refuse(response, 400, { type: 'invalid_request_error', message: 'scripted failure' }),
  limit: (response) => refuse(response, 429, { type: 'rate_limit_error', message: 'scripted limit' }),
  stream(response, { model }) {
    const send = eventStream(response);
    const usage = { input_tokens: 10, output_tokens: 5 };
    send('message_start', {
      message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
    });
    let started = false;
    let index = 0;
    const write = (text) => {
      if (!started) send('content_block_start', { index, content_block: { type: 'text', text: '' } });
      started = true;
      send('content_block_delta', { index, delta: { type: 'text_delta', text } });
    };
    const end = (reason) => {
      send('content_block_stop', { index });
      send('message_delta', { delta: { stop_reason: reason }, usage });
      send('message_stop');
      response.end();
    };
    return {
      write,
      think(thinking) {
        send('content_block_start', { index, content_block: { type: 'thinking', thinking: '' } });
        send('content_block_delta', { index, delta: { type: 'thinking_delta', thinking } });
        send('content_block_delta', { index, delta: { type: 'signature_delta', signature: 'scripted' } });
        send('content_block_stop', { index: index++ });
      },
      finish(text) {
        write(text);
        end('end_turn');
      },
      call(name, input) {
        send('content_block_start', {
          index: 0,
          content_block: { type: 'tool_use', id: newId('toolu'), name, input: {} },
        });
        send('content_block_delta', {
          index: 0,
          delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        });
        end('tool_use');
      },
    };
  },
};

/** OpenAI Responses, as Codex speaks it. */
export const openai = {
  agent: 'codex',
  readTurn(body) {
    const turn = {
      prompt: '',
      toolOutput: undefined,
      wantsTitle: Boolean(body.text?.format?.schema?.properties?.title),
    };
    for (const item of body.input) {
      if (item.type?.endsWith('_call_output')) turn.toolOutput = textOf(item.output);
      else if (item.role === 'user' && !isInjected(textOf(item.content)))
        Object.assign(turn, { prompt: textOf(item.content), toolOutput: undefined });
    }
    return turn;
  },
  tools: {
    run: (cmd) => ['exec_command', { cmd, yield_time_ms: 30_000 }],
    edit: (file) => [
      'exec_command',
      { cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: ${file}\n@@\n-old\n+new\n*** End Patch\nEOF` },
    ],
    background: (cmd) => ['exec_command', { cmd, yield_time_ms: 2000 }],
    tool: (call) => [call.split(' ')[0], JSON.parse(call.slice(call.indexOf(' '))), 'mcp__vela'],
    approve: (cmd) => ['exec_command', { cmd, sandbox_permissions: 'require_escalated', justification: 'May I?' }],
    question: (question) => {
      const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
      return ['request_user_input', { questions: [{ id: 'pick', question, header: 'Pick', options }] }];
    },
  },
  fail: (response) => refuse(response, 400, { type: 'invalid_request_error', message: 'scripted failure' }),
  limit: (response) =>
    refuse(response, 429, { type: 'usage_limit_reached', message: 'scripted limit', plan_type: 'plus' }),
  stream(response) {
    const send = eventStream(response);
    const id = newId('resp');
    const message = { type: 'message', id: newId('msg'), role: 'assistant', content: [] };
    send('response.created', { response: { id } });
    let written = '';
    const write = (delta) => {
      if (!written) send('response.output_item.added', { item: message });
      written += delta;
      send('response.output_text.delta', { item_id: message.id, delta });
    };
    const end = (item) => {
      send('response.output_item.done', { item });
      send('response.completed', { response: { id, usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } } });
      response.end();
    };
    return {
      write,
      think: (text) =>
        send('response.output_item.done', {
          item: { type: 'reasoning', id: newId('rs'), summary: [{ type: 'summary_text', text }] },
        }),
      finish(text) {
        write(text);
        end({ ...message, content: [{ type: 'output_text', text: written }] });
      },
      call: (name, input, namespace) =>
        end({
          type: 'function_call',
          id: newId('fc'),
          call_id: newId('call'),
          name,
          namespace,
          arguments: JSON.stringify(input),
        }),
    };
  },
};

const toolsOf = (body) => (body.tools ?? []).map((tool) => tool.function?.name);
const shellCall = (command, body) => [
  ['run_terminal_command', 'bash'].find((name) => toolsOf(body).includes(name)),
  { command, description: 'A command' },
];

/** OpenAI Chat Completions, as every other agent speaks it. */
export const completions = {
  agent: 'other',
  readTurn(body) {
    const turn = { prompt: '', toolOutput: undefined, wantsTitle: !shellCall('', body)[0] };
    for (const { role, content } of body.messages) {
      const text = textOf(content).replace(/^(<system-(reminder|notice)>\n[^]*?<\/system-\2>\s*)+/, '');
      // Grok wraps what was typed, and Copilot puts the time before it.
      const typed =
        /<user_query>\n([^]*)\n<\/user_query>/.exec(text)?.[1] ??
        text.replace(/^<current_datetime>.*\n+|\n+<system[_-]reminder>[^]*$/g, '');
      // Grok asks for a summary of each turn, with all its tools.
      if (role === 'user')
        turn.wantsTitle = !shellCall('', body)[0] || /^<system-reminder>Write an ultra-short/.test(text);
      if (role === 'tool') turn.toolOutput = text;
      else if (role === 'user' && typed && !isInjected(typed))
        Object.assign(turn, { prompt: typed, toolOutput: undefined });
    }
    return turn;
  },
  tools: { run: shellCall, approve: shellCall },
  fail: openai.fail,
  limit: openai.limit,
  stream(response, { model, stream }) {
    const common = { id: newId('chatcmpl'), created: 0, model };
    const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
    response.writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json' });
    const send = (delta, reason = null) => {
      const chunk = {
        ...common,
        object: 'chat.completion.chunk',
        choices: [{ index: 0, delta, finish_reason: reason }],
      };
      if (stream) response.write(`data: ${JSON.stringify({ ...chunk, ...(reason && { usage }) })}\n\n`);
    };
    const end = (message, reason) => {
      send({ role: 'assistant', ...message });
      send({}, reason);
      const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason: reason }];
      response.end(
        stream ? 'data: [DONE]\n\n' : JSON.stringify({ ...common, object: 'chat.completion', choices, usage }),
      );
    };
    return {
      write: (content) => send({ role: 'assistant', content }),
      think: (text) => send({ role: 'assistant', reasoning_content: text }),
      finish: (content) => end({ content }, 'stop'),
      call: (name, input) =>
        end(
          {
            tool_calls: [
              { index: 0, id: newId('call'), type: 'function', function: { name, arguments: JSON.stringify(input) } },
            ],
          },
          'tool_calls',
        ),
    };
  },
};
