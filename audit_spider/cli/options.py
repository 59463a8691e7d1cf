"""Commands whose options derive from the declarations, with help that is grouped by task."""

from typing import Any

import click

from audit_spider.core.options import GENERAL, SECTIONS, Option, Values
from audit_spider.runs.request import options_of

_FEWEST_IN_A_SECTION = 4


def _parameter(option: Option) -> click.Parameter:
    """Make click's parameter. It gets no default, so that what was not given can be told."""
    if not option.flags:
        return click.Argument([option.name], nargs=-1, metavar=option.metavar)
    names = [*option.flags, option.name]
    if option.metavar is None:
        return click.Option(names, is_flag=True, default=None, help=option.help)
    text = option.help
    if option.default and isinstance(option.default, int | float):
        text += f" Default: {option.default:,}."
    if option.envvar:
        text += f" Also read from {option.envvar}."
    return click.Option(
        names, type=option.kind, multiple=option.repeats, metavar=option.metavar, help=text
    )


class Command(click.Command):
    """Offers the options that are declared for its name, and passes them on as `values`."""

    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        self._declared = {option.name: option for option in options_of(name)}
        self.params += map(_parameter, self._declared.values())

    def invoke(self, ctx: click.Context) -> Any:
        typed = {name: ctx.params.pop(name) for name in self._declared}
        values: Values = {name: value for name, value in typed.items() if value not in (None, ())}
        if "config" in self._declared:
            from audit_spider.runs.settings_file import with_defaults

            values = with_defaults(str(self.name), values)
        ctx.params["values"] = values
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {section.title: [] for section in SECTIONS}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                option = self._declared.get(str(param.name))
                sections[option.section if option else GENERAL.title].append(row)
        for title, rows in list(sections.items())[1:]:
            if len(rows) < _FEWEST_IN_A_SECTION:
                sections[GENERAL.title][-1:-1] = sections.pop(title)  # --help stays last
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)
