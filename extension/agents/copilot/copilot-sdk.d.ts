/** What we use of the module that Copilot gives its extensions. */
declare module '@github/copilot-sdk/extension' {
  export function joinSession(options: object): Promise<{
    sessionId: string;
    send(message: { prompt: string; mode: 'immediate' | 'enqueue'; attachments: object[] }): Promise<unknown>;
    rpc: { metadata: { isProcessing(): Promise<{ processing: boolean }> } };
    abort(): Promise<unknown>;
    on(listener: (event: unknown) => void): void;
  }>;
}
