"""A change's size, and files that a diff does not show."""

MESSAGES = {
    "too-many-files": ("it touches {paths:,} paths, and {limit:,} files or more need a person", "{paths:,} 個のパスを変更しています。{limit:,} ファイル以上は人の確認が必要です"),
    "too-large-to-read": ("its files are too large to read, or their diff is over {limit:,} bytes", "ファイルが大きすぎて読み込めないか、差分が {limit:,} バイトを超えています"),
    "diff-too-large": ("the diff is {size:,} bytes without lock files, over {limit:,}", "ロックファイルを除いた差分が {size:,} バイトあり、上限の {limit:,} を超えています"),
    "nothing-differs": ("no file differs between the merge base and the head", "マージベースとヘッドの間で異なるファイルがありません"),
    "only-uncommitted": ("no file differs between the merge base and the head; the work tree has uncommitted edits, so commit them or pass `--uncommitted`", "マージベースとヘッドの間で異なるファイルがありません。作業ツリーの編集をコミットするか、`--uncommitted` を指定してください"),
    "base-moved-it": ("the base branch has moved or deleted this file, and git would merge the edit into its new place", "ベースブランチでこのファイルが移動または削除されており、編集は移動先にマージされます"),
    "is-symlink": ("it is a symbolic link, and what it leads to is not in the diff", "シンボリックリンクであり、リンク先は差分に含まれません"),
    "is-submodule": ("it is a submodule, whose code is not in the diff", "サブモジュールであり、そのコードは差分に含まれません"),
    "becomes-executable": ("the file becomes executable", "ファイルが実行可能になります"),
    "is-in-lfs": ("its content is in Git LFS, and not in the diff", "内容は Git LFS にあり、差分に含まれません"),
    "before-the-change": ("before the change, {fault}", "変更前: {fault}"),
    "holds-a-nul": ("it holds a NUL byte", "NUL バイトを含みます"),
    "has-no-diff": ("git gave no diff for it", "差分を取得できませんでした"),
    "text-and-binary": ("it changes between text and binary, so it has no diff", "テキストとバイナリの間で変わるため、差分がありません"),
    "not-read-whole": ("it could not be read whole: it is missing, or over {limit:,} bytes", "全体を読み込めません。存在しないか、{limit:,} バイトを超えています"),
}  # fmt: skip
