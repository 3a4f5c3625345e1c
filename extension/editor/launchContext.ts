import * as vscode from 'vscode';
import { definedVariables, type Environment } from '../platform/environment';
import { errorMessage } from '../platform/failures';
import { loginEnvironment } from '../platform/loginEnvironment';
import type { Origin } from '../protocol/command';
import type { Appearance } from '../protocol/runner';
import { inertNotice } from './notices';

let latest: Promise<Environment> | undefined;

const resolveEnvironment = (): Promise<Environment> =>
  loginEnvironment().catch((error: unknown) => {
    void vscode.window.showWarningMessage(
      inertNotice(`Agents get the editor's own environment, because ${errorMessage(error)}.`),
    );
    return definedVariables(process.env);
  });

export const lastEnvironment = (): Promise<Environment> => (latest ??= resolveEnvironment());

/** The environment of the user's shell. Asking a shell is slow, so each launch uses the last answer and asks anew. */
export async function userEnvironment(): Promise<Environment> {
  const isFirst = latest === undefined;
  const env = await lastEnvironment();
  if (!isFirst) void loginEnvironment().then((fresh) => (latest = Promise.resolve(fresh)), forgetEnvironment);
  // The editor itself may have been started from inside a session.
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^VELA_(SESSION|TOKEN|TERMINAL)$/.test(name)));
}

export function forgetEnvironment(): void {
  latest = undefined;
}

export const hasLightTheme = (): boolean =>
  [vscode.ColorThemeKind.Light, vscode.ColorThemeKind.HighContrastLight].includes(vscode.window.activeColorTheme.kind);

export const launchContext = async (cwd: string): Promise<{ origin: Origin; appearance: Appearance }> => ({
  origin: { cwd, env: await userEnvironment() },
  appearance: { light: hasLightTheme() },
});
