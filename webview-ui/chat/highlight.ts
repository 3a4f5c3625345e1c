import type { LanguageFn } from 'highlight.js';
import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';

/** By the names that a fence may give. Each is registered when it is first met, since that takes milliseconds. */
const LANGUAGES: [string, LanguageFn][] = [
  ['bash sh zsh shell', bash],
  ['cpp c h hpp cc c++', cpp],
  ['csharp cs c#', csharp],
  ['css', css],
  ['diff patch', diff],
  ['go golang', go],
  ['ini toml', ini],
  ['java', java],
  ['json jsonc jsonl', json],
  ['python py', python],
  ['rust rs', rust],
  ['sql', sql],
  ['typescript ts tsx javascript js jsx mjs cjs', typescript],
  ['xml html svg', xml],
  ['yaml yml', yaml],
];
const MAX_REMEMBERED = 200;

/** A block that streams asks for the same pieces at each frame. */
const remembered = new Map<string, string>();

/** Escaped HTML, or nothing for a language that we do not know. */
export function highlight(code: string, name: string): string | undefined {
  const [language, definition] = LANGUAGES.find(([names]) => names.split(' ').includes(name.toLowerCase())) ?? [];
  if (!language || !definition) return undefined;
  if (!hljs.getLanguage(language)) hljs.registerLanguage(language, definition);
  const key = `${language} ${code}`;
  const html = remembered.get(key) ?? hljs.highlight(code, { language, ignoreIllegals: true }).value;
  remembered.delete(key);
  remembered.set(key, html);
  if (remembered.size > MAX_REMEMBERED) remembered.delete(remembered.keys().next().value ?? '');
  return html;
}
