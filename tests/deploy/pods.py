"""Runs a pod's container as a process here, with its volumes as folders and its Secrets from the API server."""

import json
import re
import sys
from contextlib import contextmanager

from peakline_service.settings import Settings
from tests.deploy.control_plane import run
from tests.servers import eventually, running_server


class Pod:
    def __init__(self, namespace, manifest, root):
        self._namespace, self._root = namespace, root
        self.spec = manifest["spec"]
        (self.container,) = self.spec["containers"]
        self.variables = {variable["name"]: variable["value"] for variable in self.container.get("env", [])}
        for source in self.container.get("envFrom", []):
            self.variables |= {k: v.decode() for k, v in namespace.secret(source["secretRef"]["name"]).items()}
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            self._fill(root / mount["mountPath"].lstrip("/"), volumes[mount["name"]])

    def here(self, argument):
        """With its path, if it has one, below the pod's root."""
        return re.sub(r"^(--[\w-]+=)?(?=/)", lambda start: f"{start[0]}{self._root}", argument)

    def _fill(self, folder, volume):
        folder.mkdir(parents=True)
        for source in volume.get("projected", {}).get("sources", [volume]) or []:
            if secret := source.get("secret"):
                files = self._namespace.secret(secret.get("secretName") or secret["name"])
                for item in secret["items"]:
                    if item["key"] in files or not secret.get("optional"):
                        (folder / item["path"]).write_bytes(files[item["key"]])


@contextmanager
def running_release(namespace, folder):
    """The server of the release's pod. Only its host and ports are changed, to stay on loopback."""
    pod = Pod(namespace, eventually(lambda: namespace.get("pods"))[0], folder / "server")
    program, verb, *arguments = pod.container["args"]
    assert (program, verb) == ("peakline", "serve")
    pairs = (pod.here(argument).removeprefix("--").partition("=") for argument in arguments)
    options = {name.replace("-", "_"): value or True for name, _, value in pairs}

    unchanged = Settings(**options)  # which would refuse to be open to the network without its guards
    ports = {port["name"]: port["containerPort"] for port in pod.container["ports"]}
    assert (unchanged.host, ports) == ("0.0.0.0", {"grpc": unchanged.port, "metrics": unchanged.metrics_port})
    pause = pod.container["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert pod.spec["terminationGracePeriodSeconds"] > pause + unchanged.drain_seconds

    loopback = {"host": "127.0.0.1", "port": 0, "metrics_port": 0}
    with running_server(environment=pod.variables, **options | loopback) as server:
        for name in ("startupProbe", "readinessProbe", "livenessProbe"):
            probe = pod.container[name]["httpGet"]
            assert (probe["port"], probe["scheme"], server.get(probe["path"])[0]) == ("metrics", "HTTP", 200)
        yield server


def run_chart_test(namespace, folder, server):
    """What the pod of `helm test` prints when it calls this server in place of the Service."""
    admitted = namespace.kubectl("create", "--dry-run=server", "-o", "json", "-f", "-", input=namespace.test_pod())
    pod = Pod(namespace, json.loads(admitted), folder / "test")
    _python, *arguments = pod.container["command"]
    arguments[arguments.index(f"peakline.{namespace.name}.svc:50051")] = server.address
    return run(sys.executable, *map(pod.here, arguments))
