"""Protected areas, and stops that come from who opened a pull request."""

MESSAGES = {
    "is-draft": ("the pull request is a draft", "プルリクエストが下書きです"),
    "is-from-outsider": ("it comes from a fork, and its author has no write permission", "フォークからの変更で、作成者に書き込み権限がありません"),
    "is-by-listed-author": ("the policy lists {login}", "{login} はポリシーで指定された作成者です"),
    "in-area": ("{area}: {reason} ({why})", "{area}: {reason}（{why}）"),
    "by-words": ('the path has the word "{item}"', "パスに「{item}」という語があります"),
    "by-folders": ("it lies in {item}", "{item} の中にあります"),
    "by-paths": ("it matches {item}", "{item} に一致します"),
    "by-removed_lines": ('a line with "{item}" is removed, altered or commented out', "「{item}」を含む行が削除、変更、またはコメントアウトされています"),
    "by-added_lines": ('a line with "{item}" is added', "「{item}」を含む行が追加されています"),
    "is-kubernetes": ("a Kubernetes manifest", "Kubernetes のマニフェストです"),
    "is-helm-chart": ("part of a Helm chart", "Helm チャートの一部です"),
    "is-cloudformation": ("a CloudFormation template", "CloudFormation のテンプレートです"),
    "is-build-plugin": ("a plugin of a build tool", "ビルドツールのプラグインです"),
    "is-bazel-workspace": ("a Bazel workspace", "Bazel のワークスペースです"),
    # The English of a shipped area is in policies/default.yml.
    "area-auth": ("{reason}", "誰がログインでき、何をしてよいかを決める部分です"),
    "area-personal-data": ("{reason}", "個人情報を扱う部分です"),
    "area-migrations": ("{reason}", "データベースのスキーマやデータを変更するため、元に戻すのが困難です"),
    "area-payments": ("{reason}", "お金を動かす部分です"),
    "area-infrastructure": ("{reason}", "製品のデプロイや実行の方法が変わります"),
    "area-ci": ("{reason}", "CI のシークレットを使って CI で実行されます"),
    "area-build-scripts": ("{reason}", "プログラムとして書かれたマニフェストのため、何をインストールし実行するかを読み取れません"),
    "area-unexplained": ("{reason}", "ポリシーが人の確認を求めている部分です"),
}  # fmt: skip
