from tests.runtimes.harness import Profile
from tests.support.model_server import ADDRESS

PROFILE = Profile(
    "aider",
    {"model": "gpt-4o", "base_url": f"{ADDRESS}/v1", "env": ["OPENAI_API_KEY"]},
    variable="HIVEVAULT_TEST_AIDER",
    needs=["bash"],
    is_recorded=True,
    adapt=lambda reply: {"say": f"```bash\n{reply['shell']}\n```"} if "shell" in reply else reply,
    cannot={"tools"},
)
