"""What we say to people, in each language. Reasons bring their own specifics."""

from collections.abc import Iterable

from prjudge.verdict import Note, Reason, Verdict

# rule: (what happened, what to do next)
_RULES_EN = {
    "protected-path": ("A protected area changes", "ask for a review, or move these files to their own pull request"),
    "steering-file": ("A file that steers tools changes", "ask a maintainer to review it"),
    "hidden-path": ("A file that the model may not see changes", "ask for a review"),
    "graphql-break": ("A GraphQL change may break clients", "add rather than change, or have a reviewer confirm that no client depends on it"),
    "protobuf-break": ("A Protocol Buffers change may break clients", "add rather than change, or have a reviewer confirm that no client depends on it"),
    "schema-unreadable": ("A schema could not be parsed", "fix its syntax, or ask for a review"),
    "dependency-new": ("A new dependency", "ask a reviewer to vet the package"),
    "dependency-major": ("A major version change", "ask a reviewer to read its release notes"),
    "dependency-unordered": ("A pre-release, or versions with no clear order", "use a released version, or ask for a review"),
    "dependency-source": ("A dependency comes from another source", "ask a reviewer to check the source"),
    "dependency-hash": ("The same version has another hash", "find out why before merging, since the package may have been replaced"),
    "dependency-script": ("Code that runs at install time", "ask a reviewer to read what it runs"),
    "dependency-unreadable": ("A manifest or lock file could not be read", "ask a reviewer to check the dependencies"),
    "unreadable-file": ("A file cannot be read as text", "ask a reviewer to check it; a policy's `assets` lets images and fonts through"),
    "symlink": ("A symbolic link changes", "ask a reviewer to check where it points"),
    "submodule": ("A submodule changes", "ask a reviewer to read the commits behind it"),
    "lfs-pointer": ("A Git LFS file changes", "ask a reviewer to check its content"),
    "made-executable": ("A file becomes executable", "undo the mode change if it was an accident, or ask for a review"),
    "too-large": ("The change is too large to read", "split it, or ask for a review"),
    "generated-only": ("Generated files change without their source", "include the change to their source, or ask for a review"),
    "credential": ("An added line looks like a credential", "revoke it now, and remove it from the branch's history"),
    "invisible-character": ("An added line holds an invisible character", "remove it, or write it as an escape sequence"),
    "empty-change": ("The change is empty", "commit your edits, or check the base and the head"),
    "moved-on-base": ("An edited file is gone from the base branch", "merge or rebase onto the base branch"),
    "draft": ("It is a draft", "mark it ready for review"),
    "outside-fork": ("It comes from an outside fork", "wait for a maintainer's review"),
    "listed-author": ("The policy sends this author's changes to a person", "ask for a review"),
    "no-model": ("No model was asked", "set up a model (ANTHROPIC_API_KEY or --model-command), or ask for a review"),
    "model-risk": ("The model found a risk", "fix it, or ask a reviewer to weigh it"),
    "low-confidence": ("The model is not sure enough", "ask for a review; a smaller change with tests is easier to be sure of"),
    "defect-probability": ("A defect is too likely", "ask for a review; a smaller change with tests is easier to be sure of"),
    "business-logic": ("Business logic changes", "ask for a review by someone who knows the rules"),
    "missing-runs": ("Too few runs of the model", "ask for a review"),
    "unreachable-threshold": ("No answer of the model could approve it", "ask an owner of these files for a review"),
    "stopped-before": ("This change was stopped before", "change it, or ask for a review"),
    "shared-head": ("Another pull request shares this commit", "get that one approved, or close it"),
    "merge-queue": ("The merge queue's commit cannot be approved", "get the pull request approved, and queue it again"),
    "bad-call": ("The call is wrong", "fix it and run again"),
    "bad-policy": ("The policy is broken", "fix it on the default branch; `prjudge policy check` shows the fault"),
    "unreadable-change": ("The change could not be read", "fix the cause and run again"),
    "forge-failed": ("The forge failed", "run again; `prjudge doctor` checks the token"),
    "context-failed": ("The code around the change could not be read", "run again"),
    "model-failed": ("The model gave no valid answer", "run again, or ask for a review; `prjudge doctor` checks the key"),
    "crash": ("prjudge did not finish", "run again, or ask for a review"),
}  # fmt: skip

_RULES_JA = {
    "protected-path": ("保護された領域の変更", "レビューを依頼するか、これらのファイルを別のプルリクエストに分けてください"),
    "steering-file": ("ツールの動作を決めるファイルの変更", "メンテナーにレビューを依頼してください"),
    "hidden-path": ("モデルに見せないファイルの変更", "レビューを依頼してください"),
    "graphql-break": ("クライアントを壊すおそれのある GraphQL の変更", "追加だけの変更にするか、影響がないことをレビューで確認してください"),
    "protobuf-break": ("クライアントを壊すおそれのある Protocol Buffers の変更", "追加だけの変更にするか、影響がないことをレビューで確認してください"),
    "schema-unreadable": ("スキーマを解析できません", "構文を直すか、レビューを依頼してください"),
    "dependency-new": ("新しい依存パッケージ", "パッケージの確認をレビュアーに依頼してください"),
    "dependency-major": ("メジャーバージョンの変更", "リリースノートの確認をレビュアーに依頼してください"),
    "dependency-unordered": ("プレリリース版、または前後関係が不明なバージョン", "正式リリース版を使うか、レビューを依頼してください"),
    "dependency-source": ("依存パッケージの取得元の変更", "取得元の確認をレビュアーに依頼してください"),
    "dependency-hash": ("同じバージョンのハッシュの変更", "差し替えられたおそれがあるため、マージ前に理由を確認してください"),
    "dependency-script": ("インストール時に実行されるコード", "実行内容の確認をレビュアーに依頼してください"),
    "dependency-unreadable": ("マニフェストまたはロックファイルを読めません", "依存関係の確認をレビュアーに依頼してください"),
    "unreadable-file": ("テキストとして読めないファイル", "レビューを依頼してください。画像とフォントはポリシーの `assets` で許可できます"),
    "symlink": ("シンボリックリンクの変更", "リンク先の確認をレビュアーに依頼してください"),
    "submodule": ("サブモジュールの変更", "参照先のコミットの確認をレビュアーに依頼してください"),
    "lfs-pointer": ("Git LFS のファイルの変更", "内容の確認をレビュアーに依頼してください"),
    "made-executable": ("ファイルへの実行権限の付与", "意図しない変更なら元に戻し、そうでなければレビューを依頼してください"),
    "too-large": ("変更が大きすぎます", "分割するか、レビューを依頼してください"),
    "generated-only": ("生成元の変更を伴わない生成ファイルの変更", "生成元の変更を含めるか、レビューを依頼してください"),
    "credential": ("追加行に認証情報らしきものがあります", "すぐに失効させ、ブランチの履歴からも削除してください"),
    "invisible-character": ("追加行に不可視文字があります", "削除するか、エスケープ表記にしてください"),
    "empty-change": ("変更がありません", "編集をコミットするか、ベースとヘッドを確認してください"),
    "moved-on-base": ("編集したファイルがベースブランチにありません", "ベースブランチをマージするか、リベースしてください"),
    "draft": ("ドラフトです", "レビュー可能な状態にしてください"),
    "outside-fork": ("外部のフォークからの変更", "メンテナーのレビューをお待ちください"),
    "listed-author": ("ポリシーで人の確認が必要とされている作成者です", "レビューを依頼してください"),
    "no-model": ("モデルによる確認をしていません", "モデルを設定する (ANTHROPIC_API_KEY または --model-command) か、レビューを依頼してください"),
    "model-risk": ("モデルがリスクを指摘しました", "修正するか、レビュアーに判断を依頼してください"),
    "low-confidence": ("モデルの確信度が足りません", "レビューを依頼してください。変更を小さくしてテストを添えると判断しやすくなります"),
    "defect-probability": ("不具合の確率が基準を超えています", "レビューを依頼してください。変更を小さくしてテストを添えると判断しやすくなります"),
    "business-logic": ("ビジネスロジックの変更", "仕様に詳しい人にレビューを依頼してください"),
    "missing-runs": ("モデルの実行回数が足りません", "レビューを依頼してください"),
    "unreachable-threshold": ("モデルの回答では満たせない基準です", "ファイルのオーナーにレビューを依頼してください"),
    "stopped-before": ("この変更は以前に止められています", "内容を変更するか、レビューを依頼してください"),
    "shared-head": ("同じコミットを指すプルリクエストがほかにあります", "そちらの承認を得るか、クローズしてください"),
    "merge-queue": ("マージキューのコミットを承認できません", "プルリクエストの承認を得てから、キューに入れ直してください"),
    "bad-call": ("呼び出し方が正しくありません", "直してから再実行してください"),
    "bad-policy": ("ポリシーに誤りがあります", "デフォルトブランチで修正してください。`prjudge policy check` で確認できます"),
    "unreadable-change": ("変更を読み取れません", "原因を解消してから再実行してください"),
    "forge-failed": ("リポジトリのサービスとの通信に失敗しました", "再実行してください。トークンは `prjudge doctor` で確認できます"),
    "context-failed": ("変更の周辺のコードを読み取れません", "再実行してください"),
    "model-failed": ("モデルから有効な回答がありません", "再実行するか、レビューを依頼してください。キーは `prjudge doctor` で確認できます"),
    "crash": ("prjudge が最後まで実行されませんでした", "再実行するか、レビューを依頼してください"),
}  # fmt: skip

RULES = {"en": _RULES_EN, "ja": _RULES_JA}

# "{names}" is a note's names; "{first}" and "{rest}" split them.
WORDING = {
    "en": {
        "machine": "stopped at the machine gates; the model was not asked",
        "model": "stopped at the model gate",
        "no model": "only a model can approve this, and none was asked",
        "decision": "stopped by the policy's thresholds",
        "error": "could not be judged",
        "waiting": "waiting for another pull request",
        "approved inert": "only comments, formatting or prose changed, so no model was needed",
        "approved decision": "the gates found nothing, and the model's findings meet the policy",
        "approved reviewer": "cleared by {names}",
        "approved override": "overridden by {names}",
        "judging": "judging again",
        "dismissed": "prjudge no longer approves this pull request.",
        "observing": "prjudge is only observing here: this verdict neither blocks nor allows the merge.",
        "next": "Next",
        "clearing": "An approval by someone with write access, other than the author, turns the check green.",
        "was stopped": "Why a person was needed",
        "override reason": "Reason given",
        "more": "and {names} more",
        "all": "The whole list",
        "details": "Details",
        "suggestions": "Suggestions",
        "run": "Run {names}",
        "numbers": "confidence {first}, defect probability {rest}",
        "change": "Change",
        "policy": "Policy",
        "model name": "Model",
        "needs": "Approval needs",
        "confidence": "confidence of at least {names}",
        "probability": "defect probability of at most {names}",
        "same logic": "business logic unchanged",
        "tokens": "{first} tokens in, {rest} out",
        "left-out": "Generated files that the model did not see: {names}.",
        "unresolved-teams": "The token cannot tell who is in {names}, so nobody counts as a member. Use a token that can read the organisation's members, or list them under `teams` in the policy.",
        "ownership-assumed": "The author is assumed to own every file.",
        "approval-by-author": "The approval by {names} does not count: they opened this pull request, or are assigned to the bot that did.",
        "approval-without-write": "The approval by {names} does not count: it needs write permission.",
        "approval-by-contributor": "The approval by {names} does not count: they made one of its commits.",
        "approval-outside-area": "The approval by {names} does not count: this area has reviewers of its own.",
        "approval-outdated": "The approval by {names} was not for the change as it is now. Please approve again.",
        "changes-requested": "A request for changes by {names} still stands.",
        "area-reviewers": "The area {first} needs an approval by one of {rest}.",
        "override-ignored": "The override by {names} does not count. It must be a new, unedited comment by one of the policy's `overriders`, with the whole head commit id and a reason.",
        "commits-incomplete": "The forge cannot list all the commits, so no approval can clear this. Squash some of them.",
    },
    "ja": {
        "machine": "機械的なゲートで止まりました (モデルは未実行)",
        "model": "モデルのゲートで止まりました",
        "no model": "モデルによる確認が必要ですが、実行していません",
        "decision": "ポリシーの基準を満たしませんでした",
        "error": "判定できませんでした",
        "waiting": "ほかのプルリクエストを待っています",
        "approved inert": "コメント・書式・文章だけの変更のため、モデルは不要でした",
        "approved decision": "ゲートに該当せず、モデルの所見もポリシーの基準を満たしています",
        "approved reviewer": "{names} が承認しました",
        "approved override": "{names} がオーバーライドしました",
        "judging": "再判定しています",
        "dismissed": "prjudge はこのプルリクエストの承認を取り消しました。",
        "observing": "観察モードです。この判定はマージの可否に影響しません。",
        "next": "対応",
        "clearing": "作成者以外の書き込み権限を持つ人が承認すると、チェックが通ります。",
        "was stopped": "人の確認が必要だった理由",
        "override reason": "理由",
        "more": "ほか {names} 件",
        "all": "すべて表示",
        "details": "詳細",
        "suggestions": "提案",
        "run": "{names} 回目",
        "numbers": "確信度 {first}、不具合の確率 {rest}",
        "change": "変更",
        "policy": "ポリシー",
        "model name": "モデル",
        "needs": "承認の条件",
        "confidence": "確信度 {names} 以上",
        "probability": "不具合の確率 {names} 以下",
        "same logic": "ビジネスロジックの変更なし",
        "tokens": "入力 {first} トークン、出力 {rest} トークン",
        "left-out": "モデルに渡していない生成ファイル: {names}",
        "unresolved-teams": "トークンでは {names} のメンバーを確認できないため、誰もメンバーとして扱いません。組織のメンバーを読めるトークンを使うか、ポリシーの `teams` に列挙してください。",
        "ownership-assumed": "作成者がすべてのファイルのオーナーであると仮定しています。",
        "approval-by-author": "{names} は作成者 (またはボットのプルリクエストの担当者) のため、承認は数えません。",
        "approval-without-write": "{names} には書き込み権限がないため、承認は数えません。",
        "approval-by-contributor": "{names} はコミットの作成者のため、承認は数えません。",
        "approval-outside-area": "この領域には専任のレビュアーがいるため、{names} の承認は数えません。",
        "approval-outdated": "{names} の承認は現在の変更に対するものではありません。もう一度承認してください。",
        "changes-requested": "{names} の変更要求が残っています。",
        "area-reviewers": "領域 {first} には {rest} のいずれかの承認が必要です。",
        "override-ignored": "{names} のオーバーライドは無効です。ポリシーの `overriders` に載っている人が、ヘッドの完全なコミット ID と理由を書いた、未編集のコメントが必要です。",
        "commits-incomplete": "コミットをすべては取得できないため、承認では解除できません。コミットをまとめてください。",
    },
}  # fmt: skip


def say(language: str, key: str, *names: object) -> str:
    """Each name must already be fit for where the sentence goes."""
    texts = [str(name) for name in names]
    parts = {"names": texts, "first": texts[:1], "rest": texts[1:]}
    return WORDING[language][key].format_map({part: ", ".join(some) for part, some in parts.items()})


def outcome(verdict: Verdict) -> Note:
    """Which sentence says how the verdict came about, and of whom."""
    if verdict.cleared_by:
        kind = "override" if verdict.cleared_by[0].kind == "override" else "reviewer"
        return Note(f"approved {kind}", tuple(each.login for each in verdict.cleared_by))
    if verdict.approved:
        return Note(f"approved {verdict.layer}")
    first = verdict.reasons[0].rule if verdict.reasons and verdict.layer != "error" else ""
    special = {"shared-head": "waiting", "merge-queue": "waiting", "no-model": "no model"}
    return Note(special.get(first, verdict.layer))


def headline(verdict: Verdict) -> str:
    """The verdict and its layer, as plain text."""
    kind, names = outcome(verdict)
    return f"{verdict.word}: {say(verdict.language, kind, *names)}"


def by_rule(reasons: Iterable[Reason]) -> dict[str, dict[str, list[str]]]:
    """rule -> message -> the places that it is said of. What is urgent comes first."""
    groups: dict[str, dict[str, list[str]]] = {}
    for reason in sorted(reasons, key=lambda reason: reason.rule != "credential"):
        places = groups.setdefault(reason.rule, {}).setdefault(reason.message, [])
        places += [place(reason.path, reason.line)] if reason.path else []
    return groups


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""
