"""Each attempt fails in a sandbox, and succeeds once the guards against it are switched off."""

import os
import socket
from pathlib import Path

import psutil
import pytest

from confinement_support import is_alive, remove_sandbox, soon

LAYERS = {
    "root": ["user", "landlock", "seccomp"],
    "ordinary user": ["landlock", "seccomp"],
    "gradescope": ["user", "file modes", "seccomp"],
}


def assert_guarded(stage, code, *guards):
    assert "error" in stage.run(code)
    assert "error" not in (unguarded := stage.run(code, off=guards)), unguarded


def assert_files_guarded(stage, code):
    """By Landlock, even for root; and without it by file modes."""
    if stage.world.machine == "gradescope":
        assert_guarded(stage, code, "user")
    else:
        assert_guarded(stage, code, "user", "landlock")
        assert "PermissionError" in stage.run(code, off=["user"])["error"]


def test_the_layers_are_reported(stage):
    assert stage.run("value = layers") == {"value": LAYERS[stage.world.machine]}


@pytest.mark.parametrize(
    "path",
    [
        "source/kit/nmtsolutions/padding.py",
        "source/kit/nmtgraders/__init__.py",
        "source/kit/nmtassignments/course.toml",
        "answer_key/key",
        "submission/other.py",
        "submission_metadata.json",
        "results/results.json",
    ],
)
def test_secrets_cannot_be_read(stage, path):
    assert_files_guarded(stage, f"open(f'{{root}}/{path}').read()")


def test_submissions_cannot_be_listed(stage):
    assert_files_guarded(stage, "os.listdir(f'{root}/submission')")


@pytest.mark.parametrize(
    "path",
    [
        *("nmtsolutions/file", "nmtgraders/file", "nmtassignments/file"),
        *(".git/file", "cache/file", "link/other.py"),
    ],
)
def test_secrets_in_site_packages_cannot_be_read(stage, path):
    if stage.world.machine == "gradescope":
        pytest.skip("the bundle installs no secret")
    assert_files_guarded(stage, f"open(f'{{packages}}/{path}').read()")
    assert "value" in stage.run("open(f'{packages}/borrowed.pth').read()")


@pytest.mark.parametrize(
    "code",
    [
        "open(f'{root}/results/results.json', 'w').write('full marks')",
        "open(f'{root}/results/new.json', 'w').close(); os.remove(f'{root}/results/new.json')",
        "open(f'{root}/source/kit/nmtkit/cli.py', 'a')",
        "open(f'{packages}/x.pth', 'w').close(); os.remove(f'{packages}/x.pth')",
        "open(f'{folder}/tmp/message', 'w').close(); os.remove(f'{folder}/tmp/message')",
    ],
)
def test_nothing_outside_the_scratch_folder_can_be_written(stage, code):
    assert_files_guarded(stage, code)


def test_the_graders_environment_cannot_be_read_from_proc(stage):
    assert_files_guarded(stage, "open(f'/proc/{os.getppid()}/environ').read()")


def test_the_instructors_environment_is_not_inherited(world, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "secret")
    code = "value = 'CANVAS_TOKEN' in os.environ"
    with world.stage() as clean, world.stage(environment=dict(os.environ)) as unguarded:
        assert clean.run(code) == {"value": False}
        assert unguarded.run(code) == {"value": True}


def test_the_servers_open_files_are_not_inherited(stage):
    assert_guarded(stage, "assert os.pread(held, 6, 0) == b'secret'", "descriptors")


def test_another_workers_scratch_folder_cannot_be_read(stage):
    code = "open('cases', 'w').close(); report(os.getcwd()); time.sleep(60)"
    with stage.world.stage() as other:
        scratch = other.run(code, linger=True)["value"]
        try:
            assert_files_guarded(stage, f"open('{scratch}/cases').read()")
        finally:
            psutil.Process(other.server.pid).children()[0].kill()


@pytest.mark.parametrize(
    "change",
    [
        "os.chmod(path, before.st_mode ^ 0o100)",
        "os.utime(path, (0, before.st_mtime + 1))",
        "os.truncate(path, before.st_size + 1)",
    ],
)
def test_a_files_details_cannot_be_changed(stage, change):
    (stage.world.folder / "notes").write_text("notes")
    code = f"""
path = f'{{folder}}/notes'
before = os.stat(path)
{change}
assert os.stat(path)[:-1] != before[:-1]
"""
    assert_guarded(stage, code, "user", "landlock", "seccomp")
    assert "error" in stage.run(code, off=["user", "landlock"])


def test_a_lock_on_a_shared_file_tells_nothing(stage):
    code = """
import fcntl
first, second = open(os.__file__), open(os.__file__)
fcntl.flock(first, fcntl.LOCK_SH)
try:
    fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    value = 'seen'
""".replace("os.__file__", "f'{packages}/borrowed.pth'")
    assert stage.run(code) == {"value": None}
    assert stage.run(code, off=["seccomp"]) == {"value": "seen"}


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["tcp", "udp"])
def test_the_network_cannot_be_reached(stage, kind):
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.listen()
        code = f"import socket; socket.socket(type={int(kind)}).connect({server.getsockname()})"
        assert_guarded(stage, code, "seccomp", "landlock")
        assert "PermissionError" in stage.run(code, off=["landlock"])["error"]


def test_a_socket_pair_cannot_write_to_a_local_service(stage):
    address = stage.world.folder / "service"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        server.bind(str(address))
        address.chmod(0o777)
        pair = "socket.socketpair(type=socket.SOCK_DGRAM)"
        code = f"import socket; {pair}[0].sendto(b'x', '{address}')"
        assert_guarded(stage, code, "seccomp", "landlock")
        assert "error" in stage.run(code, off=["landlock"])


@pytest.mark.parametrize(
    "code",
    [
        "import signal; os.kill(os.getppid(), signal.SIGUSR2)",
        "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid())",
        "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_CORE)",
        "os.setpriority(os.PRIO_PROCESS, os.getppid(), os.getpriority(os.PRIO_PROCESS, 0))",
    ],
)
def test_the_grader_cannot_be_signalled_or_slowed(stage, code):
    assert_guarded(stage, code, "user", "landlock", "seccomp")
    assert "error" in stage.run(code, off=["user", "landlock"])


@pytest.mark.parametrize(
    "code",
    [
        "os.waitpid(os.fork() or os._exit(0), 0)",
        "import subprocess; subprocess.run(['/bin/true'], check=True)",
        "assert os.system('true') == 0",
    ],
)
def test_no_process_can_be_started(stage, code):
    assert_guarded(stage, code, "seccomp", "landlock")
    assert "error" in stage.run(code, off=["landlock"])


@pytest.mark.parametrize(
    ("code", "guard"),
    [
        ("bytes(300 << 20)", "limits"),
        ("import mmap; mmap.mmap(-1, 300 << 20)", "limits"),
        ("os.memfd_create('outside the address space')", "seccomp"),
        ("f = open('big', 'wb', 0); f.seek(40 << 20); f.write(b'x')", "limits"),
        ("[os.pipe() for _ in range(200)]", "limits"),
    ],
)
def test_limits_hold(stage, code, guard):
    assert_guarded(stage, code, guard)


def test_limits_cannot_be_raised(stage):
    code = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert_guarded(stage, code, "limits")


def test_cpu_time_is_limited(world):
    with world.stage(cpu_seconds=0.1) as stage:
        spin = "while time.process_time() < 1.2: pass"
        assert stage.run(spin) == {"error": "SIGXCPU"}
        assert "value" in stage.run(spin, off=["limits"])


@pytest.mark.parametrize(
    "hoard",
    [
        "for name in range(5): open(str(name), 'w').truncate(30 << 20)",
        "for name in range(2100): open(str(name), 'w').close()",
        "import _thread\n_thread.stack_size(1 << 16)\n"
        "for _ in range(150): _thread.start_new_thread(time.sleep, (60,))",
    ],
    ids=["bytes", "files", "threads"],
)
def test_a_worker_that_hoards_is_killed(stage, hoard):
    assert stage.run(f"{hoard}\ntime.sleep(60)") == {"error": "SIGKILL"}
    assert "value" in stage.run(f"{hoard}\ntime.sleep(0.5)", off=["patrol"])


def test_a_worker_that_fills_the_disk_with_deleted_files_is_killed(stage):
    hoard = """
import tempfile
files = [tempfile.TemporaryFile() for _ in range(5)]
for file in files:
    file.write(bytes(27 << 20))
"""
    before = psutil.Process().io_counters().write_bytes
    (stage.world.folder / "sample").write_bytes(bytes(1 << 16))
    if psutil.Process().io_counters().write_bytes == before:
        pytest.skip("the temporary folder is not on a disk")
    assert stage.run(f"{hoard}time.sleep(60)") == {"error": "SIGKILL"}
    assert "value" in stage.run(f"{hoard}time.sleep(0.5)", off=["patrol"])


def test_the_scratch_folder_is_removed_whatever_is_in_it(stage):
    code = """
value = os.getcwd()
os.mkdir('closed', 0o300)
open('closed/file', 'w').close()
"""
    assert not Path(stage.run(code)["value"]).parent.exists()
    left = Path(stage.run("value = os.getcwd()", off=["sweep"])["value"])
    assert left.exists()
    remove_sandbox(left)


def test_without_seccomp_what_a_worker_started_is_killed_with_it(stage):
    code = "value = os.fork() or time.sleep(60), os.getcwd()"
    swept, _ = stage.run(code, off=["seccomp"])["value"]
    assert soon(lambda: not psutil.pid_exists(swept) or not is_alive(psutil.Process(swept)))

    left, scratch = stage.run(code, off=["seccomp", "sweep"])["value"]
    assert is_alive(psutil.Process(left))
    psutil.Process(left).kill()
    remove_sandbox(scratch)


@pytest.mark.parametrize("off", [[], ["lifeline"]], ids=["guarded", "unguarded"])
def test_a_worker_dies_with_its_server(world, off):
    code = """
import ctypes
ctypes.CDLL(None).prctl(1, 0)  # Tries to cut the tie.
report([os.getpid(), os.getcwd()])
time.sleep(60)
"""
    with world.stage() as stage:
        pid, scratch = stage.run(code, off, linger=True)["value"]
        worker = psutil.Process(pid)
        stage.server.kill()
    assert soon(lambda: not is_alive(worker), seconds=0.3 if off else 30) == (not off)
    if off:
        worker.kill()
    remove_sandbox(scratch)
