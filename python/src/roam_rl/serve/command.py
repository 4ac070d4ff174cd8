"""The command line."""

import argparse
import contextlib
import logging

from roam_rl.serve import process
from roam_rl.serve.address import Address
from roam_rl.serve.errors import UsageError

log = logging.getLogger("roam_rl")


def main() -> int:
    arguments = _parser().parse_args()
    announce = process.reserve_stdout()
    process.log_to_stderr(log)
    process.allow_forks()
    with contextlib.suppress(process.Stop):
        process.stop_on_signals()
        try:
            address = _listen_address(arguments.listen, arguments.insecure)
            # These take a while, and may print or be interrupted.
            from roam_rl.serve.server import serve
            from roam_rl.serve.source import Source

            process.import_from_current_folder()
            serve(Source.load(arguments.id, arguments.feature_function), address, announce)
        except UsageError as error:
            log.error("%s", error)
            return 2
        except OSError as error:
            log.error("%s", error)
            return 1
    return 0


def _listen_address(text: str, insecure: bool) -> Address:
    address = Address.parse(text)
    if not address.is_loopback and not insecure:
        raise UsageError(
            f"--listen: other machines could reach {address}, with no authentication or "
            "encryption; add --insecure on a trusted network"
        )
    return address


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
    parser.add_argument(
        "--insecure",
        action="store_true",
        help="allow listening beyond loopback, where anyone who can connect is trusted",
    )
    return parser
