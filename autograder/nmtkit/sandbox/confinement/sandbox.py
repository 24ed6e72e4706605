"""The layers are chosen once, in the fork server; each worker then enters a sandbox of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
from msgspec import Struct

from nmtkit.course import FILES
from nmtkit.sandbox.confinement import environment, landlock, limits, paths, process, seccomp, user
from nmtkit.sandbox.confinement.policy import (
    FILE_MODES,
    LANDLOCK,
    NO_IO_COUNTERS,
    SECCOMP,
    USER,
    Policy,
)

_CHECK_SECONDS = 0.2
_STDERR = 2


class Sandbox(Struct, frozen=True):
    """One worker's confinement. It is plain data, so it can be handed to a fresh Python."""

    policy: Policy
    folder: str
    server: int
    access: paths.Access | None  # None without Landlock.
    library_access: user.LibraryAccess | None  # None if the user cannot be changed.
    protected_by_modes: bool  # File modes keep that user from the secrets.
    filtered: bool

    @property
    def scratch(self) -> Path:
        return Path(self.folder, "scratch")

    def enter(
        self, keep_fd: int, start_driver: Callable[[], object] = lambda: None
    ) -> tuple[str, ...]:
        """Confine this process for good, and name the layers that are in force.

        A GPU's driver starts threads, so it must wait for the layers that bind only one thread and
        those that it starts later. It cannot start under seccomp, which binds all threads at once.
        """
        if self.access and self.policy.accelerator and psutil.Process().num_threads() > 1:
            raise RuntimeError("A thread has started already, and it could not be confined.")
        os.setsid()  # Away from the instructor's terminal.
        Path(self.folder, "pid").write_text(str(os.getpid()))
        process.blank_descriptors(process.open_descriptors() - {keep_fd, _STDERR})
        environment.use_scratch_folder(self.scratch)
        if self.policy.course_files and (data := Path(self.policy.course_files, FILES)).is_dir():
            (self.scratch / FILES).symlink_to(data)  # As it lies beside a student's notebook.
        limits.give_way_to_the_machine()
        layers = self._close_files()
        start_driver()
        process.blank_descriptors({_STDERR})
        limits.impose(self.policy)
        if self.filtered:
            seccomp.restrict(self.policy.accelerator)
            layers.append(SECCOMP)
        return (*layers, NO_IO_COUNTERS) if limits.lacks_io_counters() else tuple(layers)

    def _close_files(self) -> list[str]:
        layers = []
        if self.library_access and user.switch_user(self.scratch, self.library_access):
            layers += [USER, FILE_MODES] if self.protected_by_modes else [USER]
        else:
            user.drop_privileges()
        process.die_with_parent(self.server)  # Only now, since a change of user would undo it.
        if self.access:
            landlock.restrict(self.access, self.scratch)
            layers.append(LANDLOCK)
        return layers

    def worker(self) -> int | None:
        """The id of the process that has entered, which leads a process group of its own."""
        with suppress(FileNotFoundError, ValueError):
            return int(Path(self.folder, "pid").read_text())
        return None


class SandboxFactory:
    """Finds out which layers this machine has. Use it from the main thread: it takes SIGALRM."""

    def __init__(self, policy: Policy) -> None:
        library_access = user.plan_library_access(landlock.available())
        self._new_sandbox = partial(
            Sandbox,
            policy=policy,
            access=paths.needed_access(policy) if landlock.available() else None,
            library_access=library_access,
            protected_by_modes=user.modes_protect(policy.secrets, library_access),
            filtered=seccomp.available(),
        )
        if seccomp.available():
            seccomp.prepared_filter(policy.accelerator)
        self._limits_passed: dict[str, str] = {}  # By folder.
        self._sandboxes: list[Sandbox] = []

    @contextmanager
    def create(self) -> Iterator[Sandbox]:
        """Surround one worker's life. Afterwards none of its processes or files is left."""
        if limits.is_disk_full(tempfile.gettempdir()):
            raise OSError(limits.disk_full_message(tempfile.gettempdir()))
        folder = Path(tempfile.mkdtemp(prefix="nmtkit-sandbox-")).resolve()
        sandbox = self._new_sandbox(folder=str(folder), server=os.getpid())
        folder.chmod(0o711)
        sandbox.scratch.mkdir(mode=0o700)
        self._sandboxes.append(sandbox)
        signal.signal(signal.SIGALRM, self._enforce_limits)
        signal.setitimer(signal.ITIMER_REAL, _CHECK_SECONDS, _CHECK_SECONDS)
        try:
            yield sandbox
        finally:
            if os.getpid() == sandbox.server:
                self._sandboxes.remove(sandbox)
                self._limits_passed.pop(sandbox.folder, None)
                if not self._sandboxes:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                _kill(sandbox)
                _remove(folder)

    def limit_passed(self, sandbox: Sandbox) -> str:
        """Why its worker was killed; empty if it was not."""
        return self._limits_passed.get(sandbox.folder, "")

    def _enforce_limits(self, *_: object) -> None:
        for sandbox in self._sandboxes:
            if os.getpid() == sandbox.server and (worker := sandbox.worker()):
                with suppress(psutil.Error):
                    if reason := limits.exceeded(psutil.Process(worker), sandbox.scratch):
                        self._limits_passed[sandbox.folder] = reason
                        _kill(sandbox)


def _kill(sandbox: Sandbox) -> None:
    if worker := sandbox.worker():
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGKILL)


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # Made unreadable, or too deep for Python, on purpose.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], check=False, capture_output=True)
