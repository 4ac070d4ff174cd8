"""Who may call the server: the token and TLS, with the flags and variables of `roam envserver`."""

import argparse
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from roam_rl.serve.errors import UsageError

_TOKEN = re.compile(rb"[!-~]{16,1024}")
_LARGEST_FILE = 2**20


@dataclass(frozen=True)
class Tls:
    """PEM text. With `client_ca`, a client must show a certificate that it signed."""

    certificate: bytes
    key: bytes = field(repr=False)
    client_ca: bytes | None


@dataclass(frozen=True)
class Security:
    token: bytes | None = field(repr=False)
    tls: Tls | None


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("security")
    for flag, variable, meaning in (
        ("--token-file", "ROAM_TOKEN_FILE", "the token that clients must send; or set ROAM_TOKEN"),
        ("--tls-cert", "ROAM_TLS_CERT", "listen with TLS, showing this PEM certificate"),
        ("--tls-key", "ROAM_TLS_KEY", "its private key"),
        ("--tls-ca", "ROAM_TLS_CA", "the CA for --mtls"),
    ):
        group.add_argument(
            flag, metavar="FILE", default=os.getenv(variable), help=f"{meaning} (${variable})"
        )
    # Only clients use it, but every role of a fleet may be given the same flags.
    group.add_argument("--tls-name", help=argparse.SUPPRESS)
    group.add_argument(
        "--mtls", action="store_true", help="demand client certificates ($ROAM_MTLS=1)"
    )
    group.add_argument(
        "--insecure",
        action="store_true",
        help="allow listening beyond loopback without a token, trusting anyone who can connect",
    )


def from_flags(flags: argparse.Namespace) -> Security:
    """Raises UsageError."""
    return Security(_token(flags.token_file), _tls(flags))


def _token(path: str | None) -> bytes | None:
    if path:
        origin, text = "--token-file", _read("--token-file", path)
    elif value := os.getenv("ROAM_TOKEN"):
        origin, text = "ROAM_TOKEN", os.fsencode(value)
    else:
        return None
    if not _TOKEN.fullmatch(token := text.strip()):
        raise UsageError(
            f"{origin}: expected a token of 16 to 1024 printable ASCII characters without spaces"
        )
    return token


def _tls(flags: argparse.Namespace) -> Tls | None:
    mutual = flags.mtls or _switch("ROAM_MTLS")
    if bool(flags.tls_cert) != bool(flags.tls_key):
        raise UsageError("--tls-cert and --tls-key go together")
    if mutual and not (flags.tls_cert and flags.tls_ca):
        raise UsageError("--mtls needs --tls-cert, --tls-key and --tls-ca")
    if not flags.tls_cert:
        return None
    tls = Tls(
        _read("--tls-cert", flags.tls_cert),
        _read("--tls-key", flags.tls_key),
        _read("--tls-ca", flags.tls_ca) if mutual else None,
    )
    # gRPC would report these faults as a port that it cannot bind.
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        trial.load_cert_chain(flags.tls_cert, flags.tls_key, password="")
    except OSError:
        raise UsageError(
            "--tls-cert and --tls-key: expected a PEM certificate and its own, unencrypted key"
        ) from None
    try:
        if mutual:
            trial.load_verify_locations(flags.tls_ca)
    except OSError:
        raise UsageError("--tls-ca: expected PEM certificates") from None
    return tls


def _switch(variable: str) -> bool:
    """A misspelt "on" must not mean off."""
    value = os.getenv(variable, "")
    if value not in ("", "0", "1"):
        raise UsageError(f"{variable}: expected 0 or 1, got {value!r}")
    return value == "1"


def _read(flag: str, path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(_LARGEST_FILE)
    except OSError as error:
        raise UsageError(f"{flag}: cannot read {path}: {error.strerror}") from None
