import { readFile } from 'node:fs/promises';
import { ifMissing } from '../platform/failures';
import { asObject, parseJson, type JsonObject } from '../platform/json';

export const readText = (path: string): Promise<string> => readFile(path, 'utf8').catch(ifMissing(''));

/** A small JSON file beside a transcript. One that is missing or half written has no fields. */
export const readObject = async (path: string): Promise<JsonObject> =>
  asObject(parseJson((await readText(path)).trim()));
