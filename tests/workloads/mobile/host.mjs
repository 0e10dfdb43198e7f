// node host.mjs APP.dll: runs the app that lies beside this file on Mono's browser runtime.
// That runtime cannot wait for a tool, so each step waits for a line on standard input: one to run
// Main, and one to exit.
import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { dotnet, exit } from './dotnet.js';

/** @type {(name: string) => {name: string, virtualPath: string}} */
const asset = name => ({ name, virtualPath: name });
/** @type {(name: string) => boolean} */
const isNeededToStart = name =>
  name.startsWith('System.Private.CoreLib.') ||
  name.startsWith('System.Runtime.InteropServices.JavaScript.');

const assemblies = readdirSync(import.meta.dirname).filter(name => name.endsWith('.dll'));
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const runtime = await dotnet
  .withEnvironmentVariable('DOTNET_DiagnosticPorts', process.env.DOTNET_DiagnosticPorts)
  .withConfig({
    mainAssemblyName: process.argv[2],
    globalizationMode: 'invariant',
    resources: {
      coreAssembly: assemblies.filter(isNeededToStart).map(asset),
      assembly: assemblies.filter(name => !isNeededToStart(name)).map(asset),
      wasmNative: [asset('dotnet.native.wasm')],
      jsModuleNative: [asset('dotnet.native.js')],
      jsModuleRuntime: [asset('dotnet.runtime.js')],
      jsModuleDiagnostics: [asset('dotnet.diagnostics.js')],
    },
  })
  .create();

console.log('Created');
await lines.next();
await runtime.runMain();
await lines.next();
exit(0);
