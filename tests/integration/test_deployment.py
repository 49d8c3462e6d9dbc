"""The files in deploy/: each is valid, and fits the wendd that was built."""

import configparser
import json
import re
import shlex
import shutil
import urllib.request

import kubernetes.client
import yaml
from harness import BUILD, ROOT, WEND, WENDD, run

DEPLOY = ROOT / "deploy"
MANIFESTS = list(yaml.safe_load_all((DEPLOY / "kubernetes/wend.yaml").read_text()))


def check_flags(flags, folder):
    """Has wendd check the flags of a host or container, with its folders moved into `folder`."""
    shutil.copytree(DEPLOY / "samples", folder / "var/lib/wend/maps")
    keys = folder / "etc/wend/keys"
    keys.mkdir(parents=True)
    run(WEND, "keygen", keys / "service")
    run(WEND, "keygen", keys / "clients")
    run(WENDD, "--check", *(re.sub("/(?=var/|etc/)", f"{folder}/", flag) for flag in flags))


def check_model(value, type_name):
    """Holds a value to the Kubernetes API: no unknown field, none missing, and the right types."""
    if items := re.fullmatch(r"list\[(.+)\]", type_name):
        for item in value:
            check_model(item, items[1])
    elif items := re.fullmatch(r"dict\(str, (.+)\)", type_name):
        for item in value.values():
            check_model(item, items[1])
    elif model := getattr(kubernetes.client, type_name, None):
        names = {key: name for name, key in model.attribute_map.items()}
        assert set(value) <= set(names), type_name
        model(**{names[key]: item for key, item in value.items()})
        for key, item in value.items():
            check_model(item, model.openapi_types[names[key]])
    else:
        assert type_name in ("object", type(value).__name__), value


def test_the_quick_start_shows_two_different_routes():
    robot, vehicle = re.findall("^path: (.*)", run(DEPLOY / "show-routes", BUILD / "bin"), re.M)
    rows = [[int(point.split(",")[1]) for point in path.split()] for path in (robot, vehicle)]
    assert min(rows[0]) >= 14, "the robot keeps to the ford"
    assert min(rows[1]) == 2, "the vehicle takes the bridge"


def test_the_systemd_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "wendd.service"
    unit.write_text((DEPLOY / "systemd/wendd.service").read_text().replace("=wendd", f"={WENDD}"))
    assert str(unit) not in run("systemd-analyze", "verify", "--man=no", unit, errors_too=True)
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)

    settings = configparser.ConfigParser(interpolation=None)
    settings.read(unit)
    assert settings["Unit"]["StartLimitIntervalSec"] == "0"
    assert settings["Service"]["RuntimeDirectoryPreserve"] == "yes"
    words = settings["Service"]["ExecStart"].replace("\\", "").replace("$WEND_FLAGS", "")
    for name, value in {"%t": "/run", "%C": "/var/cache", "%S": "/var/lib"}.items():
        words = words.replace(name, value)
    check_flags(shlex.split(words.replace("group wend", "group root"))[1:], tmp_path)


def test_the_systemd_unit_reloads_with_no_program_but_the_shell(serve):
    service = serve(DEPLOY / "samples/valley.map")
    line = re.search("^ExecReload=(.*)", (DEPLOY / "systemd/wendd.service").read_text(), re.M)[1]
    program, *words = shlex.split(line.replace("$MAINPID", str(service.process.pid)))
    run(shutil.which(program), *words, env={"PATH": str(service.folder)})
    service.wait_for_log("reloaded")


def test_the_container_gives_wendd_valid_flags(tmp_path):
    command = (DEPLOY / "container/Dockerfile").read_text().split("\nCMD ")[1]
    check_flags(json.loads(command.replace("\\\n", "")), tmp_path)


def test_the_kubernetes_manifests_are_valid(tmp_path):
    # Debian's client knows autoscaling/v2 by the name that it had in beta.
    versions = {"v1": "V1", "apps/v1": "V1", "policy/v1": "V1", "autoscaling/v2": "V2beta2"}
    for manifest in MANIFESTS:
        check_model(manifest, versions[manifest["apiVersion"]] + manifest["kind"])
    [container] = MANIFESTS[0]["spec"]["template"]["spec"]["containers"]
    check_flags(container["args"], tmp_path)


def test_the_alerts_fire_when_they_should():
    run("promtool", "check", "rules", DEPLOY / "prometheus/alerts.yml")
    run("promtool", "test", "rules", DEPLOY / "prometheus/alerts_test.yml")


def test_the_alerts_name_real_metrics(serve):
    address = serve("--http=127.0.0.1:0").wait_for_log(r"http://127.0.0.1:\d+")[0]
    with urllib.request.urlopen(f"{address}/metrics") as page:
        served = set(re.findall(r"^wend_\w+", page.read().decode(), re.M))
    named = set(re.findall(r"wend_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    assert named and named <= served
