import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prjudge.syntax.definitions import definitions, likely_names
from prjudge.syntax.languages import LANGUAGES

# Each file's definitions, as "name:start-end".
SAMPLES = {
    "a.py": (
        "LIMIT = 3\nclass Cart:\n    size: int\n    @cached\n    def total(self):\n        local = 1\n",
        "LIMIT:1-1 Cart:2-6 size:3-3 total:4-6",
    ),
    "a.js": (
        "const {a, b} = require('x');\nexport const total = (x) => {\n  const local = 1;\n};\n"
        "class Cart {\n  add() {}\n}\napp.get('/orders', (req) => {\n  const local = 1;\n});\n"
        "exports.pay = function () {};\nconst api = {\n  size: 1,\n  list() {},\n};\n",
        "total:2-4 Cart:5-7 add:6-6 /orders:8-10 pay:11-11 api:12-15 list:14-14",
    ),
    "a.ts": (
        "interface Cart {\n  size: number;\n  total(): number;\n}\n"
        "type Id = string;\nenum Tone { Low = 1 }\n",
        "Cart:1-4 size:2-2 total:3-3 Id:5-5 Tone:6-6 Low:6-6",
    ),
    "a.tsx": ("export function Total() {\n  return <b>1</b>;\n}\n", "Total:1-3"),
    "a.go": (
        "package a\nconst Limit = 3\ntype Cart struct {\n\tSize int\n}\nfunc (c *Cart) Total() int {\n}\n",
        "Limit:2-2 Cart:3-5 Size:4-4 Total:6-7",
    ),
    "A.java": (
        "class Cart {\n  private int size = 1;\n  @Override\n"
        "  public int total() {\n    int local;\n  }\n}\n",
        "Cart:1-7 size:2-2 total:3-6",
    ),
    "A.kt": (
        "class Cart(val size: Int) {\n    val limit = 3\n"
        "    fun total(): Int {\n        return 1\n    }\n}\n",
        "Cart:1-6 size:1-1 limit:2-2 total:3-5",
    ),
    "A.swift": (
        "struct Cart {\n  let size = 1\n  init() {}\n  func total() -> Int {\n    1\n  }\n}\n",
        "Cart:1-7 size:2-2 init:3-3 total:4-6",
    ),
    "a.rb": (
        "module Shop\n  class Shop::Cart\n    LIMIT = 3\n    def self.total?\n"
        "      local = 1\n    end\n  end\nend\n",
        "Shop:1-8 Cart:2-7 LIMIT:3-3 total:4-6",
    ),
    "a.rs": (
        "struct Cart<T> {\n    size: T,\n}\nimpl<T> Cart<T> {\n    #[inline]\n"
        "    pub fn total(&self) {}\n}\n",
        "Cart:1-3 size:2-2 Cart:4-7 total:5-6",
    ),
    "a.c": (
        "#define LIMIT 3\nstruct cart {\n  int size;\n};\nstatic int *total(struct cart *c) {\n}\n",
        "LIMIT:1-1 cart:2-4 size:3-3 total:5-6",
    ),
    "a.cpp": (
        "namespace shop {\nclass Cart {\n  int size();\n};\nconst int &Cart::total() const {\n}\n}\n",
        "Cart:2-4 size:3-3 total:5-6",
    ),
    "A.cs": (
        "namespace Shop;\nclass Cart\n{\n  int limit = 3;\n  int Size { get; }\n"
        "  public int Total()\n  {\n  }\n}\n",
        "Cart:2-9 limit:4-4 Size:5-5 Total:6-8",
    ),
    "a.php": (
        "<?php\nclass Cart {\n  const LIMIT = 3;\n  private $size;\n  public function total() {\n  }\n}\n",
        "Cart:2-7 LIMIT:3-3 size:4-4 total:5-6",
    ),
    "a.ex": ("defmodule Shop.Cart do\n  def total(cart) do\n    1\n  end\nend\n", "Cart:1-5 total:2-4"),
    "a.sql": ('CREATE TABLE IF NOT EXISTS "carts" (\n  size int\n);\nSELECT 1;\n', "carts:1-3"),
    "a.scss": (".cart-total {\n  color: red;\n\n  .price {\n  }\n}\n", "cart-total:1-6 price:4-5"),
    "a.sh": ("total() {\n  echo 1\n}\ntotal\n", "total:1-3"),
    "a.yml": ("shop:\n  cart:\n    size: 1\nother: 2\n", "shop:1-3 cart:2-3"),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions(path):
    text, expected = SAMPLES[path]
    assert " ".join(f"{each.name}:{each.start}-{each.end}" for each in definitions(path, text)) == expected


@pytest.mark.parametrize("path", [path for path in SAMPLES if path not in ("a.ts", "a.scss", "a.yml")])
def test_the_quick_guess_finds_functions_and_tables(path):
    names = {name.lower() for name in likely_names(SAMPLES[path][0].encode())}
    assert names & {b"total", b"carts"}
    assert b"local" not in names


def test_every_parsed_language_has_a_sample():
    endings = {path[path.index(".") :] for path in SAMPLES}
    assert [name for name, language in LANGUAGES.items() if endings.isdisjoint(language.extensions)] == []


def test_a_syntax_error_does_not_hide_the_rest():
    assert "total" in [each.name for each in definitions("a.py", "x = (1 +)\n\ndef total():\n    pass\n")]


def test_deep_nesting_is_no_fault():
    assert definitions("a.js", "f(" * 5000 + ")" * 5000 + "\nfunction total() {}\n")[-1].name == "total"


@settings(max_examples=150)
@given(
    st.sampled_from(list(SAMPLES)),
    st.integers(0, 150),
    st.integers(0, 150),
    st.text("{}()'é\n =", max_size=6),
)
def test_lines_stay_inside_a_damaged_file(path, start, end, junk):
    text = SAMPLES[path][0][:start] + junk + SAMPLES[path][0][end:]
    for each in definitions(path, text):
        assert 1 <= each.start <= each.line <= each.end <= text.count("\n") + 1
