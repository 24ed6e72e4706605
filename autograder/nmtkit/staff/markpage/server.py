"""Serve the marking page to this computer only."""

import logging
import secrets
import signal
from collections.abc import Callable

from waitress.server import TcpWSGIServer, create_server

from nmtcourse.errors import InputError
from nmtkit.staff.markpage.app import create_app
from nmtkit.staff.markpage.marker import Marker

LOOPBACK = "127.0.0.1"


def serve(marker: Marker, port: int, on_ready: Callable[[str], None]) -> None:
    """Until Ctrl+C or SIGTERM. Port 0 takes a free one. `on_ready` gets the page's address."""
    token = secrets.token_urlsafe(24)
    # One thread, so that requests change the marks one at a time. They are meant to queue.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(create_app(marker, token), host=LOOPBACK, port=port, threads=1)
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Leave out --port.") from error
    assert isinstance(server, TcpWSGIServer)  # As it is for a single address.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        on_ready(f"http://{LOOPBACK}:{server.getsockname()[1]}/?token={token}")
        server.run()
    finally:
        signal.signal(signal.SIGTERM, before)
        server.close()
