"""The `trimwick completion` command."""

import click


@click.command(epilog='Example: eval "$(trimwick completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """A script that completes commands, options, versions and lists. Load it in your shell's start-up file."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "trimwick", "_TRIMWICK_COMPLETE").source())
