"""How often `is_xcs` catches a planted mistake, and how often it accuses a correct program.

python -m tests.benchmarks.is_xcs GROUP [SEEDS]

A group is a key of MISTAKES, or `fair`, `twin` or a preset.
"""

import sys
import time
from tempfile import TemporaryDirectory

from tests.oracles.mutants import BY_PROPERTY, FAIR, HELD_OUT, ONCE_MISSED, PLANTED, UNSEEN, written
from xcslab import is_xcs

MISTAKES = {
    "planted": PLANTED,
    "held-out": HELD_OUT,
    "unseen": UNSEEN,
    "once-missed": ONCE_MISSED,
    "by-property": BY_PROPERTY,
}


def main(group, seeds=1):
    programs = {"fair": FAIR, "twin": {"twin": []}}.get(group, {group: None})
    if group in MISTAKES:
        programs = {name: [edit] for name, edit in MISTAKES[group].items()}
    failed = 0
    for name, edits in programs.items():
        for seed in range(int(seeds)):
            with TemporaryDirectory() as folder:
                began = time.process_time()
                found = is_xcs(
                    None if edits is None else {"learner": written(folder, *edits)},
                    preset=group if edits is None else None,
                    seed=seed,
                    only=[name] if group == "by-property" else None,
                )
            failed += bool(found.failures)
            broken = found.to_dict()["property"] or ("passes" if found.finished else "unfinished")
            print(
                f"{name}, seed {seed}: {broken} ({time.process_time() - began:.1f} s)", flush=True
            )
    print(f"{failed} of {len(programs) * int(seeds)} searches found a fault")


if __name__ == "__main__":
    main(*sys.argv[1:])
