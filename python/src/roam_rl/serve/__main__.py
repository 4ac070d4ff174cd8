import sys

from roam_rl.serve.command import main

sys.exit(main())
