import json

import pytest
import yaml
from cryptography import x509

from tests.deploy.control_plane import CHART, PRODUCTION, Refused, run, with_values
from tests.servers import eventually

pytestmark = pytest.mark.deploy

BUCKET = {"url": "s3://bucket/prefix"}
DASK = {"address": "tls://scheduler:8786", "existingSecret": "dask"}
MESH = with_values(behindMesh=True, tls={"enabled": False}, auth={"enabled": False})
DEFAULT_AND_PRODUCTION = pytest.mark.parametrize("values", [(), PRODUCTION], ids=["default", "production"])


def container(namespace):
    (only,) = namespace.get("deployment", "peakline")["spec"]["template"]["spec"]["containers"]
    return only


def generated(namespace):
    return namespace.secret("peakline-tls") | namespace.secret("peakline-tokens")


def rendered(namespace, *values):
    return {document["kind"]: document for document in yaml.safe_load_all(namespace.helm("template", *values))}


@DEFAULT_AND_PRODUCTION
def test_it_installs_upgrades_and_rolls_back_at_the_restricted_level(namespace, values):
    run("helm", "lint", "--strict", CHART, *values, env=namespace.variables)
    namespace.helm("install", *values)
    (pod,) = eventually(lambda: namespace.get("pods"))
    for service in namespace.get("services"):
        assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    namespace.kubectl("create", "--dry-run=server", "-f", "-", input=namespace.test_pod())

    first = container(namespace)
    namespace.helm("upgrade", *values, "--set=image.tag=next")
    assert container(namespace)["image"] == "peakline:next"
    namespace.helm("rollback")
    assert container(namespace) == first


def test_the_namespace_refuses_a_pod_below_the_restricted_level(namespace):
    namespace.helm("install", "--set=securityContext.allowPrivilegeEscalation=true")
    with pytest.raises(Refused, match='violates PodSecurity "restricted'):
        namespace.kubectl("create", "--dry-run=server", "-f", "-", input=namespace.test_pod())


def test_a_release_goes_to_production_and_back_with_its_volume_and_secrets(namespace):
    namespace.helm("install")
    claim, secrets = namespace.get("pvc", "peakline")["metadata"]["uid"], generated(namespace)
    namespace.helm("upgrade", *PRODUCTION)
    assert namespace.get("deployment", "peakline")["spec"]["strategy"]["type"] == "RollingUpdate"
    assert len(namespace.get("hpa,certificate,servicemonitor,prometheusrule,configmap")) == 5
    assert not namespace.get("secrets", "--selector=app.kubernetes.io/name=peakline")
    namespace.helm("rollback")
    assert namespace.get("deployment", "peakline")["spec"]["strategy"] == {"type": "Recreate"}
    assert (namespace.get("pvc", "peakline")["metadata"]["uid"], generated(namespace)) == (claim, secrets)


def test_secrets_outlast_upgrades_and_the_volume_outlasts_the_release(namespace):
    namespace.helm("install")
    claim, first = namespace.get("pvc", "peakline")["metadata"]["uid"], generated(namespace)
    namespace.helm("upgrade", "--set=image.tag=next")
    assert generated(namespace) == first

    namespace.helm("upgrade", *with_values(tls={"extraNames": ["peakline.example.com"]}))
    second = generated(namespace)
    assert (second["ca.crt"], second["tokens"]) == (first["ca.crt"], first["tokens"])
    certificate = x509.load_pem_x509_certificate(second["tls.crt"])
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(first["ca.crt"]))
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    services = {f"{name}.{namespace.name}.svc" for name in ("peakline", "peakline-headless")}
    assert {"peakline.example.com", *services} <= set(names.get_values_for_type(x509.DNSName))

    namespace.helm("uninstall")
    assert not namespace.get("deployments,secrets,services")
    namespace.helm("install")
    kept = namespace.get("pvc", "peakline")["metadata"]
    assert (kept["uid"], kept.get("deletionTimestamp")) == (claim, None)
    assert generated(namespace)["tokens"] != first["tokens"]


def test_the_only_replica_may_be_evicted(namespace):
    namespace.helm("install")
    name = eventually(lambda: namespace.get("pods"))[0]["metadata"]["name"]
    ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    namespace.kubectl("patch", "pod", name, "--subresource=status", "--patch", json.dumps(ready))
    eventually(lambda: namespace.get("pdb", "peakline")["status"]["currentHealthy"] == 1)
    eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
    path = f"/api/v1/namespaces/{namespace.name}/pods/{name}/eviction"
    assert json.loads(namespace.kubectl("create", "--raw", path, "-f", "-", input=eviction))["status"] == "Success"


def test_production_values_render_the_same_every_time(kubernetes):
    assert kubernetes.helm("template", *PRODUCTION) == kubernetes.helm("template", *PRODUCTION)


@pytest.mark.parametrize("release", ["1.0", "x" * 53])
def test_any_release_name_installs(namespace, release):
    run("helm", "-n", namespace.name, "install", release, CHART, *PRODUCTION, env=namespace.variables)
    assert len(namespace.get("services")) == 2


@pytest.mark.parametrize(
    "values",
    [MESH, with_values(store=BUCKET), with_values(dask=DASK)],
    ids=["mesh", "bucket", "dask"],
)
def test_egress_opens_for_what_needs_it(kubernetes, values):
    assert rendered(kubernetes, *values)["NetworkPolicy"]["spec"]["egress"] == [{}]


def test_no_peers_means_nobody_but_the_test(kubernetes):
    documents = rendered(kubernetes, *with_values(networkPolicy={"clients": [], "scrapers": []}))
    policy, test = documents["NetworkPolicy"]["spec"], documents["Pod"]["metadata"]["labels"]
    assert policy["ingress"] == [{"ports": [{"port": 50051}], "from": [{"podSelector": {"matchLabels": test}}]}]
    assert (policy["policyTypes"], policy.get("egress")) == (["Ingress", "Egress"], None)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"replicaCount": 2}, "needs a shared store"),
        ({"autoscaling": {"enabled": True}}, "needs a shared store"),
        ({"store": BUCKET | {"existingClaim": "mine"}}, "not both"),
        ({"store": {"url": "/data"}}, "store.url"),
        ({"tls": {"enabled": False}}, "set behindMesh"),
        ({"auth": {"enabled": False}}, "set behindMesh"),
        ({"behindMesh": True, "tls": {"enabled": False, "clientCASecret": "clients"}}, "needs tls.enabled"),
        ({"tls": {"existingSecret": "mine", "issuerRef": {"name": "ca"}}}, "not both"),
        ({"dask": DASK | {"existingSecret": ""}}, "dask.existingSecret"),
        ({"dask": DASK | {"address": "tcp://scheduler:8786"}}, "dask.address"),
        ({"settings": {"port": 1}}, "remove settings.port"),
        ({"service": {"port": 99999}}, "service.port"),
        ({"replicas": 1}, "replicas"),
    ],
)
def test_unsafe_or_mistyped_values_are_refused(kubernetes, values, cause):
    with pytest.raises(Refused, match=cause):
        kubernetes.helm("template", *with_values(**values))
