"""Storm's own way from a source to an exact model, with just what some properties need. It imports nothing of ours.

python storm_build.py CONSTANTS NAMES MODEL [PROPERTIES]
"""

import sys


def build(constants, names, model, properties=None):
    import stormpy

    if properties is None:
        program, listed = stormpy.parse_jani_model(model)
    else:
        program = stormpy.parse_prism_program(model)
        with open(properties, encoding="utf-8") as file:
            listed = stormpy.parse_properties(file.read(), program)
    program, listed = stormpy.instantiate_constants(program, constants, listed)
    listed = [entry for entry in listed if entry.get_name() in names.split(",")]
    return stormpy.build_model[stormpy.Rational](program, listed), listed


if __name__ == "__main__":
    build(*sys.argv[1:])
