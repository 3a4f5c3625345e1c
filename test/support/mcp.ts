import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import assert from 'node:assert/strict';
import { velaScript, type World } from './world';

export async function connectMcp(world: World, env = world.env) {
  const client = new Client({ name: 'test-client', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: world.node, args: [velaScript, 'mcp'], env, cwd: world.project }),
  );
  world.onClose(() => client.close());
  async function textOf(name, input, isFailure) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    assert.equal(isError, isFailure, content[0].text);
    return content[0].text;
  }
  return {
    client,
    call: (name, input = {}) => textOf(name, input, false),
    fails: async (name, input, pattern) => assert.match(await textOf(name, input, true), pattern),
  };
}
