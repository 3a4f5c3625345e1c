import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { root, type World } from './world';

export const codegraphFolder = join(root, 'test', 'rig', 'codegraph', 'node_modules');

/** For `vela kb enable`: the real `codegraph` is on PATH. */
export const withCodegraph = (world: World) => ({
  env: { PATH: [join(codegraphFolder, '.bin'), world.env.PATH].join(delimiter) },
});

export const SHOP = {
  'src/price.ts': `export function round(amount: number) {
  return Math.round(amount * 100) / 100;
}

/** Adds the sales tax. */
export function withTax(amount: number) {
  return round(amount * 1.2);
}
`,
  'src/cart.ts': `import { withTax } from './price';

export class Cart {
  total(amount: number) {
    return withTax(amount);
  }
}

export function format(cart: Cart) {
  return String(cart);
}
`,
  'src/checkout.ts': `import { Cart } from './cart';

export function checkout() {
  const cart = new Cart();
  return cart.total(5);
}

export function format() {
  return 'receipt';
}
`,
};

/** Stands before the scripted model, and gives it one of its own lines in place of a review's question. */
export async function scriptReviews(world: World) {
  const { url } = world.model;
  const reviews = {
    line: '',
    /** The requests as the agents sent them. */
    asked: [] as any[],
    propose: (...memories) => void (reviews.line = `say: \`\`\`json\n${JSON.stringify({ memories })}\n\`\`\``),
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const question = /Question: What in this conversation(?:[^"\\]|\\.)*/;
    if (question.test(body)) reviews.asked.push(JSON.parse(body));
    const onward = forward(url + request.url, { method: request.method }, (answer) =>
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    onward.on('error', () => response.destroy());
    onward.end(body.replace(question, () => `Question: ${JSON.stringify(reviews.line).slice(1, -1)}`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.onClose(() => server.close().closeAllConnections());
  world.model.url = world.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${(server.address() as any).port}`;
  world.configureAgents();
  return reviews;
}
