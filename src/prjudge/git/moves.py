"""Which moves leave a file what it was.

A move shows none of the file's text, so any that is not listed here is read as a deletion and an addition.
"""

import sys
from collections.abc import Mapping

from prjudge.dependencies.formats import format_of
from prjudge.filekinds import MARKUP_SUFFIXES, is_in_docs, is_prose_doc, kind_of, name_words, suffix_of


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Run or served only when other code names them, or along with their whole folder.
_CODE_SUFFIXES = _names("""
    py pyi js mjs cjs jsx ts mts cts tsx vue svelte astro go java kt scala swift rb rs c cc cpp cxx h hh hpp
    hxx m mm cs fs vb php dart ex erl hs lua graphql gql proto css scss sass less html erb haml slim twig hbs
""")
MEDIA_SUFFIXES = _names("png jpg jpeg gif webp avif ico svg ttf otf woff woff2")
_SAMPLE_WORDS = _names("example examples sample samples demo demos contrib template templates")
# Servers and frameworks serve or load whatever lies below one of these.
_LOADED_FOLDERS = _names("""
    public www wwwroot htdocs webapp static api pages routes functions initializers plugins middleware
    controllers
""")
# What such a file does depends on its folder.
_CLAIMED_NAMES = sys.stdlib_module_names | _names("""
    conftest sitecustomize usercustomize middleware proxy instrumentation hooks layout page route build
    index main mod __init__ __main__
""")


def stays_a_move(old: str, new: str, folders: Mapping[str, frozenset[str]]) -> bool:
    """`folders` has the names in the head's folders, as `Change.folders` does."""
    suffix = suffix_of(new)
    if suffix != suffix_of(old) or _place(old) != _place(new) or format_of(old) or format_of(new):
        return False
    (*old_folders, old_name), (*new_folders, name) = old.split("/"), new.split("/")
    is_newly_loaded = bool(_LOADED_FOLDERS.intersection(new_folders).difference(old_folders))
    if suffix in MEDIA_SUFFIXES:
        # A browser runs the scripts in an SVG.
        return suffix != "svg" or not is_newly_loaded
    if kind_of(new) in ("test data", "translation") and suffix not in _CODE_SUFFIXES:
        return True
    folder = "/".join(new_folders)
    # Tools look for their own files at the top of a project.
    if not folder or any(format_of(f"{folder}/{beside}") for beside in folders.get(folder, ())):
        return False
    with_its_folder = old_folders[-1:] == new_folders[-1:]
    if suffix in MARKUP_SUFFIXES:
        same_readers = is_prose_doc(old, folders) == is_prose_doc(new, folders)
        return same_readers and (with_its_folder or is_in_docs(new))
    # Go builds every file of a folder, whether or not other code names it.
    if suffix not in _CODE_SUFFIXES or is_newly_loaded or (suffix == "go" and not with_its_folder):
        return False
    if name != old_name:
        return _is_plain_renaming(old, new)
    stem = name.partition(".")[0].lstrip("+")
    # Nearer to the top, requests.py may hide the package of that name.
    may_shadow = suffix == "py" and stem.isalpha() and old.startswith(f"{folder}/")
    return with_its_folder or not (may_shadow or stem in _CLAIMED_NAMES)


def _place(path: str) -> tuple[str, bool, list[str]]:
    folder = path.rpartition("/")[0]
    is_sample = not _SAMPLE_WORDS.isdisjoint(name_words(folder))
    # Tools own the folders that begin with a dot, and Go and Jekyll skip those with an underscore.
    return kind_of(path), is_sample, [part for part in folder.split("/") if part.startswith((".", "_"))]


def _is_plain_renaming(old: str, new: str) -> bool:
    """The new name is a phrase of the author's, and keeps endings such as ".test.ts" and "_linux.go".

    The names that tools and standard libraries claim are single words: conftest, middleware, build, json.
    """
    (old_stem, _, old_ending), (stem, _, ending) = (p.rpartition("/")[2].partition(".") for p in (old, new))
    if ending == "go" and old_stem.split("_")[1:][-2:] != stem.split("_")[1:][-2:]:
        return False
    return ending == old_ending and stem[:1].isalpha() and len(name_words(stem)) > 1
