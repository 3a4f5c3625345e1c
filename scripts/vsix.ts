import { createVSIX } from '@vscode/vsce';
import { bundleAll } from './bundle';
import { root, vsix } from './programs';

export async function buildVsix(): Promise<void> {
  await bundleAll();
  await createVSIX({
    cwd: root,
    packagePath: vsix,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
}
