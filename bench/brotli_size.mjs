// Prints the size of a file as a web server would send it.

import { readFileSync } from 'node:fs';
import { brotliCompressSync, constants } from 'node:zlib';

const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
console.log(brotliCompressSync(readFileSync(process.argv[2]), { params }).length);
