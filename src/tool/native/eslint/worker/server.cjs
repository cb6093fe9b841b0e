// The worker's door. It has a thread to itself, so it can show that the worker is alive, and end it, while a rule
// keeps the main thread busy.
"use strict";

const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { parentPort, workerData } = require("node:worker_threads");

/**
 * What hookd wrote down when it started this worker.
 * @typedef {object} WorkerRecord
 * @property {string} address The socket or named pipe to listen on.
 * @property {string} greeting Said first, so that hookd knows who answers.
 * @property {string} password Expected in each request.
 * @property {string} folder Where ESLint runs.
 * @property {string} eslint The folder of ESLint's package.
 * @property {number} idle_ms
 * @property {number} memory_bytes
 */

const TICK_MS = 500;
/** Longer than hookd waits for any answer. */
const STUCK_MS = 10 * 60 * 1000;

/** @type {{ file: string, record: WorkerRecord }} */
const { file, record } = workerData;
/** @type {{ socket: net.Socket, request: unknown }[]} The first is being answered. */
const queue = [];
let lastProgress = Date.now();
/** Tells hookd that the worker is alive, and whether it has yet to give its first answer. */
let signOfLife = "loading\n";

/** Whether the record on disk is still this worker's: hookd dismisses a worker by removing or replacing it. */
function isWanted() {
  try {
    return fs.readFileSync(file, "utf8").includes(record.password) && fs.existsSync(record.folder);
  } catch {
    return false;
  }
}

/** Ends the process. `process.exit` would end this thread alone. */
function end() {
  try {
    if (process.platform !== "win32") {
      fs.rmSync(record.address, { force: true });
      fs.rmdirSync(path.dirname(record.address));
    }
  } finally {
    // On Unix the worker leads a process group, which holds whatever a plugin started.
    process.kill(process.platform === "win32" ? process.pid : -process.pid, "SIGKILL");
  }
}

function startNext() {
  lastProgress = Date.now();
  if (queue.length > 0) parentPort?.postMessage(queue[0].request);
}

/** @param {net.Socket} socket @param {string} line */
function accept(socket, line) {
  let request;
  try {
    request = JSON.parse(line);
  } catch {
    // Not hookd: it gets what a wrong password gets.
  }
  if (request?.password !== record.password) {
    socket.destroy();
    return;
  }
  if (signOfLife !== "\n") socket.write(signOfLife);
  if (queue.push({ socket, request }) === 1) startNext();
}

parentPort?.on("message", (/** @type {{ reply: string, last: boolean }} */ { reply, last }) => {
  const socket = queue.shift()?.socket;
  signOfLife = "\n";
  if (!last && process.memoryUsage.rss() <= record.memory_bytes) {
    socket?.write(`${reply}\n`);
    startNext();
  } else if (socket && !socket.destroyed) {
    server.close();
    socket.on("close", end).write(`${reply}\n`);
    setTimeout(end, 10 * TICK_MS);
  } else {
    end();
  }
});

const server = net.createServer((socket) => {
  let received = "";
  socket.setEncoding("utf8");
  socket.on("error", () => socket.destroy());
  socket.on("data", (/** @type {string} */ chunk) => {
    received += chunk;
    if (chunk.endsWith("\n")) accept(socket, received);
  });
  socket.write(`${record.greeting}\n`);
});
server.on("error", end).listen(record.address);

setInterval(() => {
  for (const { socket } of queue) if (!socket.destroyed) socket.write(signOfLife);
  const patience = queue.length > 0 ? STUCK_MS : record.idle_ms;
  if (Date.now() - lastProgress > patience || !isWanted()) end();
}, TICK_MS);
