"""The page with the list of berths."""

import html
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from berthbook import settings, store


def page() -> str:
    texts = json.loads(Path("static/texts.json").read_text())
    rows = "".join(f"<li>{number}: {html.escape(boat or texts['free'])}" for number, boat in store.berths())
    return f"<!doctype html><title>{html.escape(texts['title'])}</title><ul>{rows}</ul>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path != "/berths":
            self.send_error(404)
            return
        body = page().encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)


def serve() -> None:
    HTTPServer(("localhost", settings.read().getint("site", "port")), Handler).serve_forever()
