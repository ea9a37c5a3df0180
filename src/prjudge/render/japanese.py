"""The commonest specifics of a reason, in Japanese. Any other stays English, under its Japanese title."""

import re

_PHRASES = {
    "it decides who may sign in or do what": "認証や権限に関わります",
    "it handles personal data": "個人情報を扱います",
    "it changes the database's schema or data, which is hard to undo": "元に戻しにくいデータベースの変更です",
    "it moves money": "お金の動きに関わります",
    "it changes how the product is deployed or run": "デプロイや実行環境に関わります",
    "it runs in CI, with CI's secrets": "CI のシークレットを使って実行されます",
    "it is a manifest that is a program, so .*? from it": "何を導入・実行するかを読み取れないビルド定義です",
    r'\(the path has the word (".*")\)$': r"(パスに \1 を含む)",
    r"\(it lies in (.*)\)$": r"(\1 の中にある)",
    r"\(it matches (.*)\)$": r"(\1 に一致)",
    "^it is the policy that prjudge judges by": "prjudge のポリシーです",
    "^it decides who owns and reviews each file": "ファイルのオーナーとレビュアーを決めます",
    "^it tells git how to treat files, and which are generated": "git によるファイルの扱いを決めます",
    "^it runs prjudge": "prjudge を実行します",
    "^it steers a coding agent or another tool": "コーディングエージェントなどのツールへの指示です",
    "^the pull request is a draft": "ドラフトの間は判定しません",
    "^it comes from a fork, and .*": "書き込み権限のない人のフォークからの変更です",
    "^the machine gates found nothing, .*": "ゲートには該当しませんが、承認にはモデルの確認が必要です",
    r"^(\S+) goes from (\S+) to (\S+)$": r"\1 を \2 から \3 に変更",
    r"^confidence is (\S+); approval needs at least (\S+)": r"確信度は \1 で、承認には \2 以上が必要です",
    r" when the author does not own every file$": " (作成者がオーナーでないファイルを含むため)",
    r"^defect probability is (\S+); approval needs at most (\S+)": r"確率は \1 で、承認は \2 以下です",
    "^business logic changed: ": "",
    "^a model stopped this very change, so it is not asked again": "同じ変更には再度問い合わせません",
    r"^warning, (?=\w+: )": "警告, ",
    r"^critical, (?=\w+: )": "重大, ",
}


def japanese(message: str) -> str:
    for english, phrase in _PHRASES.items():
        message = re.sub(english, phrase, message, count=1)
    return message
