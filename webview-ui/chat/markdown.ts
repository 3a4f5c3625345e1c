import MarkdownIt, { type Token } from 'markdown-it';
import { highlight } from './highlight';

const MAX_COLOURED_LENGTH = 40_000;
const PIECE_LINES = { least: 40, most: 80 };
const WEB_LINK = /^https?:\/\//i;
/** A path, perhaps with a drive or a line number, and with no scheme or host. */
const FILE_LINK = /^(?![/\\]{2}|#)(?:[a-z]:(?=\/|%5C))?[^:]+(?::\d+(?:[:-]\d+)?)?$/i;
const LINK_DEFINITION = /^ {0,3}\[[^\]\n]+\]:/m;

// Agents' text is never HTML, and an image would be a request to wherever they like: it stays a link.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable('image');
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (url) => WEB_LINK.test(url) || FILE_LINK.test(url);
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;

/**
 * Long code is coloured and laid out in pieces, so that only the last is done again as it grows.
 * A piece ends, if it can, where no string or comment is likely to be open: before an unindented paragraph.
 */
function piecesOf(code: string): string[] {
  const pieces: string[][] = [];
  for (const line of code.split(/(?<=\n)/)) {
    const piece = pieces.at(-1);
    const isFresh = piece?.at(-1) === '\n' && /^\S/.test(line);
    if (piece && piece.length < PIECE_LINES[isFresh ? 'least' : 'most']) piece.push(line);
    else pieces.push([line]);
  }
  return pieces.map((lines) => lines.join(''));
}

rules.fence = rules.code_block = (tokens, at) => {
  const { content = '', info = '' } = tokens[at] ?? {};
  const [language = ''] = info.trim().split(/\s/);
  let length = 0;
  const html = piecesOf(content.replace(/\n$/, ''))
    .map((piece) => {
      const coloured = (length += piece.length) <= MAX_COLOURED_LENGTH ? highlight(piece, language) : undefined;
      return `<span>${coloured ?? escapeHtml(piece)}</span>`;
    })
    .join('');
  const copy = '<button class="tool-button" data-copy title="Copy Code"><span class="icon copy"></span></button>';
  return `<div class="code"><pre><code>${html}</code></pre>${copy}</div>`;
};

// VS Code itself opens whatever has an address, so a link to a file gets none.
rules.link_open = (tokens, at) => {
  const href = String(tokens[at]?.attrGet('href'));
  if (WEB_LINK.test(href)) return `<a href="${escapeHtml(href)}" title="${escapeHtml(href)}">`;
  const file = escapeHtml(markdown.normalizeLinkText(href));
  return `<a role="link" tabindex="0" data-file="${file}" title="${file}">`;
};

// The page's policy allows no style attribute.
rules.th_open = rules.td_open = (tokens, at) => {
  const [side = 'left'] = /right|center/.exec(String(tokens[at]?.attrGet('style'))) ?? [];
  return `<${tokens[at]?.tag} class="${side}">`;
};

function topLevelBlocks(tokens: Token[]): Token[][] {
  const blocks: Token[][] = [];
  for (const token of tokens)
    if (token.level === 0 && token.nesting >= 0) blocks.push([token]);
    else blocks.at(-1)?.push(token);
  return blocks;
}

function offsetOfLine(text: string, line: number): number {
  const ends = /\r\n?|\n/g;
  for (let passed = 0; passed < line; passed++) ends.exec(text);
  return ends.lastIndex;
}

/** Renders a text that grows, as one piece of HTML for each block, without going over its settled blocks again. */
export class MarkdownBlocks {
  private settledText = '';
  private settled: string[] = [];

  render(text: string, isGrowing: boolean): string[] {
    // A link's definition may come after its use.
    if (!text.startsWith(this.settledText) || (!isGrowing && LINK_DEFINITION.test(text))) {
      this.settledText = '';
      this.settled = [];
    }
    const rest = text.slice(this.settledText.length);
    const blocks = topLevelBlocks(markdown.parse(rest, {}));
    const rendered = blocks.map((tokens) => markdown.renderer.render(tokens, markdown.options, {}));
    const all = [...this.settled, ...rendered];
    // The last block may yet turn out to belong to the one before it, as "2" does when it becomes "2.".
    const firstOpenLine = blocks.at(-2)?.[0]?.map?.[0];
    if (firstOpenLine) {
      this.settled = all.slice(0, -2);
      this.settledText = text.slice(0, this.settledText.length + offsetOfLine(rest, firstOpenLine));
    }
    return all;
  }
}
