import pytest

from prjudge.policy import Area
from prjudge.policy.paths import glob_fault, matching_glob, matching_word


@pytest.mark.parametrize(
    ("glob", "matched", "missed"),
    [
        (
            "src/ledger/",
            "src/ledger/a.py src/ledger/.x/b.py SRC/Ledger/a",
            "src/ledger src/ledgers/a x/src/ledger/a",
        ),
        ("src/ledger", "src/ledger src/ledger/a/b.py", "src/ledger.py"),
        ("/src/x", "src/x src/x/a", "a/src/x"),
        ("./src/x", "src/x/a", "a/src/x"),
        ("./x", "x/a", "a/x"),
        ("/x", "x x/a", "a/x"),
        ("ledger", "ledger ledger/a a/b/ledger/c/d", "ledger.py myledger/a"),
        ("ledger/", "ledger/a a/ledger/b", "ledger"),
        ("*.sql", "a.sql a/b/.c.SQL", "a.sqlite"),
        ("src/*", "src/a src/a/b", "a/src/b"),
        ("src/**", "src/a src/a/b", "srcs/a"),
        ("src/**.sql", "src/a.sql src/a/b.sql", "a.sql"),
        ("**/api/*.{ts,js}", "api/a.ts a/api/b.js", "api/a.py"),
        ("{src/a,lib}", "src/a/b x/lib/c", "x/src/a"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx app/i/page.tsx", "app/x/page.tsx"),
        ("app/[[...slug]]/", "app/[[...slug]]/page.tsx", "app/x/page.tsx"),
        (r"app/\[id\]", "app/[id]/a", "app/i/a"),
        ("app/(shop)/@modal", "app/(shop)/@modal/a", "app/shop/@modal/a"),
        ("v?.txt", "v1.txt", "v10.txt"),
        ("Café/", "cafe\u0301/a CAFÉ/a", "cafe/a"),
        ("**", "a .a/b", ""),
    ],
)
def test_globs(glob, matched, missed):
    assert glob_fault(glob) is None
    assert [path for path in f"{matched} {missed}".split() if matching_glob([glob], path)] == matched.split()


@pytest.mark.parametrize("path", ["src/a\nb/c.py", "src/a.py\n", "src/\udcff.py", "src/a\\b", "src/..a/b"])
def test_odd_names_stay_inside_their_folder(path):
    assert matching_glob(["src/"], path)


@pytest.mark.parametrize(
    "glob",
    [
        *("!a", r"src\ledger", "^src/", "src/.*", "(a|b)", "*.{a,b", "a[", "a/, b/", "*.{a, b}", "../a", "/"),
        *("a//b", " a", "a**b", "*a" * 7, "{1..999}", "{a,b}" * 30),
    ],
)
def test_globs_that_would_mislead_are_refused(glob):
    assert glob_fault(glob)


@pytest.mark.parametrize(
    ("word", "matched", "missed"),
    [
        ("invoice", "a/invoices/b SendInvoice.kt INVOICE_ID a.invoice.ts invoice2", "invoiced.py reinvoice"),
        ("tax rate", "tax_rate TaxRates.cs tax-rate taxrate tax/rate", "tax_rated syntax_rate rate_tax"),
        ("TaxRate", "tax_rate taxRate", "tax"),
        ("policy", "policies/a", "police"),
        ("s3", "S3Client.ts aws_s3.py", "s30 os3 s/3"),
        ("tax\xa0rate", "tax_rate", "tax"),
        ("crédito fiscal", "CréditoFiscal.cs crédito_fiscal", "crédito"),
        ("請求", "a/請求書.py", "a/請.py"),
    ],
)
def test_words(word, matched, missed):
    assert [path for path in f"{matched} {missed}".split() if matching_word([word], path)] == matched.split()


@pytest.mark.parametrize("glob", ["ops", "ops/", "/ops", "ops/**", "**/ops/**", "op?"])
def test_folders_cover_their_files_but_no_file_of_that_name(glob):
    area = Area("ops", folders=(glob,))
    assert [path for path in ("ops/a", "ops/a/b", "ops", "a/ops") if area.covers(path)] == [
        "ops/a",
        "ops/a/b",
    ]
