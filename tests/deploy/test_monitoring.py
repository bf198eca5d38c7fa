import json
import re
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from peakline_client import Client, NotFound
from tests.dask_cluster import free_port
from tests.deploy.control_plane import CHART, PRODUCTION, run
from tests.servers import eventually, running_server
from tests.service.rows import blobs

pytestmark = pytest.mark.deploy

RULE_TESTS = Path(__file__).with_name("alerts.yaml")
RULES = yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((CHART / "files/dashboard.json").read_text())
PANEL_QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
ADDED_BY_PROMETHEUS = {"job", "namespace", "instance"}


@pytest.fixture(scope="module")
def metrics():
    """After each kind of work, since a metric with labels appears only once it has counted something."""
    absent_scheduler = f"tcp://127.0.0.1:{free_port()}"
    with running_server(dask=absent_scheduler, dask_threshold=1) as server, Client(server.address) as client:
        client.append(dataset := client.create_dataset(), blobs(30_000))
        client.result(client.start_job(dataset))
        with pytest.raises(NotFound):
            client.describe_job("absent")
        eventually(lambda: server.metric("peakline_stored_jobs_total"))
        return server.metrics_text()


def test_promtool_finds_the_metrics_clean(metrics):
    run("promtool", "check", "metrics", input=metrics)


def test_every_metric_and_label_in_the_alerts_and_the_dashboard_exists(metrics):
    labels = {"up": set()}
    for family in text_string_to_metric_families(metrics):
        labels |= {sample.name: set(sample.labels) for sample in family.samples}
    for query in [*(rule["expr"] for rule in RULES), *PANEL_QUERIES]:
        selectors = re.findall(r"(\w+)\{(.*?)\}", query)
        assert selectors, query
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        for name, matchers in selectors:
            assert {*grouped, *re.findall(r"(\w+)[=!]", matchers)} <= labels[name] | ADDED_BY_PROMETHEUS, query
    assert set(re.findall(r"peakline_\w+", json.dumps([RULES, DASHBOARD]))) <= labels.keys()


def test_each_alert_fires_on_its_fault_alone():
    run("promtool", "test", "rules", RULE_TESTS)
    assert set(re.findall(r"alertname: (\w+)", RULE_TESTS.read_text())) == {rule["alert"] for rule in RULES}


def test_the_dashboard_and_the_installed_rules_are_valid_promql(namespace, tmp_path):
    namespace.helm("install", *PRODUCTION)
    assert json.loads(namespace.get("configmap", "peakline-dashboard")["data"]["peakline.json"]) == DASHBOARD
    (alerts,) = namespace.get("prometheusrule", "peakline")["spec"]["groups"]
    for rule in alerts["rules"]:
        scopes = set(re.findall(r'job=".*?"(?:, namespace=".*?")?', rule["expr"]))
        assert scopes == {f'job="peakline-headless", namespace="{namespace.name}"'}

    queries = [query.replace("$__rate_interval", "5m") for query in PANEL_QUERIES]
    panels = [{"record": f"panel:{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [alerts, {"name": "panels", "rules": panels}]}))
    run("promtool", "check", "rules", tmp_path / "rules.json")
