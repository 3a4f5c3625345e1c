import { resolve } from 'node:path';
import { errorCode } from '../platform/failures';
import { plainText } from '../platform/plainText';
import { cannotWrite } from '../protocol/errors';
import { velaCommand } from './command';
import { required } from './parameters';

export const backup = velaCommand({
  name: 'vela backup',
  summary: 'Copy the store to a plain SQLite file, while everything goes on running.',
  parameters: { file: required('<file>', 'a file that does not exist yet') },
  examples: ['vela backup ~/vela-backup.db'],
  async run({ file }, { host, request }) {
    const path = resolve(request.cwd, file);
    const bytes = await host.store.copyTo(path).catch((error: unknown) => {
      throw errorCode(error) ? cannotWrite(path, error) : error;
    });
    return { path, bytes };
  },
  text: ({ path, bytes }) => `Wrote ${plainText(path)} (${(bytes / 1e6).toFixed(1)} MB).`,
});
