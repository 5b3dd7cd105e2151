import json

from tests.runtimes.harness import SERVERS, Profile
from tests.support.model_server import ADDRESS

PROFILE = Profile(
    "hermes",
    {"model": "gpt-4.1", "base_url": f"{ADDRESS}/v1", "env": ["OPENAI_API_KEY"]},
    variable="HIVEVAULT_TEST_HERMES",
    needs=["bash"],
    is_recorded=True,
    planted={".hermes/config.yaml": json.dumps({"mcp_servers": SERVERS})},
)
