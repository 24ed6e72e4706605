"""The `nmtkit` subcommands that train and use a translator."""

import os

# Torch reads this when it is imported. By default its threads spin while they wait for each other,
# which makes a command many times slower as soon as another program uses a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
