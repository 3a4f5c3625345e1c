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

const LANGUAGES = { bash, cpp, csharp, css, diff, go, ini, java, json, python, rust, sql, typescript, xml, yaml };
const ALIASES = { typescript: ['javascript', 'js', 'jsx', 'mjs', 'cjs'], cpp: ['c'], bash: ['shell', 'console'] };

const MAX_REMEMBERED = 200;

/** A block that streams asks for the same pieces at each frame. */
const remembered = new Map<string, string>();

/** Not at start-up: many conversations have no code. */
function register(): void {
  for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);
  for (const [languageName, aliases] of Object.entries(ALIASES)) hljs.registerAliases(aliases, { languageName });
}

/** Escaped HTML, or nothing for a language that we do not know. */
export function highlight(code: string, language: string): string | undefined {
  if (!language) return undefined;
  if (hljs.listLanguages().length === 0) register();
  if (!hljs.getLanguage(language)) return undefined;
  const key = `${language} ${code}`;
  const html = remembered.get(key) ?? hljs.highlight(code, { language, ignoreIllegals: true }).value;
  remembered.delete(key);
  remembered.set(key, html);
  if (remembered.size > MAX_REMEMBERED) remembered.delete(remembered.keys().next().value ?? '');
  return html;
}
