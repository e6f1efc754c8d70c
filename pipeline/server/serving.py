"""Listens, and serves until it is told to stop."""

import gc
import logging
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from proofmint.claims.errors import Diagnostic, InvalidInput
from proofmint.pipeline.gate.tokens import TOKEN
from proofmint.pipeline.server.app import application
from proofmint.pipeline.server.config import Config, is_loopback
from proofmint.pipeline.server.service import Service
from proofmint.pipeline.status import Status

_MOST_CONNECTIONS = 4_096


def serve(config: Config, host: str, port: int, tls: tuple[Path, Path] | None, say: Callable[[str], None]) -> None:
    """Raises InvalidInput and CheckerUnavailable."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with _listening(host, port) as listener, Service(config) as service:
        settings = uvicorn.Config(
            application(service),
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=10,
            ssl_certfile=tls and tls[0],
            ssl_keyfile=tls and tls[1],
        )
        try:
            settings.load()
        except OSError as error:
            raise _wrong(f"cannot use --tls-cert and --tls-key: {error.strerror or error}") from None
        for name, status in service.standing.items():
            denied = "" if status is Status.VERIFIED else ", so every request is denied"
            say(f"Policy {name}: the rule's own claims are {status}{denied}.")
        if not service.ledger.latest(TOKEN, most=1):
            say("There is no token yet, so nobody can call. Make one with `verify token create`.")
        if tls is None and not is_loopback(host):
            say(
                "Tokens will cross the network in the clear. Add --tls-cert and --tls-key, or put a TLS proxy in front."
            )
        address = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Listening on {address} (the review page is /review)")
        gc.freeze()  # or each full collection walks all that was imported, and stalls every request
        uvicorn.Server(settings).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, TypeError) as error:
        raise _wrong(f"cannot listen on {host}, port {port}: {error}; choose another --host or --port") from None


def _wrong(message: str) -> InvalidInput:
    return InvalidInput([Diagnostic(code="io", message=message, file="command line")])
