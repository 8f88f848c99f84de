"""A small project, a solver for it, and a model server on loopback that plays that solver."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STEPS = ["mkdir -p out/bin/lot", "cd out", "touch made", "cd bin", "touch made", "cd lot", "touch made"]
FIRST_LINE = 4
# By the model's name. Any other name solves the task.
REWARDS = {"right": 1.0, "half": 0.25, "noisy": 0.5, "mute": 0.0}


def write(folder, name):
    (folder / name).mkdir()
    (folder / name / "README.md").write_text("# Mill\n\n```sh\n" + "\n".join(STEPS) + "\n```\n")
    steps = ", ".join(f"{{ line = {line}, text = '{text}' }}" for line, text in enumerate(STEPS, FIRST_LINE))
    (folder / f"{name}.toml").write_text(
        f"source = '{name}'\ndocument = 'README.md'\nsteps = [{steps}]\n"
        "check.run = 'ls out/made out/bin/made out/bin/lot/made'\nlimits.output_mb = 1\n"
    )


def reply(text, model="right"):
    """`text` has the faulty document with its line numbers."""
    lines = {int(number): line for number, line in re.findall(r"^(\d+): ?(.*)$", text, re.MULTILINE)}
    errors = [
        {"type": "E4", "line": line, "fix": step} for line, step in enumerate(STEPS, FIRST_LINE) if lines[line] != step
    ]
    script = "\n".join(STEPS)
    if model == "mute":
        return "I cannot tell."
    if model == "half":
        errors, script = errors[:1], "true"
    if model == "noisy":
        errors.append({"type": "E2", "line": FIRST_LINE, "fix": STEPS[0]})
    return f"```json\n{json.dumps({'errors': errors})}\n```\n```bash\n{script}\n```\n"


def _message(request):
    """With a tool, it reads the document in two calls that need one shell."""
    outputs = [message for message in request["messages"] if message["role"] == "tool"]
    commands = ["page=README.md", "grep -n '' $page"] if request.get("tools") else []
    if request["model"] == "breaker":
        commands = ["kill 1; sleep 5", "true"]
    if len(outputs) < len(commands):
        function = {"name": "bash", "arguments": json.dumps({"command": commands[len(outputs)]})}
        call = {"id": f"call{len(outputs)}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    content = request["messages"][-1]["content"]
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    return {"role": "assistant", "content": reply(text, request["model"]) if "# Mill" in text else "No."}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = _message(request)
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        answer = {"id": "scripted", "created": 0, "model": request["model"], "usage": usage}
        if request.get("stream"):
            calls = [{**call, "index": 0} for call in message.get("tool_calls", [])]
            answer |= {"object": "chat.completion.chunk", "choices": [{**choice, "delta": {**message, "tool_calls": calls}}]}
            kind, body = "text/event-stream", f"data: {json.dumps(answer)}\n\ndata: [DONE]\n\n"
        else:
            answer |= {"object": "chat.completion", "choices": [{**choice, "message": message}]}
            kind, body = "application/json", json.dumps(answer)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
