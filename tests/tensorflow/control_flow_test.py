"""Control flow in both of TensorFlow's spellings, with the gradients that it builds for them.

usage: control_flow_test.py SLUICE [NAME...]
"""

import programs
from programs import tf


def with_gradient(y, x):
    return [y, tf.gradients(tf.sin(y), x)]


def repeat(count, start, body, **options):
    return tf.while_loop(
        lambda i, _: i < count, lambda i, v: (i + 1, body(i, v)), [0, start], **options
    )[1]


def branches(x):
    def inner():
        return tf.cond(x[0, 0] > 0.2, lambda: tf.tanh(x) * x, lambda: x)

    y = tf.cond(tf.reduce_sum(x) > 0, inner, lambda: tf.exp(x[1:]) * tf.reduce_mean(x, 0))
    return with_gradient(y, x)


def cases(x):
    by_test = tf.case([(x[0, 0] > 1, lambda: x), (x[0, 0] > 0, lambda: x * x)], lambda: tf.exp(x))
    by_index = tf.switch_case(
        tf.cast(x[0, 0], tf.int32), [lambda: by_test, lambda: x, lambda: x * by_test]
    )
    return with_gradient(by_index, x)


def branch_that_cannot_run(x):
    is_square = tf.equal(tf.shape(x)[0], tf.cast(x[2, 1] * 2, tf.int32) + 5)
    open_x = tf.placeholder_with_default(x, [None, None])
    return tf.cond(is_square, lambda: tf.matmul(open_x, open_x), lambda: x)


def writes(x, is_resource):
    total = tf.Variable(tf.constant(1, tf.float64), use_resource=is_resource)
    copy = tf.Variable(
        tf.cond(tf.is_variable_initialized(total), total.read_value, lambda: total.initial_value)
    )

    def add(i, value):
        now = tf.cond(x[i, 0] > 0, lambda: tf.identity(total.assign_add(value)), lambda: value)
        return now + x[i, 1]

    last = repeat(3, x[0, 0], add, parallel_iterations=1)
    with tf.control_dependencies([last]):
        return [last, total.read_value(), copy]


def writes_in_branches_and_loops(x):
    return [writes(x, True), writes(x, tf.control_flow_v2_enabled())]


def recurrent_net(x):
    kernel = tf.Variable([[0.5, -0.3], [0.8, 0.1]], dtype=tf.float64)
    y = repeat(3, x, lambda t, h: tf.tanh(tf.matmul(h, kernel) + x[t] * tf.reduce_mean(h, 0)))
    return with_gradient(y, [x, kernel])


def length_from_values(x):
    last = tf.while_loop(
        lambda a, b: a < 0.2, lambda a, b: (b, a * 0.5 + tf.exp(b)), [x[0, 0], x[1, 1]]
    )
    return with_gradient(last[0], x)


def growing_value(x):
    shapes = [tf.TensorShape([]), tf.TensorShape([None, 2])]
    y = repeat(3, x, lambda _, v: tf.concat([tf.sin(v), v * x[0]], 0), shape_invariants=shapes)
    return with_gradient(y, x)


def nested(x):
    def outer(i, a):
        def inner(j, b):
            return tf.cond(x[j, 0] > 0, lambda: tf.sin(a * b), lambda: b * x[i, 1])

        return repeat(i, a, inner)

    y = tf.cond(x[2, 1] > 0, lambda: repeat(3, tf.reduce_sum(x, 1), outer), lambda: x[:, 0])
    return with_gradient(y, x)


def embedding_in_loop(x):
    table = tf.Variable([[1, 2], [3, 4], [5, 6]], dtype=tf.float64)
    return with_gradient(repeat(4, x, lambda i, h: tf.tanh(h * tf.gather(table, i % 2))), table)


def maps_and_scans(x):
    rows = tf.map_fn(lambda row: tf.nn.softmax(row) * x[0], x)
    sums = tf.scan(lambda total, row: tf.tanh(total + row * row), rows, reverse=True)
    return with_gradient(sums * tf.foldl(tf.multiply, x), x)


def arrays(x):
    growing = tf.TensorArray(
        x.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=[None, 2]
    )
    parts = repeat(3, growing, lambda i, array: array.write(i, x[: i + 1] * x[i]))
    halves = tf.TensorArray(x.dtype, 2, infer_shape=False).split(x, [1, 2])
    spread = tf.TensorArray(x.dtype, 3, clear_after_read=False).scatter([2, 0, 1], x)
    y = tf.concat([parts.concat(), halves.read(1), spread.gather([1, 2]) * spread.read(1)], 0)
    return [parts.size(), with_gradient(y, x)]


def calls(x):
    scale = tf.Variable(2, dtype=tf.float64)
    double = tf.function(lambda v: tf.tanh(v) * scale)
    return with_gradient(repeat(2, double(x), lambda _, v: double(v) + x), [x, scale])


PROGRAMS = [
    branches,
    cases,
    branch_that_cannot_run,
    writes_in_branches_and_loops,
    recurrent_net,
    length_from_values,
    growing_value,
    nested,
    embedding_in_loop,
    maps_and_scans,
    arrays,
    calls,
]

if __name__ == "__main__":
    programs.main([(f"{p.__name__} {v}", p, v == "v2") for p in PROGRAMS for v in ("v1", "v2")])
