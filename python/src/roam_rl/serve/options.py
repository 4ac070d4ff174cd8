"""The command line."""

import argparse
from dataclasses import dataclass

from roam_rl.serve import security
from roam_rl.serve.address import Address
from roam_rl.serve.errors import UsageError
from roam_rl.serve.security import Security


@dataclass(frozen=True)
class Options:
    id: str
    feature_function: str | None
    listen: Address
    metrics: Address | None
    hang_seconds: float
    security: Security


def parse() -> Options:
    """Raises UsageError, or exits as argparse does."""
    flags = _parser().parse_args()
    chosen = security.from_flags(flags)
    if not flags.hang_seconds >= 0:
        raise UsageError(f"--hang-seconds: expected at least 0, got {flags.hang_seconds:g}")

    def address(flag: str, text: str) -> Address:
        parsed = Address.parse(flag, text)
        if not (parsed.is_loopback or chosen.token or flags.insecure):
            raise UsageError(
                f"{flag}: other machines could reach {parsed}; give a token with --token-file "
                "or ROAM_TOKEN, or add --insecure on a trusted network"
            )
        return parsed

    return Options(
        id=flags.id,
        feature_function=flags.feature_function,
        listen=address("--listen", flags.listen),
        metrics=address("--metrics", flags.metrics) if flags.metrics else None,
        hang_seconds=flags.hang_seconds,
        security=chosen,
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m roam_rl.serve",
        description="Serves a Gymnasium environment to roam, and prints the address it listens on.",
    )
    parser.add_argument(
        "id", metavar="ID", help="a registered id (CartPole-v1, module:Env-v0), or module:factory"
    )
    parser.add_argument(
        "--listen",
        metavar="ADDR",
        required=True,
        help="HOST:PORT, or PORT on loopback; port 0 picks one",
    )
    parser.add_argument(
        "--feature-function",
        metavar="MODULE:FUNCTION",
        help="f(env, observation, info), which returns a mapping of names to numbers or arrays",
    )
    parser.add_argument("--metrics", metavar="ADDR", help="serve Prometheus metrics at /metrics")
    parser.add_argument(
        "--hang-seconds",
        metavar="SECONDS",
        type=float,
        default=60,
        help="exit with 1 once a call that its client gave up has taken this long "
        "(default: %(default)s; inf: never)",
    )
    security.add_flags(parser)
    return parser
