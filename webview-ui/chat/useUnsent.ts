import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { MAX_IMAGES_LENGTH, MAX_PROMPT_BYTES, type Image } from '../../extension/protocol/mail';
import { readTypedLine } from '../../extension/protocol/typedLine';
import type { Submission } from '../../extension/protocol/webview';
import { readImage } from './images';
import { problems, send, showProblem } from './requests';

/** What a person has written and attached, and not sent yet. */
export class Unsent {
  text = '';
  images: Image[] = [];
  /** Files that are still being read. */
  private reading = Promise.resolve();
  private unread = 0;

  constructor(
    private readonly deliver: (submission: Submission) => Promise<void>,
    private readonly onChange: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.text.trim() === '' && this.images.length === 0;
  }

  write(text: string): void {
    this.text = text;
    send({ type: 'draft', text });
    this.onChange();
  }

  /** Puts back words that did not get through, before any that have been typed since. */
  readonly giveBack = (text: string): void => this.write([text, this.text].filter(Boolean).join('\n\n'));

  attach(files: File[]): void {
    for (const file of files) {
      this.unread++;
      this.reading = this.reading
        .then(async () => {
          const images = [...this.images, await readImage(file)];
          if (images.reduce((length, { data }) => length + data.length, 0) > MAX_IMAGES_LENGTH)
            throw new Error(`${file.name} does not fit in this message. Send it in the next.`);
          this.setImages(images);
        })
        .catch(showProblem)
        .finally(() => this.unread--);
    }
  }

  detach(image: Image): void {
    this.setImages(this.images.filter((each) => each !== image));
  }

  submit(steer: boolean): void {
    if (this.unread > 0) return void this.reading.then(() => this.submit(steer));
    if (this.isEmpty) return;
    const { text } = this;
    const line = readTypedLine(text);
    if (line.type === 'incomplete') return problems.emit(line.hint);
    if (new Blob([text]).size > MAX_PROMPT_BYTES)
      return problems.emit(`A message holds at most ${MAX_PROMPT_BYTES / 1000} KB. Name a file with @ instead.`);
    // Only a message carries images, so they wait for one.
    const images = line.type === 'message' ? this.images : [];
    if (line.type === 'message') this.setImages([]);
    this.write('');
    this.deliver({ id: `msg-${crypto.randomUUID()}`, text, images, steer }).catch((error: unknown) => {
      this.setImages([...images, ...this.images]);
      this.giveBack(text);
      showProblem(error);
    });
  }

  private setImages(images: Image[]): void {
    this.images = images;
    this.onChange();
  }
}

export function useUnsent(draft: string | undefined, deliver: (submission: Submission) => Promise<void>): Unsent {
  const [, setVersion] = useState(0);
  const unsent = useMemo(() => new Unsent(deliver, () => setVersion((version) => version + 1)), []);
  useLayoutEffect(() => void (draft && unsent.giveBack(draft)), [draft]);
  return unsent;
}
