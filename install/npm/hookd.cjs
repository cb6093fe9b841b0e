#!/usr/bin/env node
// The `hookd` command of the npm package. It starts the native program from this platform's package, and that program
// registers its own path, so an agent's events do not wait for Node.
"use strict";

const { spawnSync } = require("node:child_process");

// Never 2, which an agent takes for a verdict.
const COULD_NOT_RUN = 3;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  process.stderr.write(`error: ${message}\n`);
  process.exit(COULD_NOT_RUN);
}

/** @returns {string} */
function locate() {
  const windows = process.platform === "win32";
  const name = `hookd-cli-${windows ? "windows-x64" : `${process.platform}-${process.arch}`}`;
  try {
    return require.resolve(`${name}/bin/hookd${windows ? ".exe" : ""}`);
  } catch {
    return fail(
      `hookd's program is in the package \`${name}\`, which is not installed\n` +
        "hint: Install again without `--omit=optional`. Where there is no such package, build hookd from a clone.",
    );
  }
}

const program = locate();
// Ctrl-C reaches the program too. Waiting for it lets it clean up before the prompt comes back.
process.on("SIGINT", () => {});
const { error, signal, status } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) fail(`\`${program}\` did not start: ${error.message}`);
if (signal) {
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}
process.exitCode = status ?? COULD_NOT_RUN;
