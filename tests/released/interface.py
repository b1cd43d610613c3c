"""List what Gantry offers to programs, one fact to a line.

`python -m tests.released.interface > tests/released/COMMIT.txt` pins a release. The first
release promised every name without an underscore, so its list was made with `--every-name`.
"""

import ast
import inspect
import json
import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
from pydantic import BaseModel

import bot
from bot.agents.operator import Operator
from bot.cli.main import main
from bot.config import Config
from bot.service.context import Service
from bot.service.web.app import create_app
from bot.settings import Settings
from tests.guard.histories import bad_merge, text
from tests.support.project import Project
from tests.support.repos import GIT_ENVIRONMENT

_NOT_IMPORTABLE = ("bot.__main__", "bot.journal.migrations.env")
_DATA_KEYS = ("config", "built", "context")  # Their own keys are values, not fields.


def python_names(every_name):
    """Such as `python bot.git.repo:Repo.text(self, *args, stdin=b'')`."""
    for found in pkgutil.walk_packages(bot.__path__, "bot."):
        if found.name in _NOT_IMPORTABLE or "._" in found.name:
            continue
        module = import_module(found.name)
        names = [*vars(module).get("__all__", ()), *(_defined_in(module) if every_name else ())]
        for name in dict.fromkeys(filter(_is_public, names)):
            value = getattr(module, name)
            yield f"python {found.name}:{name}{_parameters(value)}"
            if get_origin(value) is Literal:
                yield from (f"choice {found.name}:{name} {each}" for each in get_args(value))
            for member in members(value) if inspect.isclass(value) else ():
                parameters = _parameters(getattr(value, member, None))
                yield f"python {found.name}:{name}.{member}{parameters}"


def members(cls):
    """A class's public methods, properties, fields and attributes, less those of libraries."""
    names = []
    for owner in cls.__mro__:
        if owner.__module__.startswith("bot."):
            [definition] = ast.parse(inspect.getsource(owner)).body
            names += _assigned(definition.body)
            names += [
                node.attr
                for node in ast.walk(definition)
                if isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            ]
    return list(dict.fromkeys(filter(_is_public, names)))


def _own_signature(value):
    """None for whatever is not a function or a class with a constructor of Gantry's."""
    is_code = inspect.isroutine(value) or inspect.isclass(value)
    if not is_code or not (getattr(value, "__module__", None) or "").startswith("bot."):
        return None
    try:
        return signature_of(value)
    except ValueError:
        return None


def signature_of(value):
    if inspect.isclass(value) and issubclass(value, BaseModel):
        value.model_rebuild()  # Until a deferred model is built, it seems to take anything.
    return inspect.signature(value)


def shown_default(default):
    is_plain = isinstance(default, str | bytes | int | float | None)
    return default if is_plain or default is inspect.Parameter.empty else ...


def commands(command=main, name="gantry"):
    yield f"command {name}"
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"flag {name} {f}" for f in (*parameter.opts, *parameter.secondary_opts))
    context = click.Context(command)
    for each in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, each), f"{name} {each}")


def routes():
    for rule in create_app(Service(Settings())).url_map.iter_rules():
        yield from (f"route {method} {rule.rule}" for method in rule.methods & {"GET", "POST"})


def config_keys():
    yield from _keys(Config, "config ")
    yield from _keys(Operator, "operator ")
    yield from (f"setting {Settings.variable(name)}" for name in Settings.model_fields)


def json_fields(project):
    """From a run that halts, is resumed and repairs a merge, and from audits of that merge."""
    work = project.checkout
    merge = bad_merge(work)
    work.git("switch", "-q", "main")
    [key] = [f["key"] for f in _json(project, "audit", merge)["merges"][0]["findings"]]
    yield from _fields(_json(project, "audit", merge, "--repair"), "json audit ")
    yield from _fields(_json(project, "audit", "--pr", "main", "topic"), "json audit-pr ")
    work.git("switch", "-q", "topic")
    work.commit(f"Gantry-Accept: {key} Meant")
    work.git("switch", "-q", "main")
    accepted = _json(project, "audit", "--pr", "main", "topic", "--previous", "1" * 40)
    yield from _fields(accepted, "json audit-pr ")

    work.commit("Rewrite", {"app.txt": text(l5="fixed", l15="more", l25="main's")})
    project.agent("touch broken", fix="true", resolve="git show :2:app.txt > app.txt")
    project.gantry("run", project.plan("one"), "--branch", "topic", "--fix-attempts=0", expect=1)
    yield from _fields(project.status, "json status ")
    yield from _fields(_json(project, "salvage"), "json salvage ")
    project.agent(
        "echo x > one; git add one; git commit -qm Own", resolve="git show :2:app.txt > app.txt"
    )
    project.gantry("resume", expect=None)
    yield from _fields(project.status, "json status ")
    for event in project.events():
        yield from _fields(event, f"json log {event['type']} ")


def outside_python(project):
    return {*commands(), *routes(), *config_keys(), *json_fields(project)}


def _is_public(name):
    return not name.startswith("_")


def _defined_in(module):
    return _assigned(ast.parse(Path(module.__file__).read_text()).body)


def _assigned(statements):
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name))


def _parameters(value):
    if (found := _own_signature(value)) is None:
        return ""
    plain = (
        each.replace(annotation=each.empty, default=shown_default(each.default))
        for each in found.parameters.values()
    )
    return str(inspect.Signature(plain)).replace("=Ellipsis", "=...")


def _keys(model, prefix):
    for name, field in model.model_fields.items():
        yield prefix + name
        yield from (key for m in _models(field.annotation) for key in _keys(m, f"{prefix}{name}."))


def _models(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models(inner)


def _json(project, *args):
    return json.loads(project.gantry(*args, "--json", expect=None))


def _fields(value, prefix):
    if isinstance(value, list):
        yield from (field for item in value for field in _fields(item, prefix))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            yield from () if key in _DATA_KEYS else _fields(inner, f"{prefix}{key}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(GIT_ENVIRONMENT, GANTRY_HOME=folder)
        others = outside_python(Project(Path(folder)))
    print(*sorted({*others, *python_names("--every-name" in sys.argv)}), sep="\n")
