"""Starts the page on this machine's loopback address."""

import secrets
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from suora.app.guard import TOO_LARGE, Guard
from suora.app.pages import Pages
from suora.app.work import UPLOAD_BYTES, State, Upload
from suora.data.files.file import File
from suora.errors import SuoraError
from suora.messages import Option


def serve(file: str | None, port: int, opens_browser: bool) -> None:
    """Until it is interrupted. Port 0 is any free one."""
    pages = Pages(token := secrets.token_urlsafe(24))
    path = pages.home if file is None else pages.address(State(_upload(File(file))), "data")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SuoraError(
            f"Cannot use port {port}: {error.strerror}. Choose another with ", Option("port"), "."
        ) from None
    port = listener.getsockname()[1]
    print(f"suora is at http://127.0.0.1:{port}{path}\nPress Ctrl+C to stop.", flush=True)
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=[f"http://127.0.0.1:{port}{path}"], daemon=True).start()
    settings = uvicorn.Config(
        Guard(pages.application(), token, port), log_level="error", lifespan="off", ws="none", proxy_headers=False
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])


def _upload(file: File) -> Upload:
    if file.path.stat().st_size > UPLOAD_BYTES:
        raise SuoraError(TOO_LARGE)
    return Upload(file.name, file.path.read_bytes())
