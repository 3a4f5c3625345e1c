import { bundleAll } from './bundle';
import { main } from './programs';

main(bundleAll);
