import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import MarkdownIt from 'markdown-it';
import { unescape } from 'node:querystring';
import { VFile } from 'vfile';
import { matter } from 'vfile-matter';
import { errorMessage } from '../platform/failures';
import { asObject, type JsonObject } from '../platform/json';

// A bundle of its own, which the server loads when it first reads a note: see loadMarkdown.ts.

export interface Link {
  kind: 'wiki' | 'markdown';
  /** As written, less its heading and its label. */
  target: string;
}

export interface Document {
  /** Without the front matter, and with LF line ends. */
  text: string;
  properties: JsonObject;
  /** From the front matter, else the first top-level heading. */
  title: string | undefined;
  aliases: string[];
  /** Those of the front matter. */
  declaredTags: string[];
  tags: string[];
  /** Lines count from the top of the file. */
  outline: { level: number; text: string; line: number }[];
  links: Link[];
  problem: string | undefined;
}

const WIKI_LINK = /\[\[([^[\]\n|#]*)[^[\]\n]*\]\]/g;
/** As in Obsidian, digits alone are no tag. */
const TAG = /(?<=^|\s)#(?!\d+(?![\p{L}\p{N}\p{M}_/-]))([\p{L}\p{N}\p{M}_/-]+)/gu;
const HAS_SCHEME = /^([a-z][a-z\d+.-]*:|\/\/)/i;

// Escapes stay tokens of their own, so that `\#word` is no tag.
const parser = new MarkdownIt({ html: true }).disable('text_join');

const scalars = (value: unknown): string[] =>
  [value].flat().flatMap((each) => (typeof each === 'string' || typeof each === 'number' ? String(each) : []));

function splitMatter(whole: string): Pick<Document, 'text' | 'properties' | 'problem'> {
  // The library would not know a fence with spaces after it.
  const file = new VFile(whole.replace(/^---[ \t]+$/gm, '---'));
  try {
    matter(file, { strip: true, yaml: { logLevel: 'error' } });
    // Through JSON, which refuses the cycles that YAML's aliases can make.
    const properties = asObject(JSON.parse(JSON.stringify(file.data.matter ?? {})));
    // A note may begin with a rule, and have another further down.
    return { text: typeof file.data.matter === 'string' ? whole : String(file), properties, problem: undefined };
  } catch (error) {
    const problem = `its front matter is not valid YAML (${errorMessage(error).split('\n')[0]?.replace(/:$/, '')})`;
    return { text: whole, properties: {}, problem };
  }
}

const decoded = (bytes: Uint8Array): string => legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');

/** A document's `text` alone, which is quicker to get. */
export const readText = (bytes: Uint8Array): string => splitMatter(decoded(bytes)).text;

export function readDocument(bytes: Uint8Array): Document {
  const whole = decoded(bytes);
  const { text, properties, problem } = splitMatter(whole);
  const linesAbove = whole.split('\n').length - text.split('\n').length + 1;
  const outline: Document['outline'] = [];
  const links: Link[] = [];
  const prose: string[] = [];
  const tokens = parser.parse(text, {});
  tokens.forEach(({ children }, index) => {
    if (!children) return;
    const before = tokens[index - 1];
    if (before?.type === 'heading_open') {
      const words = children.map(({ type, content }) => (type === 'html_inline' ? '' : content)).join('');
      outline.push({ level: Number(before.tag[1]), text: words.trim(), line: linesAbove + (before.map?.[0] ?? 0) });
    }
    prose.push(children.map(({ type, content }) => (type === 'text' ? content : ' ')).join(''));
    for (const href of children.map((child) => String(child.attrGet('href') ?? '')))
      if (!HAS_SCHEME.test(href)) links.push({ kind: 'markdown', target: unescape(href.replace(/#.*/, '')) });
  });
  const linking = [...Object.values(properties).flatMap(scalars), ...prose].join('\n');
  for (const [, target = ''] of linking.matchAll(WIKI_LINK)) links.push({ kind: 'wiki', target: target.trim() });
  const listed = scalars(properties.tags ?? properties.tag).flatMap((tags) => tags.split(/[\s,]+/));
  const declaredTags = [...new Set(listed.map((tag) => tag.replace(/^#/, '')).filter(Boolean))];
  const inlineTags = [...prose.join('\n').replace(WIKI_LINK, '').matchAll(TAG)].map(([, tag = '']) => tag);
  return {
    ...{ text, properties, outline, declaredTags },
    title: scalars(properties.title)[0] || outline.find(({ level }) => level === 1)?.text || undefined,
    aliases: scalars(properties.aliases ?? properties.alias),
    tags: [...new Set([...declaredTags, ...inlineTags])],
    links: [...new Map(links.filter(({ target }) => target).map((link) => [link.kind + link.target, link])).values()],
    problem: /[\ufffd\0]/.test(whole) ? 'some of it is not UTF-8 text. Save it as UTF-8' : problem,
  };
}
