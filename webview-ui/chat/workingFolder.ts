import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

/** The session's directory. */
export const WorkingFolder = createContext('');

/** Shortens the paths inside the session's directory that begin a word of the text. */
export function useRelativePaths(text: string): string {
  const folder = useContext(WorkingFolder);
  if (!folder) return text;
  return ` ${text}`.replaceAll(` ${folder}/`, ' ').replaceAll(` ${folder}\\`, ' ').slice(1);
}
