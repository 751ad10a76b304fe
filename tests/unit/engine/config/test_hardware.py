"""A made-up machine of 64 cores and 256 GB, whose cgroups are laid out as Linux does it."""

import os

import pytest

from harness.engine.config import hardware
from harness.files import GIGABYTE

SLURM = "system.slice/slurmstepd.scope/job_7"
V2 = ["/ {}/all rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate"]
V1 = [
    "{root} {{}}/cpuset rw - cgroup cgroup rw,cpuset",
    "{root} {{}}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
    "{root} {{}}/memory rw - cgroup cgroup rw,memory",
]
UNLIMITED = 9223372036854771712


@pytest.fixture
def machine(tmp_path, monkeypatch):
    sizes = {"SC_PHYS_PAGES": 256 * GIGABYTE // 4096, "SC_PAGE_SIZE": 4096}
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "sysconf", sizes.get)
    monkeypatch.setattr(hardware, "_OWN_PROCESS", tmp_path)

    def cores_and_jobs(mounts, memberships, files):
        mounts = ["/ / rw - tmpfs  rw", *mounts]
        table = "".join(f"30 20 0:26 {each.format(tmp_path)}\n" for each in mounts)
        for name, text in {"mountinfo": table, "cgroup": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n" if name in files else text)
        return hardware.usable_cores(), hardware.usual_jobs()

    return cores_and_jobs


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({}, (64, 64)),
        ({"cpu.max": "350000 100000"}, (4, 4)),
        ({"memory.max": 8 * GIGABYTE}, (64, 5)),
        ({"memory.high": 3 * GIGABYTE, "memory.max": 8 * GIGABYTE}, (64, 2)),
        ({"cpu.max": "1000 100000", "memory.max": 4096}, (1, 1)),
    ],
)
def test_the_cap_of_a_slurm_job_holds_for_the_step_inside_it(machine, files, wanted):
    own = {"step_0/cpu.max": "max 100000", "step_0/memory.max": "max"}
    other = {"../job_8/cpu.max": "100000 100000"}
    laid_out = {f"all/{SLURM}/{name}": text for name, text in (own | other | files).items()}
    assert machine(V2, f"0::/{SLURM}/step_0\n", laid_out) == wanted


def test_a_container_with_its_own_namespace_has_its_cap_at_the_top(machine):
    assert machine(V2, "0::/\n", {"all/cpu.max": "200000 100000"}) == (2, 2)


@pytest.mark.parametrize(("root", "job"), [("/", "slurm/job_7"), ("/slurm/job_7", ".")])
def test_cgroup_v1_is_read_whether_all_of_it_is_mounted_or_a_part(machine, root, job):
    files = {
        f"cpu,cpuacct/{job}/cpu.cfs_quota_us": 600000,
        f"cpu,cpuacct/{job}/cpu.cfs_period_us": 100000,
        f"cpu,cpuacct/{job}/step_0/cpu.cfs_quota_us": -1,
        f"cpu,cpuacct/{job}/step_0/cpu.cfs_period_us": 100000,
        f"memory/{job}/memory.limit_in_bytes": 6 * GIGABYTE,
        f"memory/{job}/step_0/memory.limit_in_bytes": UNLIMITED,
    }
    step = "/slurm/job_7/step_0"
    memberships = f"5:cpuset:/\n4:cpu,cpuacct:{step}\n3:memory:{step}\n0::/\n"
    assert machine([each.format(root=root) for each in V1] + V2, memberships, files) == (6, 4)
