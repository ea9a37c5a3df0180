"""What a backtest says of a change."""

MESSAGES = {
    "not-judged": ("not judged: it lacks {runs} of the model's runs at depth {depth}", "未判定: 深さ {depth} のモデルの実行が {runs} 回足りません"),
}  # fmt: skip
