// A resident ESLint. It answers as a new ESLint process would, or says that it is stale and ends.
"use strict";

const fs = require("node:fs");
const nodeModule = require("node:module");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { Worker } = require("node:worker_threads");
const readSet = require("./read-set.cjs");
const observe = require("./observe.cjs");

/**
 * @typedef {import("eslint").ESLint} ESLint
 * @typedef {import("eslint").ESLint.LintResult} Result
 * @typedef {{ file: string, text: string }} Job
 * @typedef {{ jobs: Job[], options: import("eslint").ESLint.Options, environment: Record<string, string> }} Request
 */

/** typescript-eslint looks for new files at most four times a second. */
const RELOAD_INTERVAL_MS = 260;

const recordFile = process.argv[2];
/** @type {import("./server.cjs").WorkerRecord} */
const record = JSON.parse(fs.readFileSync(recordFile, "utf8"));
const server = new Worker(path.join(__dirname, "server.cjs"), { workerData: { file: recordFile, record }, execArgv: [] });

/** @type {ESLint | undefined} */
let resident;
let keepsExports = false;

/** @param {Request["options"]} options @returns {Promise<ESLint>} */
async function load(options) {
  // @ts-expect-error It came with Node 22.8, and the types are those of Node 20.
  nodeModule.enableCompileCache?.();
  observe.start();
  const library = nodeModule.createRequire(path.join(record.eslint, "package.json"))(record.eslint);
  const Linter = library.loadESLint ? await library.loadESLint() : library.ESLint;
  return new Linter(options);
}

/** A failure of the parser's setup has no line, unlike a syntax error. @param {Result} result */
function setupFailed(result) {
  return result.messages.some((message) => message.fatal && !message.line);
}

/** @param {ESLint} eslint @param {string} file */
async function configFor(eslint, file) {
  return (await eslint.isPathIgnored(file)) ? undefined : eslint.calculateConfigForFile(file);
}

/** @param {import("eslint").Linter.RulesRecord} rules */
function tablesExports(rules = {}) {
  const isOn = (/** @type {unknown} */ setting) => !["0", "off"].includes(String([setting].flat()[0]));
  return Object.keys(rules).some((rule) => rule.endsWith("/no-unused-modules") && isOn(rules[rule]));
}

/** Whether linting with `config` hands the text to a TypeScript program. @param {any} config */
function isTyped(config) {
  const options = config?.languageOptions?.parserOptions ?? config?.parserOptions;
  return Boolean(options?.project || options?.projectService || options?.EXPERIMENTAL_useProjectService);
}

/** @param {ESLint} eslint @param {Job} job @param {boolean} warm */
async function lint(eslint, { file, text }, warm) {
  readSet.noteSurroundings(path.dirname(file));
  const run = () => eslint.lintText(text, { filePath: file, warnIgnored: true });
  let results = await run();
  if (warm && results.some(setupFailed)) {
    await sleep(RELOAD_INTERVAL_MS);
    results = await run();
    // Only a new process can tell whether the fault is the project's or comes from having lived this long.
    if (results.some(setupFailed)) throw new readSet.Stale(`${file} is in no program`);
  }
  const config = await configFor(eslint, file);
  if (isTyped(config)) readSet.noteLinted(file, text);
  keepsExports ||= tablesExports(config?.rules);
  if (keepsExports) readSet.distrustImports();
  return results.map(({ filePath, messages }) => ({ filePath, messages }));
}

/** Shows TypeScript the sources that changed behind its back. @param {ESLint} eslint @param {Job[]} jobs */
async function catchUp(eslint, jobs) {
  for (const [file, text] of readSet.changedSources()) {
    if (!isTyped(await configFor(eslint, file))) throw new readSet.Stale(`${file} changed`);
    if (file !== jobs[0]?.file) await lint(eslint, { file, text }, true);
  }
}

/** @param {Request} request */
async function answer({ jobs, options, environment }) {
  const warm = resident !== undefined;
  observe.refresh(environment);
  resident ??= await load(options);
  if (warm) await catchUp(resident, jobs);
  const results = [];
  for (const job of jobs) results.push(...(await lint(resident, job, warm)));
  observe.noteDataModules();
  return results;
}

server.on("message", async (/** @type {Request} */ request) => {
  // With nothing else to wait for, a config that never resolves ends the process, as it ends ESLint's own.
  server.unref();
  let reply;
  try {
    process.chdir(record.folder);
    reply = { results: await answer(request) };
    // Windows cannot remove a folder that a process stands in.
    process.chdir(path.parse(record.folder).root);
  } catch (error) {
    reply = error instanceof readSet.Stale ? { stale: error.message } : { failed: String(error) };
  }
  server.ref();
  server.postMessage({ reply: JSON.stringify(reply), last: !("results" in reply) });
});
