"""Has the operating system confine the process in which student code runs.

docs/limits.md says what each layer promises.
"""

from nmtkit.sandbox.confinement.environment import clean_environment
from nmtkit.sandbox.confinement.policy import Policy, shortfall
from nmtkit.sandbox.confinement.process import die_with_parent
from nmtkit.sandbox.confinement.refusal import require_confinement
from nmtkit.sandbox.confinement.sandbox import Sandbox, SandboxFactory

__all__ = [
    "Policy",
    "Sandbox",
    "SandboxFactory",
    "clean_environment",
    "die_with_parent",
    "require_confinement",
    "shortfall",
]
