"""Recognises site generators, and names the setting in which each keeps the base URL."""

import re
from typing import NamedTuple


class Generator(NamedTuple):
    name: str
    setting: str
    marks: str = ""  # a pattern, if its name is not enough


_GENERATORS = (
    Generator("Hugo", "baseURL in hugo.toml or the --baseURL option"),
    Generator("Jekyll", "url in _config.yml"),
    Generator("MkDocs", "site_url in mkdocs.yml"),
    Generator("Pelican", "SITEURL and FEED_DOMAIN in publishconf.py"),
    Generator(
        "WordPress",
        "the Site Address under Settings > General or WP_HOME in wp-config.php",
        r"wordpress|wp-sitemap|yoast|/wp-(?:content|includes)/",
    ),
    Generator("Docusaurus", "url in docusaurus.config.js"),
    Generator("Astro", "site in astro.config.mjs", r"\bastro\b|/_astro/"),
    Generator("Gatsby", "siteMetadata.siteUrl in gatsby-config.js"),
    Generator("Hexo", "url in _config.yml"),
    Generator("Zola", "base_url in config.toml"),
    Generator("Ghost", "url in config.production.json"),
    Generator("Quarto", "site-url in _quarto.yml"),
    Generator("VitePress", "sitemap.hostname in .vitepress/config"),
    Generator("Sphinx", "html_baseurl in conf.py", r"\bsphinx\b|/_static/doctools\.js"),
    Generator("Drupal", "the default base URL in the sitemap module's settings"),
    Generator("Next.js", "metadataBase and the site URL that the sitemap is given", r"/_next/"),
    Generator("Nuxt", "site.url in nuxt.config", r"\bnuxt\b|/_nuxt/"),
)


def recognise(*signs: str) -> Generator | None:
    """Identify the generator from its tags, comments or asset URLs, the firmest sign first."""
    for sign in signs:
        for generator in _GENERATORS:
            if re.search(generator.marks or rf"\b{generator.name}\b", sign, re.IGNORECASE):
                return generator
    return None
