"""`python -m roam_rl.minari FOLDER ID`."""

import argparse
import sys

from roam_rl.minari import convert


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m roam_rl.minari",
        description="Convert what roam collect wrote to a Minari dataset, and print its folder.",
        epilog="Minari keeps datasets in $MINARI_DATASETS_PATH, or else in ~/.minari/datasets.",
    )
    parser.add_argument("folder", help="the --out of roam collect")
    parser.add_argument("id", help="the new dataset's id, such as roam/slope-v0")
    arguments = parser.parse_args()
    try:
        dataset = convert(arguments.folder, arguments.id)
    except (ValueError, ImportError, OSError) as error:
        print(f"roam_rl: {error}", file=sys.stderr)
        bad_input = ValueError | ImportError | FileNotFoundError | FileExistsError
        return 2 if isinstance(error, bad_input) else 1
    except KeyboardInterrupt:
        return 130
    print(dataset.storage.data_path.parent)
    return 0


sys.exit(main())
