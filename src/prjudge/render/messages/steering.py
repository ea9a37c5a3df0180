"""Files that steer tools, and files that a reference reaches."""

MESSAGES = {
    "reference-runs": ("{manifest} runs or applies it when the project is installed or built", "{manifest} がインストールまたはビルドのときに実行・適用します"),
    "reference-unread": ("what it refers to could not be followed, and may include a changed file", "参照先をたどれませんでした。変更されたファイルを参照している可能性があります"),
}  # fmt: skip
