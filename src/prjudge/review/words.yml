# Every word of a review that is ours, as [English, Japanese]. {} stands for a name or a list of names.
title: [prjudge review, prjudge レビュー]
advice:
  - Advice from a model for the people who review this change. It neither approves the change nor requests changes.
  - レビュー担当者に向けたモデルからの助言です。承認や変更要求は行いません。
colon: [": ", "："]
comma: [", ", "、"]
aside: [" ({})", "（{}）"]
none: [none, なし]
more: ["and {} more", "ほか {} 件"]

result: [Result, レビュー結果]
details: [Finding details, 指摘詳細]
requirements: [Requirements, 要求との対応]
scope: [Scope and unverified items, 確認範囲・未確認事項]
summary: [Change summary, 変更概要]

label: ["[{}] ({})", "【{}】（{}）"]
count: ["{}", "{} 件"]
high: [high, 大]
medium: [medium, 中]
low: [low, 小]

perspective: [Perspective, 観点]
outcome: [Result, 結果]
findings: [Findings, 関連する指摘]
evidence: [Evidence, 根拠]
requirement: [Requirement, 要求]
status: [Status, 状態]
code-and-tests: [Code and tests, 実装・テスト]
code: [Code, 実装]
test: [Tests, テスト]
source: [Source, 出典]
place: [Where, 場所]
trigger: [When, 発生条件]
actual: [Actual, 実際の動作]
expected: [Expected, 期待する動作]
impact: [Impact, 影響]
fix: [Smallest fix, 最小の修正案]
confirm: [To confirm, 確認事項]
not-found: [not found in the repository, リポジトリに見つかりません]
no-requirements: [No source states a requirement., 要求を記載した資料はありません。]
size: ["Files changed: {}. Lines changed: {}.", "変更ファイル {} 件、変更行 {} 行。"]

problem: ["**problem**", "**問題あり**"]
ok: [ok, 問題なし]
needs_confirmation: ["**needs confirmation**", "**要確認**"]
not_applicable: [not applicable, 対象外]
implemented: [implemented, 実装済み]
not_implemented: ["**not implemented**", "**未実装**"]
partial: ["**partial**", "**部分実装**"]
out_of_scope: [out of scope, 対象外]
superseded: [superseded, 置換済み]
unconfirmed: [unconfirmed, 要求は要確認]

spec_fit: [Spec fit, 仕様・業務ルール整合性]
stray_code: [Stray code, 不要コード混入]
side_effects: [Side effects, 既存挙動への副作用]
separation_of_concerns: [Separation of concerns, 責務分離の妥当性]
validation: [Validation, バリデーションの妥当性]
security: [Authorization and security, 認可・セキュリティ]
database: [Database consistency, DB更新の整合性]
performance: [Queries and performance, クエリと性能]
errors_and_logs: [Errors and logs, 例外処理とログ]
constants_and_config: [Constants and config, 定数・設定値の扱い]
tests: [Tests, テストの妥当性]
integrations: [Integrations, 外部連携影響]
readability: [Readability, 可読性・保守性]
robustness: [Robustness, 堅牢性]
similar_code: [Similar code, 既存の類似処理との関連性]

pull-request: [Pull request, PR]
local: [none (a local change), なし（ローカルの変更）]
base: [Base (merge base), ベース（マージベース）]
head: [Head, ヘッド]
sources: [Sources, 参照資料]
files: [Changed files read, 確認した変更ファイル]
context: [Other code read, 確認した周辺コード]
ci: [CI, CI]
no-ci: [no results, 結果なし]
not-run: ["not run; this review only reads code", 未実行（本レビューはコードを読むだけです）]
model: [Model, モデル]
gaps: [Not checked, 未確認事項]
corrections: [Corrected by prjudge's checks, prjudge の検証による補正]
remaining-risk: [Remaining risk, 残るリスク]

# Sources.
from-body: [description, PR 本文]
from-issue: ["issue {}", "Issue {}"]
from-ticket: ["Backlog {}", "Backlog {}"]
from-comment: ["comment by {}", "{} のコメント"]
from-review: ["review by {}", "{} のレビュー"]
from-thread: ["thread on {}", "{} のスレッド"]
from-commit: ["commit {}", "コミット {}"]
all-from-comment: ["comments ({})", "コメント {} 件"]
all-from-review: ["reviews ({})", "レビュー {} 件"]
all-from-thread: ["unresolved threads ({})", "未解決スレッド {} 件"]
all-from-commit: ["commit messages ({})", "コミットメッセージ {} 件"]

# Gaps.
gap-local:
  - A local change has no description, issues, discussion or CI results.
  - ローカルの変更のため、PR 本文・Issue・議論・CI 結果はありません。
gap-quick: [Code outside the diff was not read., 差分の外のコードは読んでいません。]
gap-hidden: ["Changed files that are kept from the model: {}", "モデルに渡さない変更ファイルの数：{}"]
gap-not-text: ["Files that could not be read as text: {}", "テキストとして読めないファイル：{}"]
gap-issue: ["Linked issues that could not be read: {}", "読めなかった関連 Issue：{}"]
gap-ticket: ["Tickets that could not be read whole: {}", "全体を読めなかったチケット：{}"]
gap-outsider:
  - "Tickets not read because the author lacks write permission: {}"
  - "作成者に書き込み権限がないため、読んでいないチケットの数：{}"
gap-public:
  - "Tickets not read because this repository is public: {}"
  - "公開リポジトリのため、読んでいないチケットの数：{}"
gap-other-space:
  - "Backlog tickets outside the space that BACKLOG_BASE_URL names were not read: {}"
  - "BACKLOG_BASE_URL のスペースにないため、読んでいない Backlog の課題：{}"
gap-too-many: ["Links past the limit, which were not followed: {}", "上限を超えたため、たどっていないリンクの数：{}"]
gap-cut: ["Sources too long to read whole: {}", "長すぎて全体を読めなかった資料：{}"]
gap-older: ["Older comments, threads and commits that did not fit: {}", "収まらなかった古いコメント・スレッド・コミットの数：{}"]
gap-cut-remarks: ["Comments, threads and commits too long to read whole: {}", "長すぎて全体を読めなかったコメント・スレッド・コミットの数：{}"]
gap-reviews: [Earlier reviews could not be read., これまでのレビューを読めませんでした。]
gap-threads: [Review threads could not be read., レビュースレッドを読めませんでした。]
gap-commits: [The commits could not be listed., コミットの一覧を取得できませんでした。]
gap-checks: [CI results could not be read., CI の結果を読めませんでした。]
gap-closing: [The issues linked in the sidebar could not be listed., サイドバーで関連付けた Issue を取得できませんでした。]

# Corrections.
no-such-place: ["Cited, but not found in the repository: {}", "引用されましたが、リポジトリに見つからない場所：{}"]
no-source: ["Found in none of the sources: {}", "どの資料にも出典がない要求：{}"]
no-evidence: ["Called implemented, but with no code to show for it: {}", "実装済みとされましたが、根拠となるコードがない要求：{}"]
contradicted: ["Called implemented, but a blocking finding rests on it: {}", "実装済みとされましたが、blocking の指摘がある要求：{}"]
unexplained: ["Not met, with neither a finding nor a reason: {}", "未達ですが、指摘も理由も示されていない要求：{}"]
unsupported-perspective: ["Perspectives whose result had nothing to support it: {}", "結果に裏付けがない観点：{}"]
nitpick-is-low: ["Nitpicks whose severity was set to low: {}", "重要度を小にした nitpick：{}"]

# Folding.
folded: [Folded away to fit one comment, 1 件のコメントに収めるため省略した内容]
folded-texts: ["the end of each text longer than {} characters", "{} 文字を超える文の末尾"]
folded-details: ["the details of {}", "{} の詳細"]
folded-titles: ["the titles of {}", "{} の件名"]
folded-rows: ["the rows of {}", "{} の行"]
folded-whole: ["`prjudge review --preview` prints a review whole.", "`prjudge review --preview` は省略せずに出力します。"]
span: ["{} to {}", "{}〜{}"]
inline: ["Findings of the prjudge review that sit on changed lines: {}", "prjudge レビューのうち、変更行への指摘：{}"]

# A short review.
section-bugs: [Bugs, バグ]
section-design: [Design, 設計]
section-tests: [Tests and edge cases, テストとエッジケース]
section-style: [Style, スタイル]
no-findings: [No findings., 指摘はありません。]
folded-findings: ["Findings folded away to fit one comment: {}", "1 件のコメントに収めるため省略した指摘の数：{}"]
