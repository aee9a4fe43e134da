"""The `trimwick web` commands."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trimwick
from trimwick.cli.common import (
    json_option,
    open_project,
    port_option,
    print_link,
    project_option,
    say,
    url_option,
)

if TYPE_CHECKING:
    from trimwick.workflows.site import Site


@click.group(invoke_without_command=True, epilog="Example: trimwick web --port 8080 --key ~/keys/server.key")
@port_option
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, put it behind TLS.")
@click.option("--url", metavar="URL", help="The address that people use, if it is behind a proxy.")
@click.option("--key", metavar="FILE", help="The server's vault key, kept outside the project.")
@click.option(
    "--demo",
    metavar="[DIR]",
    is_flag=False,
    flag_value="trimwick-web-demo",
    help="Open a ready engagement on the demo assistant, kept in DIR.  [default: trimwick-web-demo]",
)
@project_option
@click.pass_context
def web(context: click.Context, /, demo: str | None, project: str | None, **options: Any) -> None:
    """The web app, where outside testers work under agreed rules."""
    if context.invoked_subcommand:
        return
    with suppress(KeyboardInterrupt):
        if demo:
            _demo(Path(demo), options)
        else:
            trimwick.serve_web(open_project(project), on_ready=_announce, **options)


def _announce(site: "Site", url: str) -> None:
    say(f"The web app is at {url}. Ctrl-C stops it.")
    if any(each.role in ("owner", "host") and each.state != "removed" for each in site.people.all()):
        return
    if site.project.settings.audit:
        say(f"For links to it: trimwick game host --url {url}, or trimwick game invite.")
    else:
        say(f"It has no owner yet. To make the first: trimwick web invite YOUR-NAME --role owner --url {url}")


def _demo(folder: Path, options: dict[str, Any]) -> None:
    from trimwick.core.plugins import require_extra

    require_extra("web")
    from trimwick.redteam.hosted.demo import demo_site, first_links, new_links

    def show(url: str, links: dict[str, str]) -> None:
        for name, path in links.items():
            print(f"{name:<9} {url}{path}", flush=True)

    def keep_links_coming(site: "Site", url: str) -> None:
        while True:
            time.sleep(1)
            show(url, new_links(site))

    def ready(site: "Site", url: str) -> None:
        say("Each link signs in once, and a new one is printed when it is used. Ctrl-C stops the demo.")
        say(f"To fill the launch board: trimwick run --version guarded --project {site.project.folder}")
        show(url, first_links(site))
        threading.Thread(target=keep_links_coming, args=(site, url), daemon=True).start()

    trimwick.serve_web(demo_site(folder).project, on_ready=ready, **options)


@web.command(epilog="Example: trimwick web invite lead --role owner")
@click.argument("name")
@click.option(
    "--role", type=click.Choice(["owner", "tester", "rater", "client"]), required=True, help="Their role."
)
@click.option("--tier", type=click.IntRange(1, 3), default=1, show_default=True, help="A tester's access.")
@click.option(
    "--engagement",
    metavar="NAME",
    help="For an owner, a new name starts one.  [default: the only one, or main]",
)
@url_option
@project_option
@json_option
@click.pass_context
def invite(context: click.Context, /, url: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Print a single-use link: for the first owner, or for someone who has forgotten a password."""
    from trimwick.workflows.site import Site

    site = Site(open_project(project or (context.parent or context).params["project"]))
    from trimwick.redteam.hosted import members

    print_link(url, members.invite(site, **options), as_json)
