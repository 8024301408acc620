"""A custom import-linter contract that forbids import circles between modules.

The built-in `acyclic_siblings` contract compares only the children of a package. It does not see a
circle that passes through the package's own `__init__.py`, and this contract does.
"""

from graphlib import CycleError, TopologicalSorter

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class AcyclicModules(Contract):
    """No module may import itself by way of others, even in a function or under TYPE_CHECKING."""

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        importers = {name: graph.find_modules_that_directly_import(name) for name in graph.modules}
        try:
            TopologicalSorter(importers).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error("Each of these modules imports the next:")
        for module in check.metadata["circle"]:
            output.print_error(f"- {module}")
