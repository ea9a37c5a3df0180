"""The table of providers, which is all that the rest of prjudge knows of them. Reading it imports no SDK."""

from prjudge.model.provider import Provider

PROVIDERS = {
    "anthropic": Provider(
        "claude",
        ("ANTHROPIC_API_KEY",),
        ("ANTHROPIC_API_KEY",),
        "ANTHROPIC_BASE_URL",
        sdk="anthropic",
        counts_tokens=True,
        fixed_names=True,
        signs_from=8,
    ),
    "bedrock": Provider(
        "bedrock",
        ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
        ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID"),
        "ANTHROPIC_BEDROCK_BASE_URL",
        sdk="anthropic",
        extra="bedrock",
        claude_as="global.anthropic.{}",
        odd_names={
            "claude-haiku-4-5": "claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5-20251001": "claude-haiku-4-5-20251001-v1:0",
            "claude-opus-4-6": "claude-opus-4-6-v1",
        },
        counts_tokens=True,
        fixed_names=True,
        signs_from=8,
    ),
    # Its token lasts an hour, so no later run could check what that signed.
    "vertex": Provider(
        "vertex",
        ("CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("CLOUDSDK_AUTH_ACCESS_TOKEN",),
        "ANTHROPIC_VERTEX_BASE_URL",
        sdk="anthropic",
        extra="vertex",
        counts_tokens=True,
        fixed_names=True,
    ),
    "openai": Provider(
        "openai_compatible",
        ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
        ("OPENAI_API_KEY",),
        "OPENAI_BASE_URL",
        sdk="openai",
        extra="openai",
        counts_tokens=True,
        # Local servers take any word as their key, and their guides suggest one that anyone could sign with.
        signs_from=24,
    ),
    "gemini-cli": Provider(
        "gemini_cli",
        secrets=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        address="GOOGLE_GEMINI_BASE_URL",
        title="Gemini CLI",
        claude_as="pro",
        counts_tokens=True,
        fixed_names=True,
    ),
}
# It is chosen by giving a command line, not by name.
COMMAND = Provider("command", title="the model command", may_omit_keys=True)
