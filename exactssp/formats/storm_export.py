"""Has Storm build a PRISM or JANI model and write it as DRN. It runs as a process of its own, since Storm may crash.

python storm_export.py prism|jani SOURCE CONSTANTS OUTPUT
"""

import sys


def main(language: str, source: str, constants: str, output: str) -> None:
    import stormpy

    if language == "jani":
        program = stormpy.parse_jani_model(source, property_filter=[])[0]
    else:
        program = stormpy.parse_prism_program(source, simplify=False)
    program = stormpy.instantiate_constants(program, constants)[0]
    options = stormpy.BuilderOptions(build_full=True)
    options.set_build_choice_labels(True)
    options.set_exploration_checks(True)  # or an update beyond a variable's range wraps around in silence
    stormpy.io.export_to_drn(stormpy.build_model[stormpy.Rational](program, options=options), output)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.exit(str(error))
