"""The ops that change variables, and those that draw random numbers.

usage: stateful_test.py SLUICE [NAME...]
"""

import programs
from programs import tf
from tensorflow.python.framework import op_def_registry

SCALARS = {"beta1_power": 0.8, "beta2_power": 0.7, "epsilon": 0.01, "lr": 0.1, "alpha": 0.1}
RULES = "GradientDescent Momentum KerasMomentum Adagrad AdagradV2 Adadelta"
RULES += " RMSProp CenteredRMSProp Adam AdaMax"


def variable(value, dtype, op):
    """A variable of the kind that `op` takes, and what to give the op for it."""
    made = tf.Variable(value, dtype=dtype, use_resource=op.startswith("Resource"))
    return made, made.handle if op.startswith("Resource") else made._ref()


def after(update, variables):
    with tf.control_dependencies([update]):
        return [v.read_value() + 0 for v in variables]


def apply_rule(op, x, **attrs):
    variables, inputs = [], {}
    for arg in op_def_registry.get(op).input_arg:
        if arg.is_ref or arg.type == tf.resource.as_datatype_enum:
            start = [[1.0 + len(variables), 4], [3, 5 + len(variables)], [2, 9], [1, 7]]
            made, inputs[arg.name] = variable(
                [[0.1] * 2] * 4 if arg.name == "mg" else start, x.dtype, op
            )
            variables.append(made)
        elif arg.name in ("grad", "delta"):
            inputs[arg.name] = x if "Sparse" in op else tf.concat([x, x[:1] * 2], 0)
        elif arg.name == "indices":
            inputs[arg.name] = [3, 0, 2]
        else:
            inputs[arg.name] = tf.constant(SCALARS.get(arg.name, 0.9 - len(inputs) / 100), x.dtype)
    return after(getattr(tf.raw_ops, op)(**inputs, **attrs), variables)


def update_rules(x):
    results = []
    for rule in RULES.split():
        for form in ("Apply", "SparseApply", "ResourceApply", "ResourceSparseApply"):
            if op := op_def_registry.get(form + rule):
                results.append(apply_rule(op.name, tf.cast(x, tf.float32)))
                flags = {a.name: not a.default_value.b for a in op.attr if a.type == "bool"}
                results.append(apply_rule(op.name, x, **flags))
    return results


def scatters(x):
    results = []
    for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
        for form in ("Scatter", "ResourceScatter", "ScatterNd", "ResourceScatterNd"):
            if not (op := op_def_registry.get(form + kind)):
                continue
            updates = x + 3
            if "Nd" in form:
                uses = [([[2], [0], [3]], updates), ([[[1, 1], [0, 1]]], updates[:1])]
            else:
                uses = [([2, 0, 2], updates), ([[1], [3]], updates[0, 0]), (1, updates[1])]
            for indices, values in uses:
                made, first = variable([[1, 2], [3, 4], [5, 6], [7, 8]], x.dtype, op.name)
                inputs = {op.input_arg[0].name: first, "indices": indices, "updates": values}
                results += after(getattr(tf.raw_ops, op.name)(**inputs), [made])
    return results


def gathers(x):
    table = tf.Variable(
        [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 0], [1, 3]]], dtype=x.dtype, use_resource=True
    )
    return [
        table.sparse_read([[1], [0], [1]]) * x,
        tf.raw_ops.ResourceGather(
            resource=table.handle, indices=[[2, 0], [1, 1]], dtype=x.dtype, batch_dims=1
        ),
        tf.raw_ops.VariableShape(input=table.handle),
        table.gather_nd([[1, 2], [0, 0]]),
    ]


def random_numbers(x):
    results = []
    for shape in (tf.shape(x), [], [0], [1001]):
        for dtype in (tf.float16, tf.float32, tf.float64):
            results += [
                tf.random.uniform(shape, dtype=dtype, seed=1),
                tf.random.normal(shape, dtype=dtype, seed=2),
                tf.random.stateless_uniform(shape, [3, -4], dtype=dtype),
                tf.raw_ops.StatelessRandomNormal(
                    shape=tf.cast(shape, tf.int32), seed=[5, 6], dtype=dtype
                ),
            ]
        for dtype in (tf.int32, tf.int64):
            results += [
                tf.random.uniform(shape, dtype.min + 1, dtype.max - 7, dtype, seed=7),
                tf.random.stateless_uniform(shape, [8, 9], -3, 40, dtype),
            ]
    return results


if __name__ == "__main__":
    programs.main(
        [(p.__name__, p, True) for p in (update_rules, scatters, gathers, random_numbers)]
    )
