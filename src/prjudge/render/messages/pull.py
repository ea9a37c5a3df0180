"""What only a pull request can give rise to."""

MESSAGES = {
    "stopped before": ("a model stopped this very change, so it is not asked again: {why}", "この変更はモデルが一度止めているため、再判定しません: {why}"),
    "rival stop": ("another run found a concern at the same moment", "同時に行われた別の判定が懸念を指摘しました"),
    "shared head": ("pull request {numbers} has the same head commit, and is not approved", "プルリクエスト {numbers} は同じコミットを指していますが、承認されていません"),
    "queue untraced": ("this commit could not be traced to any pull request in the queue", "このコミットに対応するプルリクエストがキューにありません"),
    "queue changed": ("pull request {number} has changed since it was queued", "プルリクエスト {number} はキューに入った後に変更されました"),
    "queue stopped": ("pull request {number} is not approved now ({rules})", "プルリクエスト {number} は現在承認されていません ({rules})"),
    "green stands": ("could not withdraw any earlier green status, so it may still stand: {cause}", "以前の成功ステータスを取り消せず、残っているおそれがあります: `{cause}`"),
    "greens stand": ("could not withdraw any earlier green status, so it may still stand: the open pull requests are not known, so run this job again", "プルリクエストの一覧を取得できず、以前の成功ステータスが残っているおそれがあります。このジョブを再実行してください"),
    "approval stands": ("could not withdraw any earlier approval by prjudge, so it may still stand: {cause}", "prjudge の以前の承認を取り消せず、残っているおそれがあります: `{cause}`"),
}  # fmt: skip
