// Tells the read set of everything that ESLint, its config, its plugins and TypeScript take from outside. Listing their
// caches one by one would miss the next plugin's.
"use strict";

const fs = require("node:fs");
const { Session } = require("node:inspector");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const readSet = require("./read-set.cjs");

/** @typedef {Record<string, any>} Methods */

/** The environment variables that were read, in upper case. @type {Set<string>} */
const variablesRead = new Set();
/** Native import resolvers, which keep their own picture of the disk. @type {Set<{ clearCache(): void }>} */
const resolvers = new Set();
/** For each import that one of them could not resolve, whether it can now. @type {Map<string, () => boolean>} */
const unresolved = new Map();

/** The functions of eslint-plugin-import and eslint-plugin-import-x whose caches the read set understands. */
const IMPORT_PLUGIN = /\b(?:_?for|ModuleInfo\.\w+|fileExistsWithCaseSync)\b.*\(.*eslint-(?:plugin-import|module-utils)/;
const CYCLE_CACHE = /[\\/]eslint-plugin-import[\\/]lib[\\/]scc\.js$/;

/** @returns {import("./read-set.cjs").Holder} */
function caller() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 30, prepareStackTrace: undefined });
  const frames = (new Error().stack ?? "").split("\n").slice(1);
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  const first = frames.find((frame) => !frame.includes(__dirname)) ?? "";
  if (/[\\/]typescript[\\/]lib[\\/]/.test(first)) return "typescript";
  if (IMPORT_PLUGIN.test(first)) return "imports";
  return frames.some((frame) => frame.includes("groupVueFiles")) ? "vue" : "other";
}

/**
 * Replaces `owner[name]` by a function that does the same through `around`.
 * @param {Methods} owner
 * @param {string} name
 * @param {(call: () => any, args: any[], self: any) => any} around
 */
function wrap(owner, name, around) {
  if (typeof owner[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, args) => around(() => Reflect.apply(target, self, args), args, self),
  });
}

/** @param {string[]} names @param {(file: string) => void} note */
function observeCalls(names, note) {
  /** @param {() => unknown} call @param {unknown[]} args */
  const around = (call, [file]) => {
    if (typeof file === "string") note(path.resolve(file));
    else if (file instanceof URL && file.protocol === "file:") note(fileURLToPath(file));
    return call();
  };
  for (const name of names) {
    wrap(fs, name, around);
    wrap(fs, `${name}Sync`, around);
    wrap(fs.promises, name, around);
  }
}

/** The debugger is the one place that hears of every module, however it was loaded. */
function observeModules() {
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url } }) => {
    const file = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (path.isAbsolute(file)) readSet.noteRead(file, () => "other");
  });
  session.post("Debugger.enable");
  session.post("Debugger.setSkipAllPauses", { skip: true });
}

function observeResolvers() {
  wrap(process, "dlopen", (load, [addon]) => {
    load();
    const resolver = addon.exports?.ResolverFactory?.prototype;
    if (typeof resolver?.clearCache !== "function") return;
    wrap(resolver, "sync", (resolve, args, self) => {
      resolvers.add(self);
      const found = resolve();
      if (typeof found?.path === "string") readSet.noteProbe(found.path);
      else unresolved.set(args.join(" "), () => typeof resolve()?.path === "string");
      return found;
    });
  });
}

function start() {
  observeCalls(["readFile"], (file) => readSet.noteRead(file, caller));
  observeCalls(["readdir", "opendir"], (folder) => readSet.noteListing(folder, caller()));
  observeCalls(["stat", "lstat", "access", "exists"], readSet.noteProbe);
  syncBuiltinESMExports();
  observeModules();
  observeResolvers();
  process.env = new Proxy(process.env, {
    get(variables, name) {
      variablesRead.add(String(name).toUpperCase());
      return Reflect.get(variables, name);
    },
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}

/** @type {Record<string, string> | undefined} */
let firstEnvironment;
/** The module in which `import/no-cycle` keeps the cycles that it has found. @type {string | undefined} */
let cycleCache;

/**
 * Brings what the read set cannot see up to date.
 * @param {Record<string, string>} environment What a new ESLint would be started with.
 * @throws {readSet.Stale}
 */
function refresh(environment) {
  const first = (firstEnvironment ??= environment);
  for (const name of Object.keys({ ...first, ...environment })) {
    if (first[name] !== environment[name] && variablesRead.has(name.toUpperCase())) {
      throw new readSet.Stale(`${name} changed`);
    }
  }
  for (const resolver of resolvers) resolver.clearCache();
  for (const [request, resolves] of unresolved) if (resolves()) throw new readSet.Stale(`${request} now resolves`);
  cycleCache ??= Object.keys(require.cache).find((file) => CYCLE_CACHE.test(file));
  if (cycleCache) require.cache[cycleCache]?.exports.default.clearCache();
}

/** A JSON module is no script, so the debugger does not hear of it. */
function noteDataModules() {
  for (const file of Object.keys(require.cache)) if (file.endsWith(".json")) readSet.noteRead(file, () => "other");
}

module.exports = { noteDataModules, refresh, start };
