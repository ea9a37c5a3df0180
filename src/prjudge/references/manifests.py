"""What a manifest includes, patches or runs at install time."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from importlib import import_module
from itertools import product
from typing import Any

from prjudge.filekinds import is_doc, suffix_of
from prjudge.references.link import Link, joined
from prjudge.references.scripts import read_python, read_ruby, read_shell, run, strings

_NPM_EVENTS = ("install", "prepare", "prepublish", "dependencies", "pnpm:devPreinstall")
_COMPOSER_EVENTS = r"(?:pre|post)-(?!archive|status).+|init|command"
_REQUIREMENTS = "requirements.txt"


def _parsed(text: str, parser: str = "json") -> Any:
    """Empty if it is malformed, since the tool then runs nothing either."""
    try:
        return import_module(parser).loads(text)
    except (ValueError, RecursionError):
        return {}


def _at(value: Any, *keys: str) -> Iterator[Any]:
    """The values down these keys, where "*" is any key, and a list stands for each of its items."""
    if isinstance(value, list):
        for item in value:
            yield from _at(item, *keys)
    elif not keys:
        yield value
    elif isinstance(value, dict):
        for key in value if keys[0] == "*" else value.keys() & keys[:1]:
            yield from _at(value[key], *keys[1:])


def _texts(value: Any, *keys: str) -> list[str]:
    return [found for found in _at(value, *keys) if isinstance(found, str)]


def _requirements(link: Link, path: str) -> Link:
    return link.to("includes", joined(link.folder, path), "requirements", _REQUIREMENTS)


def read_patches(link: Link, text: str) -> Iterator[Link]:
    """Every patch that a manifest names: for pnpm, Bun, Yarn, Composer or Bazel."""
    for path in re.findall(r"(?<![\w@+%./~-])[\w@+%./~-]{1,300}\.(?:patch|diff)\b", text):
        for folder in (link.folder, ""):
            yield link.to("runs", joined(folder, path.removeprefix("~").lstrip("/")))


def read_package(link: Link, text: str) -> Iterator[Link]:
    yield from read_patches(link, text)
    package = _parsed(text)
    for holder in (package, *_at(package, "pnpm")):
        for path in _texts(holder, "patchedDependencies", "*"):
            yield link.to("runs", joined(link.folder, path))
    for event in _NPM_EVENTS:
        yield from _package_script(link, package, event)


def read_package_script(link: Link, text: str) -> Iterator[Link]:
    return _package_script(link, _parsed(text), link.detail)


def _package_script(link: Link, package: Any, called: str) -> Iterator[Link]:
    for scripts in _at(package, "scripts"):
        for name in scripts if isinstance(scripts, dict) else ():
            if any(fnmatchcase(name, stage + called) for stage in ("", "pre", "post")):
                for command in _texts(scripts, name):
                    yield from read_shell(link._replace(cwd=link.folder), command)


def read_npm_settings(link: Link, text: str) -> Iterator[Link]:
    """Plugins, hooks and patches in the settings of npm, pnpm and Yarn."""
    yield from read_patches(link, text)
    keys = r"(?:pnpmfile|yarnPath|yarn-path|onload-script|script-shell|- path|--require)"
    for path in re.findall(rf"""{keys}["']?[ :=]+["']?([\w./@-]+)""", text):
        # A release of Yarn is megabytes long, and refers to nothing here.
        yield from (link.to("runs", path),) if ".yarn/" in path else run(link, joined(link.folder, path))


def read_composer(link: Link, text: str) -> Iterator[Link]:
    manifest = _parsed(text)
    yield from read_patches(link, text)
    for path in _texts(manifest, "extra", "patches-file"):
        yield link.to("runs", joined(link.folder, path), "patches")
    for keys in (("merge-plugin", "include"), ("merge-plugin", "require")):
        for path in _texts(manifest, "extra", *keys):
            yield link.to("includes", joined(link.folder, path), "composer", "composer.json")
    scripts = next((found for found in _at(manifest, "scripts") if isinstance(found, dict)), {})
    called = [name for name in scripts if re.fullmatch(_COMPOSER_EVENTS, name)]
    for name in called:
        for command in _texts(scripts, name):
            if (other := command.partition(" ")[0].removeprefix("@")) in scripts and other not in called:
                called.append(other)
            elif "::" in command:
                yield from _php_class(link, manifest, command.partition("::")[0].lstrip("\\"))
            else:
                yield from read_shell(link, command.removeprefix("@"))


def _php_class(link: Link, manifest: Any, name: str) -> Iterator[Link]:
    for section in ("autoload", "autoload-dev"):
        for folders in _at(manifest, section, "psr-4"):
            for prefix in folders if isinstance(folders, dict) else ():
                for folder in _texts(folders, prefix) if name.startswith(prefix) else ():
                    yield from run(link, joined(link.folder, folder, f"{name.removeprefix(prefix)}.php"))
        for path in _texts(manifest, section, "classmap"):
            file = name.rpartition("\\")[2] + ".php"
            yield from run(link, joined(link.folder, path if path.endswith(file) else f"{path}/{file}"))


def read_requirements(link: Link, text: str) -> Iterator[Link]:
    """pip's -r and -c, which Conda's and tox's files hold too."""
    option = r"""(?m)^[ \t]*(?:- |\w+ *= *)?["']?(?:-[rc][ \t]*|--(?:requirement|constraint)[= \t]+)(.+)"""
    for rest in re.findall(option, text.replace("\\\n", "")):
        written = re.sub(r"\s+#.*|^file:|\{tox_?(?:inidir|root)\}(?:/|\{/\})", "", rest).strip("\"' \t\r")
        yield _requirements(link, written)


def read_setup_cfg(link: Link, text: str) -> Iterator[Link]:
    for section in re.findall(r"(?ms)^\[options(?:\.extras_require)?\].*?(?=^\[|\Z)", text):
        for names in re.findall(r"(?m)^(?!entry_points)[\w-]+\s*=\s*file:(.*)", section):
            yield from (_requirements(link, name.strip()) for name in names.split(","))


def read_setup_py(link: Link, text: str) -> Iterator[Link]:
    yield from read_python(link, text)
    other = r"(?i)readme|licen[cs]e|copying|version|change|history|news|author|manifest|cmake|descr|notice|\*"
    if re.search(r"(?:install|extras|setup)_require", text):
        for path in strings(text):
            if suffix_of(path) in ("txt", "in", "pip") and not re.search(other, path):
                yield _requirements(link, path)


def read_pyproject(link: Link, text: str) -> Iterator[Link]:
    project = _parsed(text, "tomllib")
    setuptools: Any = next(_at(project, "tool", "setuptools"), {})
    hatch: Any = next(_at(project, "tool", "hatch"), {})
    listed: Any = next(_at(hatch, "metadata", "hooks", "requirements_txt"), {})
    for path in (
        *_texts(setuptools, "dynamic", "dependencies", "file"),
        *_texts(setuptools, "dynamic", "optional-dependencies", "*", "file"),
        *_texts(listed, "files"),
        *_texts(listed, "filename"),
        *_texts(listed, "optional-dependencies", "*"),
    ):
        yield _requirements(link, path)

    scripts = _texts(project, "tool", "poetry", "build") + _texts(
        project, "tool", "poetry", "build", "script"
    )
    for place in (("build",), ("build", "targets", "*"), ("metadata",)):
        for hook in _at(hatch, *place, "hooks", "custom"):
            scripts += _texts(hook, "path") or ["hatch_build.py"]
    if "pdm.backend" in _texts(project, "build-system", "build-backend"):
        scripts += _texts(project, "tool", "pdm", "build", "custom-hook") or ["pdm_build.py"]
    for event in ("install", "build", "lock"):
        for name, keys in product((f"pre_{event}", f"post_{event}"), ((), ("cmd",), ("shell",))):
            yield from read_shell(link, " ".join(_texts(project, "tool", "pdm", "scripts", name, *keys)))
    for path in scripts:
        yield from run(link, joined(link.folder, path), "python")
    for folder in _texts(project, "build-system", "backend-path"):
        for backend in _texts(project, "build-system", "build-backend"):
            start = link._replace(cwd=joined(link.folder, folder))
            yield from read_python(start, f"import {backend.partition(':')[0]}")
    for command in _texts(setuptools, "cmdclass", "*"):
        for folder in (link.folder, joined(link.folder, "src")):
            yield from read_python(link._replace(cwd=folder), f"import {command.rpartition('.')[0]}")


def read_cargo(link: Link, text: str) -> Iterator[Link]:
    yield from run(link, joined(link.folder, "build.rs"))
    manifest = _parsed(text, "tomllib")
    for path in _texts(manifest, "package", "build"):
        yield from run(link, joined(link.folder, path), "rust")
    for place in ((), ("target", "*")):
        for path in _texts(manifest, *place, "build-dependencies", "*", "path"):
            crate = joined(link.folder, path)
            if crate and not link.path.startswith(f"{crate}/"):
                yield link.to("runs", joined(crate, "src"), whole=True)


def read_gemfile(link: Link, text: str) -> Iterator[Link]:
    included = r"(?m)^[^#\n]*\beval_gemfile\b(.*)|^[^#\n]*\bDir(?:\.glob\(|\[)(.*)"
    for groups in re.findall(included, text) if "eval_gemfile" in text else ():
        line = re.split(r" (?:if|unless) ", "".join(groups))[0]
        if parts := [re.sub(r"#\{.*?\}/", "", part) for part in strings(line)]:
            start = link.path if "__FILE__)" in line and "dirname" not in line else link.folder
            yield link.to("includes", joined(start, *parts), "gemfile", "Gemfile")
    yield from read_ruby(link, text)


def read_gradle(link: Link, text: str) -> Iterator[Link]:
    plugins = re.search(r"(?ms)^pluginManagement\s*\{(?:[^\n]*\}\s*?$|.*?^\}|.*)", text)
    for call in re.finditer(r"""\bincludeBuild\s*\(?\s*(?:file\()?["']([^"']+)""", text):
        folder = joined(link.folder, re.sub(r"^\$\{?[\w.]+\}?/", "", call[1]))
        # A sample includes the library above or beside it, which is no build logic for that.
        is_logic = not call[1].startswith("..") or (plugins and call[0] in plugins[0])
        if folder and is_logic and not link.path.startswith(f"{folder}/"):
            yield link.to("runs", folder, whole=True)
    for rest in re.findall(r"\b(?:commandLine|executable|args)\b(.*)", text):
        yield from _build_command(link, link.folder, " ".join(strings(rest)))
    for call, rest in re.findall(r"\b(apply\s*\(?\s*from|from\s*\(\s*files)\b(.*)", text):
        for written in strings(rest)[:1]:
            for folder in (link.folder, ""):
                path = joined(folder, re.sub(r"^\$\{?[\w.]+\}?/", "", written))
                if call.startswith("apply"):
                    yield link.to("runs", path, "gradle")
                elif path.endswith(".toml"):
                    yield link.to("includes", path, detail="libs.versions.toml")


def read_gemspec(link: Link, text: str) -> Iterator[Link]:
    for listed in re.findall(r"\.extensions\b(.*)", text):
        for path in re.findall(r"[\w./*-]+\.rb", listed):
            yield from run(link, joined(link.folder, path))
    # It loads the gem itself only to ask for its version.
    gem = joined(link.folder, "lib")
    yield from (found for found in read_ruby(link, text) if not found.path.startswith(f"{gem}/"))


def read_bazel(link: Link, text: str) -> Iterator[Link]:
    for package, name in re.findall(
        r'"@?(?://([\w./-]*))?:([\w./+-]+\.(?:bzl|patch|diff|MODULE\.bazel))"', text
    ):
        for path in {joined(link.cwd, package, name), joined(link.folder, package, name)}:
            yield link.to("runs", path, "" if name.endswith(("patch", "diff")) else "bazel")


def read_build_commands(link: Link, text: str) -> Iterator[Link]:
    """The scripts that MSBuild's tasks, Xcode's phases and schemes, and Maven's plugins call."""
    import html

    commands = re.findall(r'<Exec\s[^<>]*?Command="([^"]*)"', text)
    commands += re.findall(r'scriptText ?= ?"([^"]*)"', text)
    commands += re.findall(r"<(?:P(?:re|ost)BuildEvent|executable|argument|commandlineArgs)>([^<]*)<", text)
    for script in re.findall(r'shellScript = "((?:[^"\\]|\\.)*)"', text):
        commands.append(script.replace("\\n", "\n").replace('\\"', '"'))
    # An Xcode project is a folder, and its scripts run beside that.
    folder = re.sub(r"(?:^|/)[^/]*\.xc(?:odeproj|workspace)(?:/.*)?$", "", link.folder)
    for command in commands:
        yield from _build_command(link, folder, html.unescape(command))
    for written in re.findall(r'<Import\s[^<>]*?Project="([^"]*)"', text):
        for start in {link.folder, link.cwd, ""} if written.startswith("$") else [link.folder]:
            path = joined(start, re.sub(r"^\$\(\w+\)[/\\]?", "", written))
            yield link.to("includes", path, "build-commands", "Directory.Build.targets")


def _build_command(link: Link, folder: str, command: str) -> Iterator[Link]:
    plain = re.sub(r"\$\(\w*(?:Dir|Directory|ROOT|DIR)\)[/\\]?", "$DIR/", command)
    return (found for found in read_shell(link._replace(cwd=folder), plain) if not is_doc(found.path))
