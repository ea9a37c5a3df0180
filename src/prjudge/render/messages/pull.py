"""What only a pull request can give rise to."""

MESSAGES = {
    "stopped before": ("a model stopped this very change, so it is not asked again: {why}", "この変更はモデルが一度止めているため、再判定しません: {why}"),
    "history edited": ("the commit statuses show a history that prjudge's comment no longer holds: it was deleted or edited, or two runs overwrote each other", "コミットステータスに残る履歴が prjudge のコメントにありません。コメントが削除・編集されたか、同時の実行で上書きされました"),
    "history too long": ("the findings are too many to keep in a comment, so no later push can be checked against them", "指摘が多すぎてコメントに保存できないため、以後のプッシュで修正されたかを確認できません"),
    "commit stopped": ("a model stopped this commit in another pull request, so it is not asked again", "このコミットは別のプルリクエストでモデルが止めているため、再判定しません"),
    "attempts spent": ("a model has stopped {count} versions of this pull request, so it is not asked again", "モデルがこのプルリクエストを {count} 回止めたため、これ以上は判定しません"),
    "held by review": ("{login} has requested changes", "{login} が変更を要求しています"),
    "held by label": ("{login} has added the label `needs_human`", "{login} がラベル `needs_human` を付けました"),
    "stop-kept": ("This version differs from one that was stopped only in comments, layout or its base, so that stop stands and the model was not asked.", "止められた版との違いがコメント・書式・ベースだけのため、モデルには問い合わせず、その判定を引き継ぎます。"),
    "no-schedule": ("No workflow here runs prjudge on a schedule, so after that time comment `/prjudge recheck`, or run prjudge again.", "prjudge を定期実行するワークフローがありません。その時刻を過ぎたら `/prjudge recheck` とコメントするか、再実行してください。"),
    "approval-not-owner": ("The approval by {names} does not count: it must come from a code owner, or from a maintainer where the comment says so.", "コードオーナー (指定がある場合はメンテナー) の承認が必要なため、{names} の承認は数えません。"),
    "label-not-added": ("The label `needs_human` could not be added, which does not bear on the verdict. Create it once by hand, or let the token create it: {names}", "ラベル `needs_human` を付けられませんでした (判定には影響しません)。ラベルを手動で作成するか、トークンに作成を許可してください: {names}"),
    "label-not-removed": ("The label `needs_human` could not be removed, which does not bear on the verdict: {names}", "ラベル `needs_human` を外せませんでした (判定には影響しません): {names}"),
    "review-not-requested": ("A review could not be requested of {names}, so please ask them yourself.", "{names} にレビューを依頼できませんでした。直接依頼してください。"),
    "shared head": ("pull request {numbers} has the same head commit, and is not approved", "プルリクエスト {numbers} は同じコミットを指していますが、承認されていません"),
    "queue untraced": ("this commit could not be traced to any pull request in the queue", "このコミットに対応するプルリクエストがキューにありません"),
    "queue changed": ("pull request {number} has changed since it was queued", "プルリクエスト {number} はキューに入った後に変更されました"),
    "queue stopped": ("pull request {number} is not approved now ({rules})", "プルリクエスト {number} は現在承認されていません ({rules})"),
    "green stands": ("could not withdraw any earlier green status, so it may still stand: {cause}", "以前の成功ステータスを取り消せず、残っているおそれがあります: `{cause}`"),
    "greens stand": ("could not withdraw any earlier green status, so it may still stand: the open pull requests are not known, so run this job again", "プルリクエストの一覧を取得できず、以前の成功ステータスが残っているおそれがあります。このジョブを再実行してください"),
    "approval stands": ("could not withdraw any earlier approval by prjudge, so it may still stand: {cause}", "prjudge の以前の承認を取り消せず、残っているおそれがあります: `{cause}`"),
}  # fmt: skip
