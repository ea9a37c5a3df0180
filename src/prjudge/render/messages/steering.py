"""Files that steer tools, and files that a reference reaches."""

MESSAGES = {
    "steers-policy": ("it is the policy that prjudge judges by", "prjudge が判定に使うポリシーです"),
    "steers-owners": ("it decides who owns and reviews each file", "各ファイルのオーナーとレビュアーを決めるファイルです"),
    "steers-git": ("it tells git how to treat files, and which are generated", "git でのファイルの扱いと、どれが生成ファイルかを決めるファイルです"),
    "steers-prjudge": ("it runs prjudge", "prjudge を実行するファイルです"),
    "hidden-by-policy": ("the policy keeps this file from the model", "ポリシーにより、モデルには見せないファイルです"),
    "hidden-secrets": ("it may hold secrets, so it is kept from the model", "秘密情報を含むおそれがあるため、モデルには見せません"),
    "steers-listed": ("it steers a coding agent or another tool (it matches {glob})", "コーディングエージェントなどのツールの動作を決めるファイルです ({glob} に一致)"),
    "steers-loaded": ("a coding agent loads it with {loader}", "コーディングエージェントが {loader} とともに読み込みます"),
    "reference-runs": ("{manifest} runs or applies it when the project is installed or built", "{manifest} がインストールまたはビルドのときに実行・適用します"),
    "reference-unread": ("what it refers to could not be followed, and may include a changed file", "参照先をたどれませんでした。変更されたファイルを参照している可能性があります"),
}  # fmt: skip
