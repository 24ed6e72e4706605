"""Run the public checks on a saved notebook: `python -m nmtcourse.selfcheck 01_padding.ipynb`."""

import sys

from nmtcourse.checking.kernel import turn_off_compilers
from nmtcourse.checking.selfcheck import main

if __name__ == "__main__":
    turn_off_compilers()
    from nmtcourse.checking import conditions  # It imports torch, which reads those settings.

    conditions.set_conditions()
    conditions.seed_the_unseeded()
    sys.exit(main())
