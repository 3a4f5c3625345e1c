import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { randomFillSync } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '../platform/failures';

const MAX_PATH_BYTES = 4096;
const SECTOR_BYTES = 4096;
const UNIX_EPOCH_JULIAN_MS = 210_866_760_000_000n;

export interface VfsRules {
  /** The file that holds what SQLite calls `name`. */
  fileFor(name: string): string;
  /** Asked before each change to a file. */
  mayWrite(): boolean;
  /** SQLite only learns "I/O error"; this gets the cause. */
  onFailure(error: unknown): void;
}

function syncFolder(path: string): void {
  if (process.platform === 'win32') return;
  const folder = fs.openSync(dirname(path), 'r');
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
}

/** Lets SQLite use real files. It has no locks or shared memory: the election makes sure of a single user. */
export function installFileVfs({ capi, wasm, vfs }: Sqlite3Static, name: string, rules: VfsRules): void {
  const descriptors = new Map<number, number>();
  const descriptor = (file: number): number => descriptors.get(file) ?? -1;
  const pathAt = (pointer: number): string => rules.fileFor(wasm.cstrToJs(pointer) ?? '');
  const ok = (): typeof capi.SQLITE_OK => capi.SQLITE_OK;
  type Code = ReturnType<InstanceType<typeof capi.sqlite3_io_methods>['xClose']>;

  const attempt = (action: () => unknown, failure: Code = capi.SQLITE_IOERR): Code => {
    try {
      action();
      return capi.SQLITE_OK;
    } catch (error) {
      rules.onFailure(error);
      return errorCode(error) === 'ENOSPC' ? capi.SQLITE_FULL : failure;
    }
  };
  const change = (action: () => unknown): Code => (rules.mayWrite() ? attempt(action) : capi.SQLITE_READONLY);
  const answer = (pointer: number, value: number): Code => attempt(() => wasm.poke32(pointer, value));

  const io = Object.assign(new capi.sqlite3_io_methods(), { $iVersion: 1 });
  vfs.installVfs({
    io: {
      struct: io,
      methods: {
        xClose: (file) =>
          attempt(() => {
            fs.closeSync(descriptor(file));
            descriptors.delete(file);
          }),
        xRead(file, buffer, length, offset) {
          let read = 0;
          const code = attempt(() => (read = fs.readSync(descriptor(file), wasm.heap8u(), buffer, length, offset)));
          if (code !== capi.SQLITE_OK || read === length) return code;
          wasm.heap8u().fill(0, buffer + read, buffer + length);
          return capi.SQLITE_IOERR_SHORT_READ;
        },
        xWrite: (file, buffer, length, offset) =>
          change(() => {
            for (let done = 0; done < length;)
              done += fs.writeSync(
                descriptor(file),
                wasm.heap8u(),
                buffer + done,
                length - done,
                Number(offset) + done,
              );
          }),
        xTruncate: (file, size) => change(() => fs.ftruncateSync(descriptor(file), Number(size))),
        xSync: (file) => attempt(() => fs.fdatasyncSync(descriptor(file))),
        xFileSize: (file, size) => attempt(() => wasm.poke64(size, BigInt(fs.fstatSync(descriptor(file)).size))),
        xLock: ok,
        xUnlock: ok,
        xCheckReservedLock: (_file, result) => answer(result, 0),
        xFileControl: () => capi.SQLITE_NOTFOUND,
        xSectorSize: () => SECTOR_BYTES as Code,
        xDeviceCharacteristics: () => capi.SQLITE_IOCAP_POWERSAFE_OVERWRITE as Code,
      },
    },
  });

  const struct = new capi.sqlite3_vfs();
  const probe = new capi.sqlite3_file();
  Object.assign(struct, { $iVersion: 2, $szOsFile: probe.structInfo.sizeof, $mxPathname: MAX_PATH_BYTES });
  probe.dispose();
  vfs.installVfs({
    vfs: {
      name,
      struct,
      methods: {
        xOpen: (_vfs, fileName, file, flags, outFlags) =>
          attempt(() => {
            wasm.pokePtr(file, 0);
            const path = pathAt(fileName);
            const creates = !fs.existsSync(path) && rules.mayWrite();
            const mode = rules.mayWrite() ? fs.constants.O_RDWR | fs.constants.O_CREAT : fs.constants.O_RDONLY;
            descriptors.set(file, fs.openSync(path, mode, 0o600));
            if (creates) syncFolder(path);
            wasm.pokePtr(file, io.pointer ?? 0);
            if (outFlags) wasm.poke32(outFlags, flags);
          }, capi.SQLITE_CANTOPEN),
        xDelete: (_vfs, fileName) => change(() => fs.rmSync(pathAt(fileName), { force: true })),
        xAccess: (_vfs, fileName, _flags, result) => answer(result, fs.existsSync(pathAt(fileName)) ? 1 : 0),
        xFullPathname: (_vfs, fileName, length, out) => attempt(() => wasm.cstrncpy(out, fileName, length)),
        xRandomness: (_vfs, length, out) => attempt(() => randomFillSync(wasm.heap8u(), out, length)),
        xSleep: ok,
        xGetLastError: ok,
        xCurrentTimeInt64: (_vfs, out) => attempt(() => wasm.poke64(out, BigInt(Date.now()) + UNIX_EPOCH_JULIAN_MS)),
      },
    },
  });
}
