"""Where a job's first process listens, by each scheduler's variables. Nothing is opened."""

import socket

import jax
import pytest

from hijax import InputError
from hijax.sweeps.cluster import start_devices

SLURM = {"SLURM_PROCID": 0, "SLURM_NTASKS": 2, "SLURM_LOCALID": 0, "SLURM_JOB_ID": 4099}
OMPI = {"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_SIZE": 2, "OMPI_COMM_WORLD_LOCAL_RANK": 0}


@pytest.fixture
def join(monkeypatch):
    def joined(scheduler, variables, resolves_to="10.0.0.7", coordinator=None):
        given = {}
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (resolves_to, 0))])
        monkeypatch.setattr(jax.config, "update", lambda *_: None)
        monkeypatch.setattr(jax.distributed, "initialize", lambda **found: given.update(found))
        start_devices(None, None, coordinator, scheduler)
        assert given["coordinator_bind_address"] == given["coordinator_address"]
        assert (given["num_processes"], given["cluster_detection_method"]) == (2, "deactivate")
        return given["coordinator_address"]

    return joined


@pytest.mark.parametrize(
    ("hosts", "first"), [("a,b", "a"), ("node[07-09,11],gpu", "node07"), ("r[1-2]n[3,5]", "r1n3")]
)
def test_slurm_s_first_host(join, hosts, first):
    assert join("slurm", SLURM | {"SLURM_STEP_NODELIST": hosts}) == f"{first}:61443"


def test_open_mpi_s_launcher_or_a_given_address(join):
    with pytest.raises(InputError, match="Add --coordinator"):
        join("ompi", OMPI)
    assert join("ompi", OMPI, coordinator="head:4000") == "head:4000"
    uri = {"OMPI_MCA_orte_hnp_uri": "8192.0;tcp://10.0.0.7,10.1.0.7:34911"}
    assert join("ompi", OMPI | uri) == "10.0.0.7:61442"


def test_a_name_that_means_loopback_is_refused_for_several_hosts(join):
    job = SLURM | {"SLURM_STEP_NODELIST": "a,b", "SLURM_STEP_NUM_NODES": 2}
    with pytest.raises(InputError, match=r"a means 127\.0\.1\.1"):
        join("slurm", job, "127.0.1.1")
