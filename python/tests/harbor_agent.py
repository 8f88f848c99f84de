"""An agent for Harbor that reads the document, and asks the scripted model for its answer."""

import json
import os
import shlex
from urllib.request import Request, urlopen

from harbor.agents.nop import NopAgent


class Reader(NopAgent):
    async def run(self, instruction, environment, context):
        document = await environment.exec("grep -n '' README.md")
        body = {"model": self.model_name, "messages": [{"role": "user", "content": document.stdout}]}
        with urlopen(Request(os.environ["OPENAI_BASE_URL"], json.dumps(body).encode())) as answer:  # noqa: ASYNC210
            reply = json.load(answer)["choices"][0]["message"]["content"]
        await environment.exec(f"printf %s {shlex.quote(reply)} >/logs/artifacts/answer.md")
