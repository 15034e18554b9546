"""Cases for the ops on ragged tensors, strings, sparse tensors and Examples."""

import itertools

import numpy as np
import tensorflow as tf
from op_cases import INDICES, MOVED, RANDOM, Given, array, invalid, random, valid


def text(values):
    return np.array(tf.nest.map_structure(tf.compat.as_bytes, values), "S")


def longs(values):
    return np.array(values, "int64")


def splits(*lengths, dtype="int64"):
    return np.cumsum([0, *lengths]).astype(dtype)


def sparse(*shape, dtype="float32", shuffled=False):
    indices = np.argwhere(RANDOM.random(shape) < 0.4).astype("int64")
    if shuffled:
        indices = RANDOM.permutation(indices)
    return indices, random(len(indices), dtype=dtype), longs(shape)


WORDS = text([["", "a", "Hello, World"], [" two  words\t\n", "añb€c😀", "ΣΊΣΥΦΟΣ ß İ"]])
NO_WORDS = np.zeros((2, 0), "S1")
BROKEN = text([b"a\xffb", b"\xe2\x82", b"\xed\xa0\x80x\x01", b"\xf0\x9f\x98\x80\x80", b""])


def ragged():
    for dtype, kind in itertools.product(["int32", "int64", "float32", "float64"], INDICES):
        bounds = [array(v, dtype) for v in ([0, 5, 3, -2, 9], [4, 5, -3, 7.5, 2], [1, 2, -2, 3, 1])]
        valid("RaggedRange", *bounds, Tsplits=tf.as_dtype(kind))
    valid("RaggedRange", longs(0), longs([3, 0, 1]), longs(1))
    valid("RaggedRange", longs(2), longs(5), longs(1))
    valid("RaggedRange", longs([]), longs(5), longs(1))
    invalid("must not be 0", "RaggedRange", longs(0), longs([3]), longs(0))
    invalid("same length", "RaggedRange", longs([0, 1]), longs([3, 4, 5]), longs(1))

    for dtype, kind in zip(MOVED, itertools.cycle(INDICES)):
        rows = [splits(2, 0, 3, dtype=kind), splits(1, 0, 2, 3, 1, dtype=kind)]
        for nested, inner in itertools.product([rows[1:], rows], [(), (2, 3)]):
            values = random(7, *inner, dtype=dtype)
            for picks in ([2, 0, 0, 1], [[2, 1], [0, 2]], [], 2):
                rank = len(nested) + np.ndim(picks) - 1
                valid("RaggedGather", nested, values, array(picks, kind), OUTPUT_RAGGED_RANK=rank)
            valid("RaggedTensorToSparse", nested, values)
            kinds = ["ROW_SPLITS"] * len(nested)
            rank = len(nested) + values.ndim
            for shape in (
                -1,
                [-1] * rank,
                [*[4, 2, 4][: len(nested) + 1], *inner],
                [0] * (len(nested) + 1) + [*inner],
            ):
                operands = Given(shape, kind), values, random(dtype=dtype), nested
                valid("RaggedTensorToTensor", *operands, row_partition_types=kinds)
    values, one = random(4), {"OUTPUT_RAGGED_RANK": 1}
    invalid("index 2", "RaggedGather", [splits(1, 3)], values, longs([2]), **one)
    invalid("within", "RaggedGather", [splits(1, 4)], values, longs([1]), **one)
    invalid("fall", "RaggedGather", [longs([0, 3, 2])], values, longs([1]), **one)
    invalid("must end", "RaggedTensorToSparse", [splits(1, 4)], values)
    valid("RaggedTensorToSparse", [splits()], random(0))
    ids = [longs(3), longs([0, 0, 2]), longs([0, 2, 2, 2])]
    kinds = {"row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"]}
    valid("RaggedTensorToTensor", Given(-1), random(4, 2), random(2), ids, **kinds)
    kinds = {"row_partition_types": ["ROW_SPLITS"]}
    valid("RaggedTensorToTensor", Given(-1), random(0), random(), [splits(0, 0)], **kinds)
    invalid(
        "fall", "RaggedTensorToTensor", Given(-1), values, random(), [longs([0, 5, 4])], **kinds
    )
    valid("RaggedFillEmptyRows", longs([0, 0, 3, 1]), values, longs(5), random())
    valid("RaggedFillEmptyRowsGrad", longs([0, 1, 4, 2]), random(6))

    for weights, binary in itertools.product([random(0), random(5)], [False, True]):
        bins = longs([1, 1, 7, 0, 2])
        valid(
            "RaggedBincount",
            splits(3, 0, 2),
            bins,
            Given(3, "int64"),
            weights,
            binary_output=binary,
        )
        for indices, shape in [
            ([[0, 0], [0, 1], [0, 2], [2, 0], [2, 1]], [3, 3]),
            ([[0], [1], [2], [4], [5]], [6]),
        ]:
            operands = longs(indices), bins, longs(shape), Given(3, "int64"), weights
            valid("SparseBincount", *operands, binary_output=binary)
    invalid("negative", "RaggedBincount", splits(1), longs([-1]), longs(3), random(0))


def strings():
    for x in (WORDS, NO_WORDS, text("One")):
        for op in ("StringStrip", "StringLength", "StringLower", "StringUpper", "EncodeBase64"):
            valid(op, x)
        valid("StringLength", x, unit="UTF8_CHAR")
        valid("StringLower", x, encoding="utf-8")
        valid("StringUpper", x, encoding="utf-8")
        valid("EncodeBase64", x, pad=True)
        valid("StringJoin", [x, text("-"), x], separator=", ")
        for pattern, every in itertools.product(
            ["[a-z]+", r"(\w)(\pL)", "", "^.|$"], [False, True]
        ):
            rewrite = r"\2<\1" if "(" in pattern else "_"
            valid("StaticRegexReplace", x, pattern=pattern, rewrite=rewrite, replace_global=every)
        valid("RegexReplace", x, text(r"\s+"), text("."))
        valid("RegexFullMatch", x, text("a.*"))
        valid("StaticRegexFullMatch", x, pattern="[A-Z].*")
    invalid("pattern", "StaticRegexFullMatch", WORDS, pattern="(")
    invalid("pattern", "RegexReplace", WORDS, text("["), text(""))
    invalid("encoding", "StringLower", WORDS, encoding="latin-1")
    invalid("same shape", "StringJoin", [WORDS, WORDS[:1]])
    valid("DecodeBase64", text(["", "YQ", "YQ==", "-_-_", "SGVsbG8"]))
    invalid("base 64", "DecodeBase64", text(["a*b"]))

    long = WORDS[1]
    for unit, start, length in itertools.product(
        ["BYTE", "UTF8_CHAR"], [0, 2, 6, -1, -6], [0, 2, 99]
    ):
        valid("Substr", long, Given(start), Given(length), unit=unit)
    valid("Substr", long, longs(1), longs(-1))
    valid("Substr", long, longs([1, 0, -2]), longs([2, 1, 5]))
    valid("Substr", long, longs([[1], [3]]), longs([[2], [1]]))
    valid("Substr", NO_WORDS, longs(1), longs(1))
    invalid("position 7", "Substr", long, longs(7), longs(1), unit="UTF8_CHAR")
    invalid("position -2", "Substr", text("a"), longs(-2), longs(1))
    invalid("same shape", "Substr", long, longs([0, 0, 0]), longs(1))

    lines = text(["", " ", "a b", " a  b c ", "<>a<><>b,c<", "a,b;;c,"])
    for x in (lines, NO_WORDS[0]):
        for separator, skip in itertools.product(["", " ", ",;"], [False, True]):
            valid("StringSplit", x, text(separator), skip_empty=skip)
        for separator, most in itertools.product(["", " ", "<>"], [-1, 0, 1, 2]):
            valid("StringSplitV2", x, text(separator), maxsplit=most)
    invalid("rank 1", "StringSplitV2", WORDS, text(" "))
    cube = random(2, 3, 2, dtype="string")
    for axes, keep in itertools.product([0, -1, [0, 2], [2, 0], [0, 1, 2], []], [False, True]):
        valid("ReduceJoin", cube, Given(axes), keep_dims=keep, separator="/")
    valid("ReduceJoin", NO_WORDS, Given(1))
    invalid("axis", "ReduceJoin", cube, Given(3))
    valid("UnsortedSegmentJoin", cube, longs([2, 0]), Given(4), separator="+")
    valid("UnsortedSegmentJoin", lines, longs([2, 0, 2, 2, 0, 3]), Given(4), separator="+")
    invalid("segment id 4", "UnsortedSegmentJoin", lines[:1], longs([4]), Given(4))

    tokens = text(list("abcdefg"))
    for widths, pad, keep in itertools.product([[1], [2, 3], [5]], [0, 1, -1], [False, True]):
        if not (keep and pad < 0):
            attrs = {"separator": "|", "left_pad": "<", "right_pad": ">>", "ngram_widths": widths}
            attrs |= {"pad_width": pad, "preserve_short_sequences": keep}
            valid("StringNGrams", tokens, splits(4, 0, 1, 2), **attrs)
    valid("StringNGrams", NO_WORDS[0], splits(0, 0, dtype="int32"), **attrs)
    invalid("splits", "StringNGrams", tokens, splits(4, 9), **attrs)

    every_length = text(
        [bytes(RANDOM.integers(1, 256, n, "uint8")) for n in [*range(70), 128, 300]]
    )
    for buckets in (1, 1000, 2**63 - 1):
        valid("StringToHashBucket", every_length, num_buckets=buckets)
        valid("StringToHashBucketFast", every_length, num_buckets=buckets)
        valid("StringToHashBucketStrong", every_length, num_buckets=buckets, key=[98765, -1])
    invalid("bucket", "StringToHashBucketFast", WORDS, num_buckets=0)


def numbers():
    reals = [0, -0.0, 1.5, -2.25, 1e-7, 123456.789, float("inf"), float("nan")]
    styles = [{}, {"precision": 2}, {"scientific": True}, {"shortest": True, "precision": 3}]
    for dtype, style in itertools.product(["float16", "float32", "float64", "complex64"], styles):
        valid("AsString", array(reals[: 5 if dtype == "float16" else 8], dtype), **style)
    for dtype in ("int8", "int32", "int64", "uint8", "uint64", "bool", "float32"):
        for style in ({}, {"width": 6}, {"width": 6, "fill": "0"}, {"width": 5, "fill": "-"}):
            valid("AsString", random(2, 3, dtype=dtype), **style)
    valid("AsString", WORDS, width=4)
    for edge in (1, 3, -1):
        table = random(8, 7, dtype="int32")
        valid("StringFormat", [table, longs([5])], template="%s and %s!", summarize=edge)
    invalid("template", "StringFormat", [longs([1])], template="%s %s")
    invalid("precision", "AsString", longs([1]), precision=2)
    invalid("fill", "AsString", random(1), fill="s")
    for dtype in (tf.float32, tf.float64):
        spelt = ["1", " -2.5 ", "+3e2", ".5", "inf", "-Infinity", "NaN", "1e999", "0x1A"]
        valid("StringToNumber", text(spelt), out_type=dtype)
    for dtype in (tf.int32, tf.int64, tf.uint32, tf.uint64):
        valid("StringToNumber", text(["0", " 12 ", "007", "2147483647"]), out_type=dtype)
    for wrong, dtype in [
        ("", tf.float32),
        ("1,5", tf.float64),
        ("1.5", tf.int64),
        ("2147483648", tf.int32),
        ("-1", tf.uint32),
    ]:
        invalid("cannot convert", "StringToNumber", text([wrong]), out_type=dtype)
    for dtype, little in itertools.product(
        [tf.uint8, tf.int16, tf.int64, tf.float32], [False, True]
    ):
        valid("DecodeRaw", text([["abcdefgh"], ["12345678"]]), out_type=dtype, little_endian=little)
    valid("DecodeRaw", NO_WORDS, out_type=tf.int32)
    invalid("one length", "DecodeRaw", text(["abcd", "abcdefgh"]), out_type=tf.int32)


def unicode():
    policies = [
        {},
        {"errors": "ignore"},
        {"replacement_char": 63, "replace_control_characters": True},
    ]
    for x, policy in itertools.product([WORDS[1], BROKEN, NO_WORDS[0]], policies):
        valid("UnicodeDecode", x, input_encoding="UTF-8", Tsplits=tf.int32, **policy)
        valid("UnicodeDecodeWithOffsets", x, input_encoding="UTF-8", **policy)
        valid("UnicodeTranscode", x, input_encoding="UTF-8", output_encoding="UTF-8", **policy)
    for encoding in ("UTF-16-BE", "Shift_JIS", "latin-1"):
        x = text([("añb" if encoding == "latin-1" else "aかb").encode(encoding)])
        valid("UnicodeDecodeWithOffsets", x, input_encoding=encoding)
    invalid("not valid", "UnicodeDecode", BROKEN, input_encoding="UTF-8", errors="strict")
    invalid("no encoding", "UnicodeDecode", BROKEN, input_encoding="none")
    points = array([97, 241, 0x20AC, 0x1F601, -1, 0xD801, 0x110000], "int32")
    for encoding, errors in itertools.product(["UTF-8", "UTF-16-BE", "UTF-32-BE"], ["replace"]):
        valid("UnicodeEncode", points, splits(3, 0, 4), output_encoding=encoding, errors=errors)
    invalid("splits", "UnicodeEncode", points, splits(9), output_encoding="UTF-8")
    valid("UnicodeScript", points)


def sparse_layout():
    for dtype, shape in zip(MOVED, itertools.cycle([(7,), (4, 5), (3, 2, 4), (0, 3)])):
        indices, values, sizes = x = sparse(*shape, dtype=dtype)
        mixed = sparse(*shape, dtype=dtype, shuffled=True)
        filler = random(dtype=dtype)
        valid("SparseToDense", indices, Given(shape, "int64"), values, filler)
        valid("SparseToDense", mixed[0], sizes, filler, random(dtype=dtype), validate_indices=False)
        valid("SparseReorder", *mixed)
        valid("SparseFillEmptyRows", *mixed, filler)
        valid("SparseSlice", *x, longs([1] * len(shape)), longs([3] * len(shape)))
        for axis in (0, -1):
            parts = zip(x, sparse(*shape, dtype=dtype), x, strict=True)
            valid("SparseConcat", *map(list, parts), concat_dim=axis)
        valid("SparseSplit", Given(-1, "int64"), *x, num_split=3)
    indices, values, shape = x = sparse(4, 6)
    valid("SparseToDense", array([1, 3], "int32"), Given([5]), random(2), random())
    valid("SparseToDense", array(1, "int32"), Given([5]), random(), random())
    invalid("out of order", "SparseToDense", indices[::-1], shape, values, random())
    invalid("outside", "SparseToDense", indices, longs([2, 2]), values, random())
    invalid("do not go with", "SparseToDense", indices, shape, values[1:], random())
    for target in ([24], [2, -1, 3], [6, 4], [4, 6]):
        valid("SparseReshape", indices, shape, longs(target))
    valid("SparseReshape", indices[:0], longs([0, 3]), longs([-1, 1]))
    for target in ([5, -1], [-1, -1], [25], [-2, -12]):
        invalid("cannot reshape", "SparseReshape", indices, shape, longs(target))
    invalid("row", "SparseFillEmptyRows", indices, values, longs([1, 6]), random())
    valid("SparseFillEmptyRowsGrad", longs([3, 0, 1]), random(5))
    invalid("index 5", "SparseFillEmptyRowsGrad", longs([5]), random(5))
    invalid(
        "cannot join", "SparseConcat", *map(list, zip(x, sparse(4, 5), strict=True)), concat_dim=0
    )
    invalid("cannot split", "SparseSplit", Given(0, "int64"), *x, num_split=5)
    valid("SparseSliceGrad", random(len(indices) - 2), indices, longs([1, 0]), indices[2:] - [1, 0])


def sparse_arithmetic():
    for dtype in ("float32", "float64", "int32", "complex64"):
        for shape in [(4, 5), (3, 2, 4), (2, 0)]:
            x, y = sparse(*shape, dtype=dtype), sparse(*shape, dtype=dtype)
            valid("SparseTensorDenseAdd", *x, random(*shape, dtype=dtype))
            for threshold in (0, 2):
                valid(
                    "SparseAdd",
                    *x,
                    *y,
                    array(threshold, "float32" if dtype == "complex64" else dtype),
                )
            for op, dense in itertools.product(["Add", "Mul", "Div"], [shape, (1,), shape[-1:]]):
                if dtype != "complex64" and (0 in dense or 0 not in shape):
                    valid(f"SparseDenseCwise{op}", *x, random(*dense, dtype=dtype, low=1))
            if 0 in shape:
                continue
            for op in ["Sum", "SumSparse"] + ["Max", "MaxSparse"] * (dtype != "complex64"):
                for axes, keep in [(0, False), ([-1], True), ([0, 1], False)]:
                    valid(f"SparseReduce{op}", *x, Given(axes), keep_dims=keep)
            if dtype != "complex64":
                valid("SparseSparseMaximum", *x, *y)
                valid("SparseSparseMinimum", *x, *y)
            if "float" in dtype:
                valid("SparseSoftmax", *x)
        for a, b in itertools.product([False, True], repeat=2):
            x = sparse(*((5, 4) if a else (4, 5)), dtype=dtype, shuffled=True)
            dense = random(*((3, 5) if b else (5, 3)), dtype=dtype)
            valid("SparseTensorDenseMatMul", *x, dense, adjoint_a=a, adjoint_b=b)
    indices, values, shape = x = sparse(4, 5)
    valid("SparseAddGrad", values[1:], indices[::2], indices[:3], indices[1:])
    invalid("cannot multiply", "SparseTensorDenseMatMul", *x, random(4, 2))
    invalid("outside", "SparseTensorDenseMatMul", indices + 3, values, shape, random(5, 2))
    invalid("the same", "SparseTensorDenseAdd", *x, random(5, 4))
    invalid("the same", "SparseAdd", *x, *sparse(4, 6), array(0))
    invalid("broadcast", "SparseDenseCwiseMul", *x, random(4))

    picks, ids = array([3, 0, 3, 1, 4], "int32"), array([0, 0, 2, 2, 2], "int32")
    for kind, dtype in itertools.product(
        ["Sum", "Mean", "SqrtN"], ["float16", "float32", "float64"]
    ):
        op = f"SparseSegment{kind}"
        for data in (random(5, dtype=dtype), random(5, 2, 3, dtype=dtype)):
            valid(op, data, picks, ids)
            valid(f"{op}WithNumSegments", data, longs(picks), longs(ids), Given(5))
            valid(f"{op}Grad", data[:3], picks, ids, Given(6))
            valid(f"{op}GradV2", data[:3], picks, ids, Given(6))
        valid(op, data, picks[:0], ids[:0])
    invalid("index 4", "SparseSegmentSum", random(4, 2), picks, ids)
    invalid("fall", "SparseSegmentMean", random(5, 2), picks, ids[::-1])
    invalid("segment id 2", "SparseSegmentSumWithNumSegments", random(5, 2), picks, ids, Given(2))


def categories():
    parts = list(
        map(list, zip(sparse(4, 5, dtype="string"), sparse(4, 6, dtype="int64"), strict=True))
    )
    dense = [random(4, 2, dtype="string"), random(4, 1, dtype="int64")]
    for inputs, hashed, buckets in itertools.product(
        [[*parts, dense], [*parts, []], [[], [], [], dense]], [False, True], [0, 100]
    ):
        out = tf.int64 if hashed else tf.string
        attrs = {"hashed_output": hashed, "num_buckets": buckets, "hash_key": 956888297470}
        valid("SparseCross", *inputs, **attrs, out_type=out, internal_type=tf.int64)
        valid("SparseCrossV2", *inputs, text("+"))
        valid(
            "SparseCrossHashed",
            *inputs[:3],
            inputs[3][:1],
            longs(buckets),
            np.array(hashed),
            longs([137, 173]),
        )
        order = "S" * len(inputs[0]) + "R" + "D" * len(inputs[3])
        attrs |= {"input_order": order, "out_values_type": out, "out_row_splits_type": tf.int64}
        valid("RaggedCross", [random(6, dtype="string")], [splits(2, 1, 0, 3)], *inputs, **attrs)
    invalid("number of rows", "SparseCrossV2", *parts, [dense[0][:3]], text("+"))


def example(**features):
    message = tf.train.Example()
    for name, values in features.items():
        feature = message.features.feature[name]
        if values is not None:
            kind = {"f": "float_list", "i": "int64_list", "s": "bytes_list"}[name[0]]
            getattr(feature, kind).SetInParent()
            getattr(feature, kind).value.extend(values)
    # An .npy file would drop a NUL at the end.
    last = tf.train.Example(features={"feature": {"z": {"int64_list": {"value": [1]}}}})
    return message.SerializeToString() + last.SerializeToString()


def examples():
    batch = text(
        [
            example(f=[1.5, -2], i=[1, -1, 2**40, 4], s=[b"a", b""], s1=[b"x"], i1=[7]),
            example(i=[], s=None, s1=[b"y"], f=None, i1=[8]),
            example(f=[1], i=[9], s1=[b"old"], i1=[1]) + example(f=[3, 4], i=[5, 6], s1=[b"new"]),
        ]
    )
    none, shape = text([]), tf.TensorShape
    defaults = [array([9, 8]), none, longs(-1)]
    dense = {"dense_shapes": [shape([2]), shape([]), shape([None, 2])]}
    listed = {"sparse_types": [tf.string, tf.float32], **dense}
    keys = ["s", "f1"], ["f", "s1", "i"]
    ragged = {"num_sparse": 2, "ragged_value_types": [tf.int64], "ragged_split_types": [tf.int32]}
    for x in (batch, batch[:0]):
        valid(
            "ParseExample",
            x,
            none,
            *([Given(k, "S") for k in group] for group in keys),
            defaults,
            **listed,
        )
        valid(
            "ParseExampleV2", x, none, *map(text, keys), text(["i1"]), defaults, **listed, **ragged
        )
    for x in batch:
        names = {"sparse_keys": keys[0], "dense_keys": keys[1], "num_sparse": 2}
        valid("ParseSingleExample", text(x), defaults, **listed, **names)
        valid(
            "ParseExampleV2",
            text(x),
            none,
            *map(text, keys),
            text(["i1"]),
            defaults,
            **listed,
            **ragged,
        )
    for message, x in [
        ("required", example()),
        ("has 1 values", example(f=[1], s1=[b"x"])),
        ("multiple of 2", example(i=[1], s1=[b"x"])),
        ("not a serialized Example", batch[0][:-3] + b"\xff"),
    ]:
        invalid(
            message,
            "ParseExampleV2",
            text([x]),
            none,
            *map(text, keys),
            text(["i1"]),
            defaults,
            **listed,
            **ragged,
        )
    invalid(
        "holds int64",
        "ParseExampleV2",
        batch,
        none,
        *map(text, [["i1", "f1"], keys[1], ["i2"]]),
        defaults,
        **listed,
        **ragged,
    )


for family in (
    ragged,
    strings,
    numbers,
    unicode,
    sparse_layout,
    sparse_arithmetic,
    categories,
    examples,
):
    family()
