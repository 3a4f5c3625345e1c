import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { claudeTranscript } from '../support/transcripts';
import { root, type World } from '../support/world';

const MEAN_BYTES = 800;
const MESSAGES_PER_SESSION = 100;
const YEAR_MS = 365 * 24 * 60 * 60 * 1000;

/** Planted in about one message in 2,000. */
export const RARE_WORD = 'quokka';
export const RUSSIAN_WORD = 'ошибка';
export const CHINESE_WORD = '数据库';

export function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** Real prose and real code, which nothing here was tuned to: the documents and sources of our dependencies. */
export function realText(extension) {
  const modules = join(root, 'node_modules');
  const texts = readdirSync(modules, { recursive: true, encoding: 'utf8' })
    .filter((name) => extension.test(name))
    .sort()
    .map((name) => join(modules, name))
    .filter((path) => statSync(path).isFile() && statSync(path).size < 400_000)
    .map((path) => readFileSync(path, 'utf8'));
  // Minified code is not what tools print.
  return texts.filter((text) => text.length > 2000 && text.length / text.split('\n').length < 120);
}

/** Words of a made-up language, the nth of which is used about 1/n as often as the first. */
function zipfText(random, firstLetter, letters, wordLengths, space, planted) {
  const word = () =>
    Array.from({ length: wordLengths[Math.floor(random() * wordLengths.length)] }, () =>
      String.fromCharCode(firstLetter + random() ** 2 * letters),
    ).join('');
  const words = Array.from({ length: 30_000 }, (_, rank) => (rank === 40 ? planted : word()));
  return Array.from({ length: 40 }, () =>
    Array.from({ length: 20_000 }, () => words[Math.floor(words.length ** random()) - 1]).join(space),
  );
}

/** Writes Claude Code transcripts with about 800 bytes of text to a message. Returns the bytes of text. */
export function writeCorpus(home, cwd, messages, { perSession = MESSAGES_PER_SESSION, seed = 1 } = {}) {
  const random = seeded(seed);
  const [prose, code] = [realText(/\.md$/), realText(/\.(js|ts|json)$/)];
  const [russian, chinese] = [
    zipfText(random, 0x430, 32, [2, 4, 5, 6, 8, 10], ' ', RUSSIAN_WORD),
    zipfText(random, 0x4e00, 3000, [1, 2, 2, 3], '', CHINESE_WORD),
  ];
  let bytes = 0;
  function slice(texts, meanBytes) {
    const text = texts[Math.floor(random() * texts.length)];
    // A few long messages hold much of the text.
    const length =
      Math.min((0.31 * meanBytes) / random() ** 0.72, 60_000) / (texts === russian ? 1.8 : texts === chinese ? 3 : 1);
    const from = Math.floor(random() * Math.max(1, text.length - length));
    // Hashes and ids keep the vocabulary growing, as in real history.
    const extra =
      random() < 0.0005 ? ` ${RARE_WORD}` : random() < 0.3 ? ` ${Math.floor(random() * 2 ** 31).toString(16)}` : '';
    const piece = text.slice(from, from + length).toWellFormed() + extra;
    bytes += Buffer.byteLength(piece);
    return piece;
  }
  for (let written = 0; written < messages; written += perSession) {
    const pick = random();
    const language = pick < 0.1 ? russian : pick < 0.2 ? chinese : prose;
    const step = (index) => {
      if (index % 10 === 0) return `Please ${slice(language, MEAN_BYTES * 0.3)}`;
      return index % 2
        ? { run: `cat ${slice(code, 60)}`, output: slice(code, MEAN_BYTES * 1.6) }
        : { answer: slice(language, MEAN_BYTES * 0.6) };
    };
    const transcript = claudeTranscript(home, cwd, {
      time: Math.round(Date.now() - 2 * 86_400_000 - random() * YEAR_MS),
    });
    for (let from = 0; from < perSession; from += 1000)
      transcript.add(...Array.from({ length: Math.min(1000, perSession - from) }, (_, index) => step(index)));
  }
  return bytes;
}

/** The usual size, and ten times that. */
export const SCALES = [1, 10];

/** At scale 1: 200 sessions of 100 messages, a repository of 1,000 files, 500 notes and 20 memories. */
export async function fillWorld(world: World, scale) {
  writeCorpus(world.home, world.project, 20_000 * scale);
  for (let index = 0; index < 1000 * scale; index++) {
    const callee = index >> 1;
    const uses = index ? `import { value${callee} } from '../part${callee % 50}/file${callee}';\n` : '';
    const source = `${uses}export function value${index}() {\n  return value${callee}();\n}\n`;
    writeFile(join(world.project, `part${index % 50}`, `file${index}.ts`), source);
  }
  world.git('add', '-A');
  world.git('commit', '-qm', 'Begin');
  const texts = realText(/\.md$/);
  writeVault(join(world.home, 'vault'), 500 * scale, texts);
  await world.velaJson(['import']);
  for (let index = 0; index < 20 * scale; index++)
    await world.velaJson(['kb', 'remember'], { input: `Entry ${index}\n${texts[index].slice(0, 1000)}` });
}

export function writeVault(folder, count, texts) {
  const random = seeded(count);
  const name = (index) => `Note ${index}`;
  let bytes = 0;
  for (let index = 0; index < count; index++) {
    const text = texts[Math.floor(random() * texts.length)];
    const from = Math.floor(random() * (text.length - 2000));
    const links = [0, 1, 2].map(() => `[[${name(Math.floor(random() * count))}]]`).join(', ');
    const rare = index % 2000 === 0 ? ' quokka' : '';
    const note = `---\ntags: [topic-${index % 50}]\n---\n# ${name(index)}\n\nSee ${links}.${rare}\n\n${text.slice(from, from + 2000)}`;
    bytes += statSync(writeFile(join(folder, `Folder ${index % 200}`, `${name(index)}.md`), note)).size;
  }
  return bytes;
}
