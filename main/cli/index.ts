#!/usr/bin/env node
import module from 'node:module'
import { homedir } from 'node:os'

// Compiling is much of a short command's time, and the cache applies only to what is loaded after this.
module.enableCompileCache?.(`${homedir()}/.cache/opencode-memory`)
void import('./main.ts').then(({ main }) => main(process.argv.slice(2)))
