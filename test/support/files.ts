import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryFolder } from './system';

export const scratchFolder = () => fs.realpathSync.native(fs.mkdtempSync(join(temporaryFolder, 'vela-')));

export function writeFile(path, content, mode?) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content, { mode });
  return path;
}
