import { main } from './programs';
import { buildVsix } from './vsix';

main(buildVsix);
