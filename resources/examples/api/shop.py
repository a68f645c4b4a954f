"""The tutorial's API: python3 shop.py PORT. It gives products, and prints what is posted to it."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TITLES = {"BOLT-M8": "Bolt M8", "NUT-M8": "Nut M8", "DRILL-18V": "Cordless drill", "SAW-210": "Saw blade",
          "GLUE-750": "Wood glue"}


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        title = TITLES.get(self.path.removeprefix("/products/"))
        if self.headers["Authorization"] != "Bearer demo-token":
            self.reply(401, None)
        else:
            self.reply(200 if title else 404, {"product": {"title": title}})

    def do_POST(self) -> None:
        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.reply(200, None)

    def reply(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
