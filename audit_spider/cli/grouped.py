"""Help that is grouped by task, since `run` alone has over 50 options."""

import click

_COMMANDS = {
    "Audit": ("run", "periodic", "import", "demo"),
    "Read the results": ("report", "diff", "show", "sites", "export", "explain"),
    "Ask one question": ("find", "robots", "edge", "published"),
    "Look after files": ("recheck", "merge", "contract"),
}

_OPTIONS = {
    "Lists": "--list --column --top --sample --seed --reversed-names",
    "What to look at": "--page --sitemap --subtree --agent --origin --contract --as-of",
    "Other hosts": "--siblings --source --ct --ct-url",
    "Your own site": "--owner --site-dir --preview --auth --header",
    "The gate": "--fail-on --require-all --baseline --shrink-threshold --sarif --sarif-anchor "
    "--annotations --junit",
    "Large runs": "--workers --concurrency --per-address --shard --cluster --retry-unknown "
    "--no-second-pass",
    "Budgets for each domain": "--max-pages --max-sitemaps --max-sibling-sitemaps --max-depth "
    "--max-megabytes --max-urls --max-siblings --max-seconds",
    "The network": "--timeout --delay --max-wait --user-agent --contact --allow-private "
    "--ca-bundle --resolver --connect-to --proxy",
}
_TASK_OF = {flag: task for task, flags in _OPTIONS.items() for flag in flags.split()}
_FEWEST_IN_A_GROUP = 4


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {task: [] for task in ("Options", *_OPTIONS)}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                groups[_TASK_OF.get(param.opts[-1], "Options")].append(row)
        for task in _OPTIONS:
            if len(groups[task]) < _FEWEST_IN_A_GROUP:
                groups["Options"][:0] = groups.pop(task)
        for task, rows in groups.items():
            with formatter.section(task):
                formatter.write_dl(rows)


class Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, names in _COMMANDS.items():
            commands = [(name, self.commands[name]) for name in names if name in self.commands]
            with formatter.section(task):
                formatter.write_dl(
                    [(n.ljust(width), c.get_short_help_str(80)) for n, c in commands]
                )
