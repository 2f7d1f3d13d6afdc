import json
import socket
import urllib.request

import pytest

from tests.processes import STUDIES, wait_until

STUDY = f"{STUDIES}:normal"
RUN = ["run", "s3://results/a.zarr", "--study", STUDY, "--grid", "x=0,1", "--replicates", 5000]


@pytest.fixture
def s3(launch, tmp_path):
    """The environment for a real S3 server on loopback, with dummy credentials."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    endpoint = f"http://127.0.0.1:{port}"
    environment = {
        "AWS_ENDPOINT_URL": endpoint,
        "FSSPEC_S3_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
    }
    server = launch.python("-m", "moto.server", "-H", "127.0.0.1", "-p", port, env=environment | {"PYTHONWARNINGS": ""})
    wait_until(lambda: "Running on" in server.output)
    urllib.request.urlopen(urllib.request.Request(f"{endpoint}/results", method="PUT")).close()
    return environment


def test_run_kill_resume_and_query(s3, launch, run, store):
    def has_chunks():
        with urllib.request.urlopen(f"{s3['AWS_ENDPOINT_URL']}/results?list-type=2") as listing:
            return b".npz" in listing.read()

    killed = launch(*RUN, env=s3 | {"STUDY_PAUSE": "0.01"})
    wait_until(lambda: has_chunks() or killed.poll() is not None)
    killed.kill()
    assert killed.finish()[0] == -9, killed.output
    run(store, {"x": [0, 1]}, 5000, study=STUDY)
    program = f"""
import json, sweep, xarray as xr
url, local = {RUN[1]!r}, sweep.open({str(store)!r})
before = sweep.status(url)
ds = sweep.resume(url, study={STUDY!r}, progress=False)
same = [ds.equals(local), sweep.performance_summary(ds).equals(sweep.performance_summary(local))]
same.append(bool((xr.open_zarr(url).value == local.value).all()))
print(json.dumps([before.complete, before.live, same, sweep.verify(url)]))
try:
    sweep.run("s3://no-such-bucket/a.zarr", {{"n": 5, "p": 0.5}}, 5)
except sweep.InputError as error:
    print(error)
"""
    status, output = launch.python("-c", program, env=s3).finish()
    assert status == 0, output
    assert json.loads(output.splitlines()[0]) == [False, False, [True] * 3, []]
    assert "bucket does not exist" in output
