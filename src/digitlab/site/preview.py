"""Serves a report to this machine alone, adding to each page a script that reloads it."""

import asyncio
import json
import threading
import uuid
from pathlib import Path
from typing import Any

from tornado import httpserver, netutil, routing, web, websocket

from digitlab.errors import DigitlabError

HOST, USUAL_PORT = "127.0.0.1", 8000
SCRIPT = Path(__file__).with_name("static") / "preview.js"


class Preview:
    def __init__(self, folder: Path, port: int | None) -> None:
        """With no port, it takes the usual one or else any that is free."""
        self.folder, self.status = folder.resolve(), ("building", "")
        self.build = uuid.uuid4().hex  # not a count, as a tab may outlive the watch
        self.browsers: set[Updates] = set()
        for candidate in (USUAL_PORT, 0) if port is None else (port,):
            try:
                self._sockets = netutil.bind_sockets(candidate, HOST)
                break
            except OSError as error:
                if port is not None:
                    raise DigitlabError(f"port {port}: {error.strerror}. Choose another.") from None
        self.address = f"http://{HOST}:{self._sockets[0].getsockname()[1]}/"
        self._loop = asyncio.SelectorEventLoop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._loop.call_soon_threadsafe(self._listen)

    def announce(self, state: str, message: str = "") -> None:
        def tell_all() -> None:
            self.build = uuid.uuid4().hex if state == "built" else self.build
            self.status = state, message
            for browser in self.browsers:
                browser.report()

        self._loop.call_soon_threadsafe(tell_all)

    def _listen(self) -> None:
        files = {"path": str(self.folder), "default_filename": "index.html"}
        routes: Any = [(r"/\.updates", Updates), (r"/(.*)", Files, files)]
        # Another site's name must not be made to point here, and so read the report.
        local = routing.HostMatches(r"(127\.0\.0\.1|localhost)$")
        application = web.Application([(local, routes)], preview=self, log_function=lambda _: None)
        httpserver.HTTPServer(application).add_sockets(self._sockets)


class Updates(websocket.WebSocketHandler):
    def open(self, *_: str, **__: str) -> None:
        self.settings["preview"].browsers.add(self)
        self.report()

    def on_close(self) -> None:
        self.settings["preview"].browsers.discard(self)

    def report(self) -> None:
        preview = self.settings["preview"]
        self.write_message(json.dumps([preview.build, *preview.status]))


class Files(web.StaticFileHandler):
    def compute_etag(self) -> None:
        """Files change under their names, and tornado would remember the first checksum."""

    async def get(self, path: str, include_body: bool = True) -> None:
        preview = self.settings["preview"]
        file = (preview.folder / path.replace("\0", "")).resolve()  # follows links
        file = file / "index.html" if file.is_dir() else file
        self.set_header("Cache-Control", "no-store")
        inside = file.is_relative_to(preview.folder)
        if not inside or any(p.startswith(".") for p in file.relative_to(preview.folder).parts):
            raise web.HTTPError(404)
        if file.suffix != ".html":
            await super().get(path, include_body)
            return
        if not file.is_file():
            self.set_status(404)
        page = file.read_bytes() if file.is_file() else b"<!doctype html><p>No such page yet.</p>"
        script = f'<script data-build="{preview.build}">{SCRIPT.read_text("utf-8")}</script>'
        await self.finish(page + script.encode() if include_body else None)
