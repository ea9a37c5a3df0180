"""A change's size, and files that a diff does not show."""

MESSAGES = {
    "too-many-files": ("it touches {paths:,} paths, and {limit:,} files or more need a person", "{paths:,} 個のパスを変更しています。{limit:,} ファイル以上は人の確認が必要です"),
    "too-large-to-read": ("its files are too large to read, or their diff is over {limit:,} bytes", "ファイルが大きすぎて読み込めないか、差分が {limit:,} バイトを超えています"),
    "diff-too-large": ("the diff is {size:,} bytes without lock files, over {limit:,}", "ロックファイルを除いた差分が {size:,} バイトあり、上限の {limit:,} を超えています"),
}  # fmt: skip
