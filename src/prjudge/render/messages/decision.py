"""What the decision, the model and the credential gate object to."""

MESSAGES = {
    "credential-in-path": ("its name holds what looks like a credential", "ファイル名に認証情報らしきものが含まれています"),
}  # fmt: skip
