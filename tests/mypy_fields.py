"""A mypy plugin: the keywords of `Record.but` and `Step.set` are the fields that they may change."""

from functools import partial

from mypy.nodes import ARG_NAMED_OPT
from mypy.plugin import Plugin
from mypy.types import Instance, TypeVarType, get_proper_type

# For each method, the attributes that lead from its object to the record.
PATHS = {"but": [], "set": ["state"], "set_branch": ["state", "branch"]}


def class_of(kind):
    kind = get_proper_type(kind)
    if isinstance(kind, TypeVarType):
        return class_of(kind.upper_bound)
    return kind.type if isinstance(kind, Instance) else None


def with_fields(path, context):
    signature = context.default_signature
    if signature.arg_names != ["changes"]:
        return signature
    record = class_of(context.type)
    for name in path:
        record = record and class_of(record[name].type)
    if not record:  # an import has failed, which mypy reports by itself
        return signature
    fields = list(record.metadata["pydantic-mypy-metadata"]["fields"])
    return signature.copy_modified(
        arg_names=fields,
        arg_types=[record[name].type for name in fields],
        arg_kinds=[ARG_NAMED_OPT] * len(fields),
    )


class Fields(Plugin):
    def get_method_signature_hook(self, fullname):
        method = fullname.rpartition(".")[2]
        if fullname.startswith("autoresearch_") and method in PATHS:
            return partial(with_fields, PATHS[method])
        return None


def plugin(version):
    return Fields
