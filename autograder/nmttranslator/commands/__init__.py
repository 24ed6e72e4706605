"""The `nmtkit` subcommands that train and use a translator."""
