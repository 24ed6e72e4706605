"""Running untrusted code: confinement, the worker, its fork server and time limits."""
