"""Each module in this folder offers a list of workloads, named WORKLOADS."""

import importlib
import pkgutil

from ..model import Study, Workload


def discover() -> dict[str, Workload | Study]:
    modules = (importlib.import_module(f".{module.name}", __name__) for module in pkgutil.iter_modules(__path__))
    return {workload.name: workload for module in modules for workload in module.WORKLOADS}
