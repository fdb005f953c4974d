import click

COMMANDS: list[click.Command] = []
QA_COMMANDS: list[click.Command] = []
