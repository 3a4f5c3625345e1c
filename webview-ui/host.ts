import { useEffect } from 'preact/hooks';

export const editor = acquireVsCodeApi<unknown>();

/** Messages come only from our own extension, which is typed by the same protocol. */
export function useMessages<T>(take: (message: T) => void, onListening?: () => void): void {
  useEffect(() => {
    const listener = (event: MessageEvent<T>): void => take(event.data);
    window.addEventListener('message', listener);
    onListening?.();
    return () => window.removeEventListener('message', listener);
  }, []);
}
