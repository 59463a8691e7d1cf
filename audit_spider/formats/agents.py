"""Well-known crawlers by what they fetch for. Tokens as listed by the ai.robots.txt project."""

AGENTS = {
    "search": (
        *("Googlebot", "bingbot", "Applebot", "OAI-SearchBot", "Claude-SearchBot", "PerplexityBot"),
        *("meta-webindexer", "Amzn-SearchBot", "MistralAI-Index", "DuckAssistBot", "YouBot"),
        "PetalBot",
    ),
    "ai_training": (
        *("GPTBot", "ClaudeBot", "Google-Extended", "Applebot-Extended", "meta-externalagent"),
        *("FacebookBot", "Amazonbot", "MistralAI-Training", "CCBot", "Bytespider", "AI2Bot"),
        "cohere-training-data-crawler",
    ),
    "ai_fetch": (
        *("ChatGPT-User", "Claude-User", "Google-Agent", "Google-NotebookLM"),
        *("Gemini-Deep-Research", "Perplexity-User", "meta-externalfetcher", "Amzn-User"),
        *("MistralAI-User", "cohere-ai"),
    ),
}

_FOLLOW_GOOGLEBOT = frozenset(
    {"applebot", "googlebot-news", "googlebot-image", "googlebot-video"},
)


def tokens(agent: str) -> tuple[str, ...]:
    """The robots.txt groups that an agent looks for, in its order of preference."""
    return (agent, "Googlebot") if agent.lower() in _FOLLOW_GOOGLEBOT else (agent,)
