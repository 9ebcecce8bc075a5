"""One solver on one query, in a process of its own. It prints its timings, peak memory and value as JSON.

python -m benchmarks.contestant SOLVER QUERY_AS_JSON
"""

import json
import resource
import sys
from pathlib import Path

from benchmarks.suite import timed

STORM_METHODS = ("storm-default", "storm-search")


def ours(path, options, at, *, verify=False):
    import exactssp
    from exactssp.core import kernel
    from exactssp.core.numbers import to_text

    kernel.load_all_compiled()
    load, model = timed(exactssp.load, path, **options)
    solve, solution = timed(exactssp.solve, model)
    pick, value = timed(lambda: max(solution.values.values()) if at == "max" else solution.values[at])
    result = {"load": load, "solve": solve + pick, "value": to_text(value)}
    if verify:
        exactssp.save_certificate(solution.certificate, proof := Path(path).with_suffix(".certificate.json"))
        result["verify"], verdict = timed(exactssp.verify, proof)
        assert verdict.accepted
    return result


def storm(path, options, at, method):
    import stormpy

    aim = "max" if options["maximize"] else "min"
    load, model = timed(stormpy.build_model_from_drn[stormpy.Rational], path)
    is_chain = model.nr_choices == model.nr_states and not model.is_nondeterministic_model
    [formula] = stormpy.parse_properties(f'R{{"{options["cost"]}"}}{"" if is_chain else aim}=? [F "{options["goal"]}"]')
    environment = stormpy.environments.exact()
    if method == "storm-search":
        environment.solver().min_max().method = stormpy.environments.MinMaxMethod.RATIONAL_SEARCH
    solve, result = timed(stormpy.model_checking, model, formula, environment=environment)
    value = max(map(result.get_value, range(model.nr_states))) if at == "max" else result.get_value(at)
    return {"load": load, "solve": solve, "value": str(value)}


def main(solver, query):
    query = json.loads(query)
    result = storm(**query, method=solver) if solver in STORM_METHODS else ours(**query, verify=solver == "verify")
    print(json.dumps(result | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
