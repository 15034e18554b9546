"""Cases for the ops that move, scatter, sort and match elements; see op_cases.py."""

import itertools

import numpy as np
import tensorflow as tf
from op_cases import INDICES, INF, MOVED, NAN, Given, array, invalid, random, valid

ORDERED = ["float16", "float32", "float64", "int8", "int32", "int64"]


def ints(values, dtype="int32"):
    return array(values, dtype)


def moving():
    for dtype in MOVED:
        x = random(3, 4, 2, dtype=dtype)
        valid("Reverse", x, Given([True, False, True], "bool"))
        valid("Roll", x, Given([1, -9, 2]), Given([0, -2, 0]))
        valid("ReverseSequence", x, ints([3, 0, 2, 1], "int64"), seq_dim=0, batch_dim=1)
        valid("ConjugateTranspose", x, Given([2, 0, 1]))
        valid(
            "TensorStridedSliceUpdate",
            x,
            Given([2, 1]),
            Given([0, 2]),
            Given([-1, 1]),
            random(2, 2, dtype=dtype),
            shrink_axis_mask=2,
        )
        if dtype != "bool":
            valid("MirrorPad", x, Given([[2, 1], [0, 3], [1, 1]]), mode="REFLECT")
    valid("Roll", random(0, 2), Given(3, "int64"), Given(0))
    valid("ReverseSequence", random(2, 3, 5), ints([5, 2]), seq_dim=2)
    invalid("length 4", "ReverseSequence", random(2, 3), ints([4, 2]), seq_dim=1)
    invalid("axis 2", "Roll", random(2, 3), Given(1), Given(2))
    valid(
        "MirrorPad",
        random(2, 1, 3, 2),
        Given([[2, 2], [1, 0], [0, 3], [1, 1]], "int64"),
        mode="SYMMETRIC",
    )
    valid("MirrorPad", random(0, 3), Given([[0, 0], [1, 2]]), mode="SYMMETRIC")
    invalid("cannot mirror", "MirrorPad", random(3), Given([[3, 0]]), mode="REFLECT")
    for mode in ("REFLECT", "SYMMETRIC"):
        valid("MirrorPadGrad", random(7, 6), Given([[2, 2], [0, 2]]), mode=mode)
    valid("SpaceToBatch", random(2, 3, 4, 2), Given([[1, 0], [2, 0]]), block_size=2)
    valid("BatchToSpace", random(8, 2, 3, 2), Given([[1, 0], [2, 0]]), block_size=2)

    whole = Given([4, 5, 3])
    for begin, end, steps, shape, masks in [
        ([1, 4], [3, 0], [1, -2], (2, 2, 3), {}),
        ([-1, 0, 0], [0, 0, 2], [1, 1, 1], (5, 2), {"shrink_axis_mask": 1, "ellipsis_mask": 2}),
        ([0, 2], [0, 2], [1, 1], (1, 0, 5, 3), {"new_axis_mask": 1}),
    ]:
        valid(
            "StridedSliceGrad",
            whole,
            Given(begin),
            Given(end),
            Given(steps),
            random(*shape),
            **masks,
        )
    invalid(
        "same shape", "StridedSliceGrad", whole, Given([0]), Given([2]), Given([1]), random(3, 5, 3)
    )


def scattering():
    picks = [
        ints([[1, 3], [0, 0], [2, 1]]),
        ints([[[2]], [[0]]], "int64"),
        ints([2, 3, 1]),
        ints(np.zeros((0, 2))),
    ]
    for dtype, indices in itertools.product(MOVED, picks):
        x = random(3, 4, 2, dtype=dtype)
        valid("GatherNd", x, indices)
        if indices.ndim > 1:
            shape = indices.shape[:-1] + x.shape[indices.shape[-1] :]
            valid("TensorScatterUpdate", x, indices, random(*shape, dtype=dtype))
    valid("GatherNd", random(2, 3), ints(np.zeros((2, 0))))
    repeated = ints([[1], [0], [1]])
    for dtype in ORDERED:
        valid("ScatterNd", repeated, random(3, 2, dtype=dtype), Given([4, 2]))
        for kind in ("Add", "Sub", "Max", "Min"):
            valid(
                f"TensorScatter{kind}",
                random(4, 2, dtype=dtype),
                repeated,
                random(3, 2, dtype=dtype),
            )
    valid("ScatterNd", repeated, random(3, dtype="bool"), Given([2]))
    invalid("index 3", "GatherNd", random(4, 3), ints([[0, 3]]))
    invalid("more coordinates", "GatherNd", random(4), ints([[0, 0]]))
    invalid("index -1", "ScatterNd", ints([[-1]]), random(1), Given([4]))
    invalid("same shape", "TensorScatterAdd", random(4, 2), repeated, random(3, 3))

    for dtype in MOVED:
        valid(
            "DynamicPartition",
            random(2, 3, 2, dtype=dtype),
            ints([[2, 0, 2], [0, 3, 0]]),
            num_partitions=4,
        )
        parts = [random(2, 2, 3, dtype=dtype), random(3, dtype=dtype)]
        valid("DynamicStitch", [ints([[3, 0], [1, 2]]), ints(1)], parts)
        valid("ParallelDynamicStitch", [ints([[3, 0], [1, 2]]), ints(4)], parts)
    valid("DynamicPartition", random(0, 2), ints([]), num_partitions=1)
    valid("DynamicStitch", [Given([0, 1, 2]), Given([1])], [Given([5, 6, 7]), Given([1])])
    valid("DynamicStitch", [ints([])], [random(0, 2)])
    invalid("partition 2", "DynamicPartition", random(2), ints([0, 2]), num_partitions=2)
    invalid("negative", "DynamicStitch", [ints([-1, 1])], [random(2)])
    invalid("start of", "DynamicStitch", [ints([0, 1])], [random(3)])
    for dtype, order in itertools.product(INDICES, [[2, 0, 3, 1], []]):
        valid("InvertPermutation", Given(order, dtype))
    invalid("more than once", "InvertPermutation", ints([1, 1, 0]))
    invalid("3", "InvertPermutation", ints([1, 3, 0]))


def sets():
    for dtype in [*ORDERED, "string"]:
        x = np.tile(random(9, dtype=dtype), 2)[2:]
        valid("Unique", x)
        valid("UniqueWithCounts", x, out_idx=tf.int64)
        valid("UniqueV2", x, Given([]))
        valid("UniqueWithCountsV2", np.tile(x.reshape(2, 4, 2), (1, 2, 1)), Given([-2]))
        valid("ListDiff", x, x[3:6])
    valid("Unique", array([0, -0.0, NAN, 1, NAN]))
    valid("Unique", random(0))
    valid("ListDiff", array([NAN, 1, 1]), array([NAN]), out_idx=tf.int64)
    invalid("rank 1", "Unique", random(2, 2))


def sorting():
    for dtype in ORDERED:
        x = random(2, 3, 50, dtype=dtype)
        for k in (0, 1, 7, 50):
            valid("TopKV2", x, Given(k))
        valid("NthElement", x, Given(4), reverse=dtype == "float32")
        for op, length in itertools.product(["LowerBound", "UpperBound"], [1, 5, 50]):
            valid(op, np.sort(x[0, :, :length]), np.concatenate([x[0, :, :3], x[1]], 1))
    valid("LowerBound", random(2, 0), random(2, 3), out_type=tf.int64)
    valid("TopKV2", random(0, 3), Given(2, "int64"), index_type=tf.int64)
    invalid("top 4", "TopKV2", random(3), Given(4))
    invalid("no element 3", "NthElement", random(3), Given(3))
    invalid("same shape", "UpperBound", random(2, 3), random(3, 3))
    scores = array([[1, 2, 2, 0], [3, 1, 2, 0], [1, INF, 0, 0], [1, 2, 3, 4], [1, 2, 3, NAN]])
    for k in (0, 1, 2):
        valid("InTopKV2", scores, ints([2, 2, 1, 4, 2]), Given(k))
        valid("InTopK", scores, ints([1, 0, 0, -1, 3], "int64"), k=k)
    for dtype, count in itertools.product(["float32", "float64", *INDICES], [0, 3, 70]):
        valid("Bucketize", random(4, 9, dtype=dtype), boundaries=[i / 2 - 2 for i in range(count)])
    invalid("sorted", "Bucketize", random(2), boundaries=[2.0, 1.0])


def diagonals():
    for dtype in MOVED[:-1]:
        valid("MatrixDiag", random(2, 3, dtype=dtype))
        valid("MatrixDiagPart", random(2, 3, 4, dtype=dtype))
        valid("MatrixSetDiag", random(2, 3, 4, dtype=dtype), random(2, 3, dtype=dtype))
        for below, above in [(0, 0), (-1, 1), (2, -1)]:
            valid("MatrixBandPart", random(2, 4, 3, dtype=dtype), Given(below), Given(above))
    valid("MatrixDiagPart", random(0, 3))
    variants = [("V2", {}), ("V3", {})] + [
        ("V3", {"align": a}) for a in ("LEFT_RIGHT", "RIGHT_RIGHT")
    ]
    for (version, attrs), k in itertools.product(variants, [[0], [2], [-1], [-2, 1], [1, 3]]):
        x = random(2, 3, 5)
        packed = tf.linalg.diag_part(x, k=k).numpy()
        valid(f"MatrixDiagPart{version}", x, Given(k), array(9), **attrs)
        valid(f"MatrixSetDiag{version}", x, random(*packed.shape), Given(k), **attrs)
        for rows, columns in [(-1, -1), (3, 5), (3, -1)]:
            valid(
                f"MatrixDiag{version}",
                random(*packed.shape),
                Given(k),
                Given(rows),
                Given(columns),
                array(9),
                **attrs,
            )
    invalid("no diagonal 3", "MatrixDiagPartV3", random(3, 3), Given(3), array(0))
    invalid("same shape", "MatrixSetDiag", random(3, 3), random(2))
    invalid("cannot keep", "MatrixBandPart", random(3, 3), Given(4), Given(0))
    for dtype in ("float32", "int64", "complex128"):
        valid("Diag", random(2, 3, dtype=dtype))
        valid("DiagPart", random(2, 3, 2, 3, dtype=dtype))
    invalid("same shape", "DiagPart", random(2, 3))
    for dtype in ORDERED[1:]:
        valid("Cross", random(4, 3, dtype=dtype), random(4, 3, dtype=dtype), scale=10)
    invalid("size 3", "Cross", random(2), random(2))


def einsum():
    for equation, *shapes in [
        ("ij,jk->ik", (3, 4), (4, 5)),
        ("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
        ("aecd,abcd->acbe", (2, 3, 4, 5), (2, 6, 4, 5)),
        ("...ij,...jk->...ik", (2, 1, 3, 4), (5, 4, 2)),
        ("i...,i->...i", (3, 2, 2), (3,)),
        ("ab,cd->da", (2, 3), (4, 5)),
        ("iij,j->i", (3, 3, 2), (2,)),
        ("ij,jk->ik", (3, 0), (0, 2)),
        (",->", (), ()),
        ("ii->", (4, 4)),
        ("ij->jij", (2, 3)),
    ]:
        for dtype in ("float32", "complex128", "int32"):
            valid(
                "Einsum",
                [random(*shape, dtype=dtype) for shape in shapes],
                equation=equation,
                scale=10,
            )
    invalid("label 'j'", "Einsum", [random(2, 3), random(4, 2)], equation="ij,jk->ik")
    invalid("rank 1", "Einsum", [random(2)], equation="ij->i")
    invalid("not an equation", "Einsum", [random(2)], equation="i")
    invalid("label 'k'", "Einsum", [random(2)], equation="i->k")


for family in (moving, scattering, sets, sorting, diagonals, einsum):
    family()
