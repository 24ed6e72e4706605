"""The seccomp layer: a worker may make only the system calls that computing needs.

It is a list of what is allowed, so a way out that a later kernel adds is closed too.
"""

import errno
import fcntl
import os
import signal
import socket
import termios
from functools import cache
from typing import Any

from nmtkit.sandbox.confinement.process import succeeds_in_a_child

try:
    import pyseccomp
except (ImportError, RuntimeError):  # Not Linux, or no libseccomp.
    pyseccomp = None

_ALLOWED = {
    "memory": "brk madvise mmap mprotect mremap msync munmap membarrier get_mempolicy",
    "descriptors": """close close_range dup dup2 dup3 lseek pipe pipe2 read readv pread64 write
        writev pwrite64 recvfrom recvmsg sendto shutdown getsockname getpeername getsockopt""",
    "files": """access faccessat faccessat2 chdir fchdir getcwd getdents getdents64 open openat
        readlink readlinkat stat lstat fstat newfstatat statx statfs fstatfs ftruncate fsync
        fdatasync mkdir mkdirat rename renameat renameat2 rmdir unlink unlinkat umask""",
    "waiting": """futex poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
        eventfd2 nanosleep clock_nanosleep pause sched_yield restart_syscall wait4""",
    "own signals": """alarm getitimer setitimer rt_sigaction rt_sigpending rt_sigprocmask
        rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack""",
    "threads": "exit exit_group rseq set_robust_list set_tid_address",
    "questions": """clock_getres clock_gettime gettimeofday time times getrandom getrlimit
        getrusage getcpu sched_getaffinity sched_get_priority_max sched_get_priority_min sysinfo
        uname getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups""",
}
# These succeed and do nothing. Copying a file sets its mode and times, and libraries lock their
# caches; but Landlock guards none of that, and a lock on a shared file is a message.
_IGNORED = "chmod fchmod fchmodat utimensat flock"
_UNSUPPORTED = "listxattr llistxattr flistxattr"  # As on a disk without extended attributes.
# "Not permitted" reads better in feedback than the "not implemented" that all else gets, which
# is what makes the C library fall back from a new call, such as clone3, to an old one.
_REFUSED = "socket connect bind fork vfork execve execveat"

_FCNTLS = ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL")
_IOCTLS = ("TCGETS", "TIOCGWINSZ", "FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX")
_CLONE_THREAD = 0x10000
_SOCKET_TYPE_MASK = 0xF


@cache
def available() -> bool:
    """Whether libseccomp is installed and the kernel takes the filter: a child process tries it."""
    return pyseccomp is not None and succeeds_in_a_child(lambda: restrict(accelerator=False))


@cache
def prepared_filter(accelerator: bool) -> Any:
    """The rules that are the same for every worker, and so can be made before the fork."""
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))
    for action, names in (
        (pyseccomp.ALLOW, " ".join(_ALLOWED.values())),
        (pyseccomp.ERRNO(0), _IGNORED),
        (pyseccomp.ERRNO(errno.ENOTSUP), _UNSUPPORTED),
        (pyseccomp.ERRNO(errno.EPERM), _REFUSED),
    ):
        for name in names.split():
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:
                rules.add_rule(action, name)

    # Threads, but not processes.
    rules.add_rule(pyseccomp.ALLOW, "clone", _bits(0, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "clone", _bits(0, _CLONE_THREAD, 0))
    # asyncio wakes itself through a pair of stream sockets. A datagram pair could write to others.
    rules.add_rule(pyseccomp.ALLOW, "socketpair", _bits(1, _SOCKET_TYPE_MASK, socket.SOCK_STREAM))
    rules.add_rule(pyseccomp.ALLOW, "prlimit64", _equal(0, 0))
    # Other commands take locks, or have the kernel signal a process of one's choosing.
    for name in _FCNTLS:
        rules.add_rule(pyseccomp.ALLOW, "fcntl", _equal(1, getattr(fcntl, name)))
    if accelerator:
        rules.add_rule(pyseccomp.ALLOW, "ioctl")
    else:
        for name in _IOCTLS:
            rules.add_rule(pyseccomp.ALLOW, "ioctl", _equal(1, getattr(termios, name)))
    return rules


def restrict(accelerator: bool) -> None:
    """Put the filter on every thread of this process, for good."""
    rules = prepared_filter(accelerator)
    for name, number in (("kill", 1), ("tgkill", 2)):
        # A worker that kills itself dies of SIGSYS, so that SIGKILL always comes from outside.
        own, kill = _equal(0, os.getpid()), int(signal.SIGKILL)
        rules.add_rule(pyseccomp.ALLOW, name, own, pyseccomp.Arg(number, pyseccomp.NE, kill))
        rules.add_rule(pyseccomp.KILL_PROCESS, name, own, _equal(number, kill))
    rules.set_attr(pyseccomp.Attr.CTL_TSYNC, 1)
    rules.load()


def _equal(argument: int, value: int) -> Any:
    return pyseccomp.Arg(argument, pyseccomp.EQ, value)


def _bits(argument: int, mask: int, value: int) -> Any:
    return pyseccomp.Arg(argument, pyseccomp.MASKED_EQ, mask, value)
