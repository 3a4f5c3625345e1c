/** Work by id. Whoever asks while it runs shares that one attempt. */
export class Attempts<T> {
  private readonly running = new Map<string, Promise<T>>();

  share(id: string, start: () => Promise<T>): Promise<T> {
    const attempt = this.running.get(id) ?? start().finally(() => this.running.delete(id));
    this.running.set(id, attempt);
    return attempt;
  }
}
