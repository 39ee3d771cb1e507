// Written by hookd install, which replaces it. To remove it, run: hookd uninstall --agent opencode
//
// OpenCode ends the turn if a plugin throws, and waits for it for ever. So everything here is caught, and
// every wait has a deadline.
import { spawn } from "node:child_process"

const COMMANDS = {}
const TOOLS = ["read", "edit", "write", "apply_patch", "bash"]
// The hook gives up well before these, unless the machine stalls.
const START_MS = 6000
const USUAL_MS = 1000

function runHook(event, fields) {
  return new Promise((resolve, reject) => {
    const hook = spawn("/bin/sh", ["-c", COMMANDS[event]], { stdio: ["pipe", "pipe", "ignore"] })
    const allowed = (event === "SessionStart" ? START_MS : USUAL_MS) + (Number(process.env.HOOKD_DEADLINE_MS) || 0)
    const timer = setTimeout(() => {
      reject(new Error("the hook is late"))
      hook.kill("SIGKILL")
      hook.stdout.destroy()
    }, allowed)
    const printed = []
    hook.stdout.on("data", (chunk) => printed.push(chunk))
    hook.stdin.on("error", () => {})
    hook.on("error", reject)
    hook.on("close", () => {
      clearTimeout(timer)
      resolve(Buffer.concat(printed).toString())
    })
    hook.stdin.end(JSON.stringify(fields) + "\n")
  })
}

function caught(work) {
  return async (...values) => {
    try {
      return await work(...values)
    } catch {}
  }
}

export const Hookd = async ({ directory, client }) => {
  let config = {}
  const sessions = new Map()

  // `start` is what hookd has yet to be told. It knows whether a resumed session has had its briefing.
  function sessionOf(id) {
    if (!sessions.has(id)) sessions.set(id, { start: "resume" })
    return sessions.get(id)
  }

  const toast = caught((message) => client.tui.showToast({ body: { message, variant: "info" } }))

  const ask = caught(async (event, id, fields) => {
    const { parent, agent } = sessionOf(id)
    const permissions = [config.permission, config.agent?.[agent]?.permission].filter(Boolean)
    const common = { directory, session: parent ?? id, subagent: parent ? id : "" }
    const printed = await runHook(event, { ...common, permissions: permissions.map((each) => JSON.stringify(each)), ...fields })
    const reply = JSON.parse(printed || "{}")
    if (reply.systemMessage) toast(reply.systemMessage)
    return reply.hookSpecificOutput?.additionalContext
  })

  async function contextFor(event, id, fields) {
    const session = sessionOf(id)
    const source = session.start
    session.start = undefined
    const blocks = [source && (await ask("SessionStart", id, { source })), await ask(event, id, fields)]
    return blocks.filter(Boolean).join("\n")
  }

  return {
    config: caught((given) => {
      config = given
    }),

    event: caught(async ({ event: { type, properties } }) => {
      if (type === "session.created") sessionOf(properties.info.id).parent = properties.info.parentID
      if (type === "session.compacted") sessionOf(properties.sessionID).start = "compact"
      if (type === "session.deleted") sessions.delete(properties.info.id)
      if (type === "session.idle") await ask("Idle", properties.sessionID, {})
    }),

    "chat.message": caught(async ({ sessionID }, { message, parts }) => {
      sessionOf(sessionID).agent = message.agent
      const id = parts.at(-1).id + "h" // Parts are put in the order of their ids.
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await contextFor("Prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    }),

    "tool.execute.after": caught(async ({ tool, sessionID, args }, result) => {
      if (!TOOLS.includes(tool) || typeof result.output !== "string") return
      const { exit, exists } = result.metadata ?? {}
      const fields = { tool, args, exit, existed: exists, output: exit ? result.output : "" }
      const text = await contextFor("Tool", sessionID, fields)
      if (text) result.output += "\n\n" + text
    }),
  }
}
