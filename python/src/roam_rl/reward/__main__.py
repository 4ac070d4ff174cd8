"""`python -m roam_rl.reward MODULE:NAME`, which roam starts, with the token in ROAM_TOKEN."""

import logging
import os
import sys

from roam_rl.serve import process
from roam_rl.serve.errors import UsageError

log = logging.getLogger("roam_rl")
process.log_to_stderr(log)
announce = process.reserve_stdout()
process.allow_forks()
try:
    # These import gRPC, and may print.
    from roam_rl.reward.service import serve
    from roam_rl.serve.source import find_callable

    process.import_from_current_folder()
    serve(find_callable(sys.argv[1]), os.environ["ROAM_TOKEN"].encode(), announce)
except UsageError as error:
    log.error("%s", error)
    sys.exit(2)
