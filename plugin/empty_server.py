"""An MCP server with no tools, which stands in for hookd's until the plugin is set up.

Claude Code remembers a server that failed to start, and would not try it again in the next session.
"""

import json
import sys
from typing import Any

METHOD_NOT_FOUND = -32601


# The types are quoted because this runs on whichever Python the machine has, however old.
def outcome(request: "dict[str, Any]") -> "dict[str, Any]":
    if request.get("method") == "initialize":
        greeting = {"capabilities": {}, "serverInfo": {"name": "hookd", "version": "setting up"}}
        return {"result": {"protocolVersion": request["params"]["protocolVersion"], **greeting}}
    if request.get("method") == "ping":
        return {"result": {}}
    return {"error": {"code": METHOD_NOT_FOUND, "message": "hookd is still setting itself up"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome(request)}), flush=True)
