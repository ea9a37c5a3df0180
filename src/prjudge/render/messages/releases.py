"""The age and advisories of releases, and the pins of Actions."""

MESSAGES = {
    "release-malicious": ("{release} is marked malicious ({ids})", "{release} は悪意のあるパッケージと報告されています（{ids}）"),
    "release-advisory": ("{release} has an advisory that the old version lacks ({ids})", "{release} には、旧バージョンにない脆弱性の報告があります（{ids}）"),
    "release-young": ("{release} was published on {since}, and its {days:g}-day wait is not over", "{release} の公開は {since} です。ポリシーにより {days:g} 日待ちます"),
    "release-first-seen": ("the age of {release} is not known, so its {days:g}-day wait counts from {since}, when it was first seen here", "{release} の公開日が不明なため、ここで初めて確認した {since} から {days:g} 日待ちます"),
    "release-undated": ("the age of {release} is not known, and a local change has no clock: look it up with `dependencies.lookup: always`, or turn the wait off with `dependencies.min_age_days: 0`", "{release} の公開日が不明で、ローカルの変更では待てません。`dependencies.lookup: always` で調べるか、`dependencies.min_age_days: 0` で待機をやめてください"),
    "release-more": ("and {count:,} more releases", "ほか {count:,} 件のリリース"),
    "action-tag-unknown": ("{tag} could not be confirmed as a tag of {action}: there is none, or it cannot be checked from here", "{tag} が {action} のタグであることを確認できません。タグがないか、ここからは調べられません"),
    "action-tag-differs": ("the pinned commit {pinned} is not the tag {tag} of {action}", "固定されたコミット {pinned} は、{action} のタグ {tag} ではありません"),
    "releases-assumed": ("Releases were assumed to have aged, with no advisory and with true pins. Nothing was looked up.", "リリースは十分に古く、脆弱性の報告がなく、固定されたコミットも正しいと仮定しました。照会はしていません。"),
    "ages-not-fetched": ("deps.dev could not be asked, so the ages of releases are not known: {names}", "deps.dev に照会できず、リリースの公開日が不明です: `{names}`"),
}  # fmt: skip
