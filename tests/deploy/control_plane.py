"""A real etcd, kube-apiserver and controller manager on loopback. There is no node, so pods exist but never run."""

import base64
import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from tests.dask_cluster import free_port
from tests.servers import eventually

CHART = Path(__file__).parents[2] / "helm" / "peakline"
PRODUCTION = ("--values", CHART / "values-production.yaml")
ADD_ON_KINDS = {
    "Certificate": "cert-manager.io",
    "PrometheusRule": "monitoring.coreos.com",
    "ServiceMonitor": "monitoring.coreos.com",
}


class Refused(Exception):
    pass


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise Refused(done.stdout + done.stderr)
    return done.stdout


def with_values(**values):
    return [f"--set-json={name}={json.dumps(value)}" for name, value in values.items()]


@dataclass
class Namespace:
    """Its release is called peakline. A warning, such as one of Pod Security, fails a kubectl command."""

    name: str
    variables: dict

    def kubectl(self, *arguments, input=None):
        return run("kubectl", "-n", self.name, "--warnings-as-errors", *arguments, env=self.variables, input=input)

    def helm(self, verb, *arguments):
        chart = [CHART] if verb in ("install", "upgrade", "template") else []
        return run("helm", "-n", self.name, verb, "peakline", *chart, *arguments, env=self.variables)

    def test_pod(self):
        """The manifest of the pod that `helm test` makes."""
        return run("helm", "-n", self.name, "get", "hooks", "peakline", env=self.variables)

    def get(self, *what):
        found = json.loads(self.kubectl("get", *what, "-o", "json"))
        return found.get("items", found)

    def apply(self, manifest):
        self.kubectl("apply", "-f", "-", input=json.dumps(manifest))

    def secret(self, name):
        return {key: base64.b64decode(value) for key, value in self.get("secret", name)["data"].items()}

    def add_secret(self, name, files):
        data = {key: base64.b64encode(value).decode() for key, value in files.items()}
        self.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data})

    def new_restricted(self):
        name = f"test-{secrets.token_hex(4)}"
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
        return Namespace(name, self.variables)


@contextmanager
def control_plane(folder):
    """Yields the default namespace."""
    token, authority = secrets.token_hex(16), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    etcd, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "ca.pem"}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(json.dumps(config))
    # Nothing else is inherited, so that no command can find the developer's own cluster.
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(folder / "config")}
    default = Namespace("default", variables)

    with ExitStack() as stack:

        def start(program, **options):
            log = stack.enter_context((folder / f"{program}.log").open("w"))
            command = [program, *(f"--{name.replace('_', '-')}={value}" for name, value in options.items())]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log))
            stack.callback(process.kill)
            return process

        start("etcd", data_dir="etcd", listen_client_urls=etcd, advertise_client_urls=etcd, listen_peer_urls=peers)
        api = start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            tls_cert_file="server.pem",
            tls_private_key_file="server.pem",
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_cluster_ip_range="10.96.0.0/24",
            service_account_issuer="test",
            service_account_key_file="server.pem",
            service_account_signing_key_file="server.pem",
        )

        def ready():
            assert api.poll() is None, (folder / "kube-apiserver.log").read_text()
            return subprocess.run(["kubectl", "get", "--raw=/readyz"], env=variables, capture_output=True).stdout

        eventually(lambda: ready() == b"ok")
        controllers = "deployment,replicaset,disruption"
        start("kube-controller-manager", kubeconfig="config", controllers=controllers, secure_port=0, leader_elect=0)
        for kind, group in ADD_ON_KINDS.items():
            default.apply(_definition(kind, group))
        default.kubectl("wait", "--for=condition=Established", "crd", "--all")
        yield default


def _definition(kind, group):
    """Lets an operator's resource be installed, but checks none of its fields."""
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    plural = f"{kind.lower()}s"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": anything}],
        },
    }
