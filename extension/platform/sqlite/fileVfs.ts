import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { randomFillSync } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '../failures';

const VFS_NAME = 'files';
const MAX_PATH_BYTES = 4096;
const SECTOR_BYTES = 4096;
const UNIX_EPOCH_JULIAN_MS = 210_866_760_000_000n;

export interface VfsRules {
  /** The file that holds what SQLite calls `name`. */
  fileFor(name: string): string;
  /** Asked before each change to a file. */
  mayWrite(): boolean;
  /** May change the unused bytes of a page on its way into the main file. */
  beforePageWrite?(page: Uint8Array): void;
  /** SQLite only learns "I/O error"; this gets the cause. */
  onFailure(error: unknown): void;
}

export interface FileVfs {
  name: string;
  /** Calls `open` with the name under which SQLite reaches the file by these rules. */
  opening<T>(file: string, rules: VfsRules, open: (name: string) => T): T;
}

interface OpenFile {
  rules: VfsRules;
  /** Null for a log that does not exist and may not be created, which reads as empty. */
  descriptor: number | null;
  /** Set for a database's main file. */
  connection?: number;
}

function openForWriting(path: string): number {
  const isNew = !fs.existsSync(path);
  const descriptor = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
  if (!isNew || process.platform === 'win32') return descriptor;
  const folder = fs.openSync(dirname(path), 'r');
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
  return descriptor;
}

/** Lets SQLite use real files. It has no locks or shared memory: the election makes sure of a single writer. */
export function installFileVfs({ capi, wasm, vfs }: Sqlite3Static): FileVfs {
  type Code = ReturnType<InstanceType<typeof capi.sqlite3_io_methods>['xClose']>;
  const connections = new Map<number, VfsRules>();
  const files = new Map<number, OpenFile>();
  let lastConnection = 0;
  const ok = (): Code => capi.SQLITE_OK;

  function attempt<T extends { rules: VfsRules }>(subject: T | undefined, action: (subject: T) => Code | void): Code {
    if (!subject) return capi.SQLITE_MISUSE;
    try {
      return action(subject) ?? capi.SQLITE_OK;
    } catch (error) {
      subject.rules.onFailure(error);
      return errorCode(error) === 'ENOSPC' ? capi.SQLITE_FULL : capi.SQLITE_IOERR;
    }
  }

  const change = (pointer: number, action: (descriptor: number, file: OpenFile) => void): Code =>
    attempt(files.get(pointer), (file) =>
      file.descriptor !== null && file.rules.mayWrite() ? action(file.descriptor, file) : capi.SQLITE_READONLY,
    );

  /** Names are `<connection> <path>`, and SQLite makes a log's name from its database's. */
  function named(pointer: number): { connection: number; rules: VfsRules; path: string } | undefined {
    const name = wasm.cstrToJs(pointer) ?? '';
    const connection = parseInt(name);
    const rules = connections.get(connection);
    return rules && { connection, rules, path: rules.fileFor(name.slice(name.indexOf(' ') + 1)) };
  }

  const io = Object.assign(new capi.sqlite3_io_methods(), { $iVersion: 1 });
  vfs.installVfs({
    io: {
      struct: io,
      methods: {
        xClose: (pointer) =>
          attempt(files.get(pointer), ({ descriptor, connection }) => {
            files.delete(pointer);
            connections.delete(connection ?? 0);
            if (descriptor !== null) fs.closeSync(descriptor);
          }),
        xRead: (pointer, buffer, length, offset) =>
          attempt(files.get(pointer), ({ descriptor }) => {
            const read =
              descriptor === null ? 0 : fs.readSync(descriptor, wasm.heap8u(), buffer, length, Number(offset));
            if (read === length) return capi.SQLITE_OK;
            wasm.heap8u().fill(0, buffer + read, buffer + length);
            return capi.SQLITE_IOERR_SHORT_READ;
          }),
        xWrite: (pointer, buffer, length, offset) =>
          change(pointer, (descriptor, { rules, connection }) => {
            const bytes = wasm.heap8u().subarray(buffer, buffer + length);
            if (connection) rules.beforePageWrite?.(bytes);
            for (let done = 0; done < length;)
              done += fs.writeSync(descriptor, bytes, done, length - done, Number(offset) + done);
          }),
        xTruncate: (pointer, size) => change(pointer, (descriptor) => fs.ftruncateSync(descriptor, Number(size))),
        xSync: (pointer) => change(pointer, (descriptor) => fs.fdatasyncSync(descriptor)),
        xFileSize: (pointer, size) =>
          attempt(
            files.get(pointer),
            ({ descriptor }) => void wasm.poke64(size, BigInt(descriptor === null ? 0 : fs.fstatSync(descriptor).size)),
          ),
        xLock: ok,
        xUnlock: ok,
        xCheckReservedLock: (pointer, result) => attempt(files.get(pointer), () => void wasm.poke32(result, 0)),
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
      name: VFS_NAME,
      struct,
      methods: {
        xOpen: (_vfs, name, pointer, flags, outFlags) =>
          attempt(named(name), ({ connection, rules, path }) => {
            const isMain = (flags & capi.SQLITE_OPEN_MAIN_DB) !== 0;
            const descriptor = rules.mayWrite()
              ? openForWriting(path)
              : isMain || fs.existsSync(path)
                ? fs.openSync(path, 'r')
                : null;
            files.set(pointer, { rules, descriptor, connection: isMain ? connection : undefined });
            wasm.pokePtr(pointer, io.pointer ?? 0);
            if (outFlags) wasm.poke32(outFlags, flags);
          }),
        xDelete: (_vfs, name) =>
          attempt(named(name), ({ rules, path }) => (rules.mayWrite() ? fs.rmSync(path, { force: true }) : undefined)),
        xAccess: (_vfs, name, _flags, result) =>
          attempt(named(name), ({ path }) => void wasm.poke32(result, Number(fs.existsSync(path)))),
        xFullPathname: (_vfs, name, length, out) => attempt(named(name), () => void wasm.cstrncpy(out, name, length)),
        xRandomness: (_vfs, length, out) => randomFillSync(wasm.heap8u().subarray(out, out + length)).length as Code,
        xSleep: ok,
        xGetLastError: ok,
        xCurrentTimeInt64(_vfs, out) {
          wasm.poke64(out, BigInt(Date.now()) + UNIX_EPOCH_JULIAN_MS);
          return capi.SQLITE_OK;
        },
      },
    },
  });

  return {
    name: VFS_NAME,
    opening(file, rules, open) {
      connections.set(++lastConnection, rules);
      try {
        return open(`${lastConnection} ${file}`);
      } catch (error) {
        connections.delete(lastConnection);
        throw error;
      }
    },
  };
}
