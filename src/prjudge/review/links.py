"""The issues and Backlog tickets that a description refers to."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from prjudge.review.backlog.space import ticket_address

_URL = r"(?i:https?)://[A-Za-z0-9._~:/?#@!$&+,;=%\\-]+"
_REPO = r"[A-Za-z0-9_][\w.-]{0,99}/[\w-][\w.-]{0,99}|[A-Za-z0-9_][\w.-]{0,99}/\.[\w-][\w.-]{0,98}"
_NUMBER = r"([1-9][0-9]{0,8})(?![\w-])"
# These look like a ticket's key, and are none.
_STANDARDS = "AES|A?GPL|BSD|CVE|CWE|ECMA|GH|GPT|IEEE|ISO|JIS|LGPL|PEP|PKCS|RFC|RSA|SHA|TLS|UTC|UTF|WCAG"
_KEY = rf"(?a)\b(?!(?:{_STANDARDS})-)[A-Z][A-Z0-9_]{{1,24}}-[1-9][0-9]{{0,8}}(?![0-9A-Za-z]|\.[0-9])"


def visible(body: str) -> str:
    """Without HTML comments, which hold a template's examples and which no reviewer sees."""
    # Code is kept, and so is all that follows an opening with no end, which is then searched only once.
    return re.sub(r"(?s)(```.*?(?:```|\Z)|`[^`\n]*`)|<!--.*?-->|(<!--.*)", r"\1\2", body)


def ticket_addresses(body: str) -> list[tuple[str, str]]:
    """The host and key of every URL that has the form of a Backlog ticket's, on whatever host."""
    return list(dict.fromkeys(filter(None, map(ticket_address, _urls(visible(body))))))


def issue_references(body: str, repo: str, site: str) -> list[tuple[str, int]]:
    """The (repo, number) of `#1`, `owner/name#1` and URLs on `site`, outside code as on the forge itself."""
    found: list[tuple[str, int]] = []
    for text in _linkable(visible(body)):
        for url in _urls(text):
            if link := re.match(rf"(?ai){re.escape(site)}/({_REPO})/(?:issues|pulls?)/{_NUMBER}", url):
                found.append((link[1], int(link[2])))
        short = re.findall(rf"(?a)(?<![\w/.&#-])(?:({_REPO})?#|GH-){_NUMBER}", re.sub(_URL, " ", text))
        found += [(other or repo, int(number)) for other, number in short]
    return list(dict.fromkeys(found))


def ticket_keys(body: str) -> list[str]:
    """Keys such as SHOP-12 that stand with no address, outside code."""
    return [key for text in _linkable(visible(body)) for key in re.findall(_KEY, re.sub(_URL, " ", text))]


def attachments(body: str) -> list[str]:
    """The last part of the address of each file that was uploaded to GitHub or Gitea."""
    upload = r"(?:/attachments/|/user-attachments/|user-images\.githubusercontent\.com/)[\w./%-]{1,300}"
    return [address.rstrip("./").rpartition("/")[2] for address in re.findall(upload, visible(body))]


def _urls(text: str) -> list[str]:
    return [url.rstrip(".,;:!?_~") for url in re.findall(_URL, text)]


def _linkable(body: str) -> Iterator[str]:
    """Plain text, and the target of each link in place of its words."""
    for block in MarkdownIt().parse(body):
        in_link = False
        for token in block.children or ():
            if token.type in ("link_open", "link_close"):
                in_link = token.type == "link_open"
                yield str(token.attrGet("href") or "")
            elif token.type == "text" and not in_link:
                yield token.content
