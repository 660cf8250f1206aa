"""Asks a running Dagster webserver what its UI asks."""

import json
import socket
import time
import urllib.request
from dataclasses import dataclass

PATIENCE_SECONDS = 420
REPOSITORY = {"repositoryLocationName": "pipelines.definitions", "repositoryName": "__repository__"}
METADATA = """metadataEntries { label
    ... on IntMetadataEntry { value: intValue }
    ... on TextMetadataEntry { text }
    ... on TableMetadataEntry { table { records } }
}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(1)
    return result


def metadata_of(event):
    return {
        entry.pop("label"): next(iter(entry.values()), None) for entry in event["metadataEntries"]
    }


@dataclass
class Webserver:
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        headers = {"content-type": "application/json"}
        request = urllib.request.Request(f"{self.url}/graphql", body, headers)
        with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
            answer = json.load(response)
        assert "errors" not in answer, answer
        return next(iter(answer["data"].values()))

    def asset(self, name, fields):
        key = f'{{path: ["netlift", "{name}"]}}'
        return self.ask(
            f"{{ assetNodeOrError(assetKey: {key}) {{ ... on AssetNode {{ {fields} }} }} }}"
        )

    def latest_metadata(self, name, day=None):
        wanted = f'limit: 1, partitions: ["{day}"]' if day else "limit: 1"
        found = self.asset(name, f"assetMaterializations({wanted}) {{ {METADATA} }}")
        return metadata_of(found["assetMaterializations"][0])

    def sync_statuses(self, name, days):
        found = self.asset(name, f"staleStatusByPartition(partitions: {json.dumps(days)})")
        return set(found.get("staleStatusByPartition", ["not loaded"]))

    def failed_days(self, name):
        fields = """assetPartitionStatuses {
            ... on TimePartitionStatuses { ranges { startKey endKey status } }
        }"""
        ranges = self.asset(name, fields)["assetPartitionStatuses"]["ranges"]
        return [(r["startKey"], r["endKey"]) for r in ranges if r["status"] == "FAILED"]

    def latest_check(self, name, check):
        query = f"""query($key: AssetKeyInput!, $check: String!) {{
            assetCheckExecutions(assetKey: $key, checkName: $check, limit: 1) {{
                status evaluation {{ description partition {METADATA} }}
            }}
        }}"""
        return self.ask(query, key={"path": ["netlift", name]}, check=check)[0]

    def runs(self, **wanted):
        query = """query($filter: RunsFilter) {
            runsOrError(filter: $filter) { ... on Runs { results { runId status } } }
        }"""
        return self.ask(query, filter=wanted)["results"]

    def final_status(self, run_id):
        def ended():
            [run] = self.runs(runIds=[run_id])
            return run["status"] in ("SUCCESS", "FAILURE", "CANCELED") and run["status"]

        return wait_for(ended)

    def reexecute(self, run_id, strategy):
        query = """mutation($params: ReexecutionParams) {
            launchRunReexecution(reexecutionParams: $params) {
                ... on LaunchRunSuccess { run { runId } } ... on PythonError { message }
            }
        }"""
        launched = self.ask(query, params={"parentRunId": run_id, "strategy": strategy})
        assert "run" in launched, launched
        return launched["run"]["runId"]

    def backfill(self, names, days):
        """Returns its final status."""
        launch = """mutation($params: LaunchBackfillParams!) {
            launchPartitionBackfill(backfillParams: $params) {
                ... on LaunchBackfillSuccess { backfillId }
            }
        }"""
        assets = [{"path": ["netlift", name]} for name in names]
        launched = self.ask(launch, params={"assetSelection": assets, "partitionNames": days})
        query = """query($id: String!) {
            partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } }
        }"""

        def ended():
            status = self.ask(query, id=launched["backfillId"])["status"]
            return status.startswith("COMPLETED") and status

        return wait_for(ended)

    def stop(self, name):
        """Stops a schedule or sensor."""
        query = """query($selector: InstigationSelector!) {
            instigationStateOrError(instigationSelector: $selector) {
                ... on InstigationState { id instigationType }
            }
        }"""
        state = wait_for(lambda: self.ask(query, selector={**REPOSITORY, "name": name}))
        verb = "stopSensor" if state["instigationType"] == "SENSOR" else "stopRunningSchedule"
        self.ask(f"mutation($id: String) {{ {verb}(id: $id) {{ __typename }} }}", id=state["id"])

    def start_sensor(self, name):
        query = "mutation($s: SensorSelector!) { startSensor(sensorSelector: $s) { __typename } }"
        self.ask(query, s={**REPOSITORY, "sensorName": name})
