// hookd's plugin for OpenCode 1 and 2. Do not edit it: `hookd init` writes and replaces it.
//
// It decides nothing. It hands each event to hookd, and does what the reply says.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";

/**
 * @typedef {{ block?: string, context?: string, message?: string }} Reply
 *   `block` denies a call or refuses a stop, `context` is for the model, `message` for the person.
 * @typedef {{ id: string, parent?: string }} Session
 * @typedef {{ providerID: string, modelID: string }} Model
 * @typedef {{ command: string, args: string[], ifMissing: Record<string, string>, digest: string }}
 *   Registration
 */

/** @type {Registration} */
const registration = { command: "hookd", args: ["run"], ifMissing: {}, digest: "" };
// The registration ends here.

/**
 * @param {1 | 2} line OpenCode's product line.
 * @param {string} cwd
 * @param {(message: string, sessionID: string) => void} show Shows the person a message.
 */
function connect(line, cwd, show) {
  /** @type {Set<string>} */
  const started = new Set();
  /** @type {Map<string, string[]>} What waits for the next tool's result, for each session. */
  const waiting = new Map();

  /**
   * @param {string} event
   * @param {Session} session
   * @param {object} [fields]
   * @returns {Promise<string | undefined>} The reason to block, if there is one.
   */
  async function send(event, session, fields) {
    // Version 1 cannot refuse a subagent's stop, so there its work counts as the main agent's.
    const agent_id = line === 2 && session.parent ? session.id : undefined;
    const ids = { session_id: session.parent ?? session.id, agent_id };
    const payload = { hook_event_name: event, opencode_line: line, cwd, ...ids, ...fields };
    /** @type {Reply} */
    let reply;
    try {
      reply = JSON.parse((await run(JSON.stringify(payload), cwd)) || "{}");
    } catch {
      // To throw would deny the call.
      reply = JSON.parse(registration.ifMissing[event] ?? "{}");
    }
    if (reply.message) show(reply.message, ids.session_id);
    if (reply.context) waiting.set(session.id, [...(waiting.get(session.id) ?? []), reply.context]);
    return reply.block;
  }

  return {
    /** @type {(session: Session, prompt: string) => Promise<void>} */
    async prompt(session, prompt) {
      if (session.parent) return;
      if (!started.has(session.id)) await send("SessionStart", session, { source: "startup" });
      started.add(session.id);
      await send("UserPromptSubmit", session, { prompt });
    },
    /** @type {(session: Session, tool: string, id: string, input: unknown) => Promise<void>} */
    async before(session, tool_name, tool_use_id, tool_input) {
      const reason = await send("PreToolUse", session, { tool_name, tool_use_id, tool_input });
      if (reason) throw new Error(reason);
    },
    /**
     * Gives the text to add to the tool's result.
     * @type {(session: Session, tool: string, id: string, input: unknown, result: object)
     *   => Promise<string>}
     */
    async after(session, tool_name, tool_use_id, tool_input, tool_response) {
      await send("PostToolUse", session, { tool_name, tool_use_id, tool_input, tool_response });
      if ("error" in tool_response) return "";
      const notes = new Set(waiting.get(session.id));
      waiting.delete(session.id);
      return [...notes].join("\n\n");
    },
    /**
     * @type {(session: Session, last?: string, running?: readonly object[])
     *   => Promise<string | undefined>}
     */
    stop(session, last_assistant_message, background_tasks) {
      return send(session.parent ? "SubagentStop" : "Stop", session, {
        last_assistant_message,
        background_tasks,
      });
    },
  };
}

/** @type {(input: string, cwd: string) => Promise<string>} */
function run(input, cwd) {
  return new Promise((resolve, reject) => {
    const options = { cwd, windowsHide: true };
    const child = execFile(registration.command, registration.args, options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // hookd stops reading a payload that is too large, and says so in its reply.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** @type {(parts: readonly { type: string, text?: string }[]) => string} */
function textOf(parts) {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** @type {import("@opencode-ai/plugin").Plugin} */
async function version1({ client, directory }) {
  const isHeadless = process.argv.includes("run");
  const hookd = connect(1, directory, (message) => {
    if (isHeadless) console.error(message);
    else void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  });
  /** @type {Map<string, string>} Each subagent's main session. */
  const parents = new Map();
  /** @type {Map<string, { agent: string, model: Model, text?: string, done?: boolean }>} */
  const turns = new Map();
  /** @type {(id: string) => Session} */
  const session = (id) => ({ id, parent: parents.get(id) });
  /** @type {Promise<unknown>} */
  let stopping = Promise.resolve();

  /** @param {string} id */
  async function stop(id) {
    const turn = turns.get(id);
    turns.delete(id);
    // Nothing waits for a subagent that is idle, and the person may have interrupted the agent.
    if (!turn?.done || parents.has(id)) return;
    const text = await hookd.stop(session(id), turn.text);
    if (!text) return;
    const { agent, model } = turn;
    if (!isHeadless)
      return client.session.promptAsync({
        path: { id },
        body: { agent, model, parts: [{ type: "text", text }] },
      });
    // `opencode run` is shutting down by now, so another has to carry the session on.
    const flags = [
      "--session",
      id,
      "--agent",
      agent,
      "--model",
      `${model.providerID}/${model.modelID}`,
    ];
    if (process.argv.includes("--auto")) flags.push("--auto");
    if (/--format[ =]json/.test(process.argv.join(" "))) flags.push("--format=json");
    const child = spawn(process.execPath, ["run", ...flags], {
      cwd: directory,
      stdio: ["pipe", "inherit", "inherit"],
    });
    child.stdin.end(text);
    return once(child, "close");
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      turns.set(sessionID, { agent: message.agent, model: message.model });
      const typed = parts.filter((part) => !("synthetic" in part && part.synthetic));
      if (typed.length > 0) await hookd.prompt(session(sessionID), textOf(typed));
    },
    "tool.execute.before": ({ sessionID, tool, callID }, { args }) =>
      hookd.before(session(sessionID), tool, callID, args),
    async "tool.execute.after"({ sessionID, tool, callID, args }, result) {
      // An MCP tool's result has `content` in place of `output`.
      const { content } = /** @type {{ content?: { type: string, text?: string }[] }} */ (result);
      const response = {
        output: content ? textOf(content) : result.output,
        exit: result.metadata?.exit,
      };
      const text = await hookd.after(session(sessionID), tool, callID, args, response);
      if (text && content) content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      Object.assign(turns.get(sessionID) ?? {}, { text });
    },
    async event({ event }) {
      if (event.type === "session.created") {
        const { id, parentID } = event.properties.info;
        if (parentID) parents.set(id, parents.get(parentID) ?? parentID);
      } else if (event.type === "message.updated" && event.properties.info.role === "assistant") {
        const { sessionID, finish, error } = event.properties.info;
        Object.assign(turns.get(sessionID) ?? {}, { done: Boolean(finish) && !error });
      } else if (event.type === "session.idle") {
        stopping = Promise.allSettled([stopping, stop(event.properties.sessionID)]);
      }
    },
    // Events are not awaited, but this is.
    async dispose() {
      if (isHeadless) await stopping;
    },
  };
}

/** @param {import("@opencode/plugin/promise/plugin").Context} context */
async function version2(context) {
  // Version 1 calls this too, with less.
  if (!context.tool) return;
  const hookd = connect(2, context.location.directory, (text, sessionID) => {
    // A message to a session that is at work would keep the agent going.
    context.session
      .wait({ sessionID })
      .then(() => context.session.synthetic({ sessionID, text, description: text, resume: false }))
      .catch(() => {});
  });

  /** @type {(id: string) => Promise<Session>} */
  async function session(id) {
    const { parentID } = await context.session.get({ sessionID: id });
    return { id, parent: parentID && ((await session(parentID)).parent ?? parentID) };
  }

  await context.session.hook("prompt", async ({ sessionID, prompt }) => {
    await hookd.prompt(await session(sessionID), prompt.text);
  });
  await context.tool.hook("execute.before", async ({ sessionID, tool, id, input }) => {
    await hookd.before(await session(sessionID), tool, id, input);
  });
  await context.tool.hook("execute.after", async (call) => {
    const { sessionID, tool, id, input } = call;
    if (call.status === "error") {
      await hookd.after(await session(sessionID), tool, id, input, { error: call.error.message });
      return;
    }
    const { content = [], metadata } = call.result;
    const parts =
      typeof content === "string"
        ? [{ type: /** @type {const} */ ("text"), text: content }]
        : content;
    const response = { output: textOf(parts), exit: metadata?.exit, status: metadata?.status };
    const text = await hookd.after(await session(sessionID), tool, id, input, response);
    if (text) call.result = { ...call.result, content: [...parts, { type: "text", text }] };
  });
  await context.session.hook("experimental.idle", async ({ sessionID, background }) => {
    const last = (await context.session.context({ sessionID })).at(-1);
    const said = last?.type === "assistant" ? textOf(last.content) : undefined;
    const text = await hookd.stop(await session(sessionID), said, background);
    if (text) await context.session.synthetic({ sessionID, text, description: text });
  });
}

export default { id: `hookd.${registration.args.at(-1)}`, server: version1, setup: version2 };
